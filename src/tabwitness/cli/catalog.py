"""The one list of the commands. A run imports the options of its own command alone."""

from pkgutil import resolve_name

from tabwitness.options import Options

# Under the headings that help lists them by, each with the place of its options.
COMMANDS = {
    "Check a table": {
        "demo": "auditing.options:DemoOptions",
        "audit": "auditing.options:AuditOptions",
        "baseline": "gating.options:BaselineOptions",
        "compare": "comparison.options:CompareOptions",
        "agreement": "raters.options:AgreementOptions",
    },
    "Document a table": {
        "passport": "contracts.options:PassportOptions",
        "declare": "contracts.options:DeclareOptions",
        "dictionary": "contracts.options:DictionaryOptions",
        "verify": "lineage.options:VerifyOptions",
        "replay": "lineage.options:ReplayOptions",
    },
    "Prepare data": {
        "clean": "cleaning.options:CleanOptions",
        "split": "splitting.options:SplitOptions",
        "impute": "imputation.options:ImputeOptions",
    },
    "Explore data": {
        "estimate": "estimation.options:EstimateOptions",
        "correlate": "correlation.options:CorrelateOptions",
        "embed": "embedding.options:EmbedOptions",
        "cluster": "clustering.options:ClusterOptions",
    },
    "Evaluate a model": {
        "evaluate": "evaluation.options:EvaluateOptions",
        "calibrate": "calibration.options:CalibrateOptions",
        "features": "importance.options:FeaturesOptions",
    },
    "Plan and analyse an experiment": {
        "plan test-set": "planning.options:HoldoutSizeOptions",
        "plan rare-class": "planning.options:RareClassOptions",
        "plan learning-curve": "planning.options:LearningCurveOptions",
        "plan experiment": "planning.options:SampleSizeOptions",
        "plan aa": "planning.options:AATestOptions",
        "experiment": "experiments.options:ExperimentOptions",
        "predict-arms": "experiments.llm.options:PredictArmsOptions",
    },
}
PLACES = {name: place for group in COMMANDS.values() for name, place in group.items()}


def options_of(command: str) -> type[Options]:
    declared: type[Options] = resolve_name(f"tabwitness.{PLACES[command]}")
    return declared
