"""Can I trust this table, and the number I got from it?

Each name is imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabwitness.errors import InputError
from tabwitness.levels import Level

if TYPE_CHECKING:
    from tabwitness.auditing.api import audit as audit
    from tabwitness.auditing.demo import demo as demo
    from tabwitness.auditing.related.result import RelatedAudit as RelatedAudit
    from tabwitness.auditing.result import Audit as Audit
    from tabwitness.calibration.api import calibrate as calibrate
    from tabwitness.calibration.estimator import Calibrator as Calibrator
    from tabwitness.calibration.result import Calibration as Calibration
    from tabwitness.checks.check import Check as Check
    from tabwitness.checks.redaction.result import Redacted as Redacted
    from tabwitness.cleaning.api import clean as clean
    from tabwitness.cleaning.result import Cleaning as Cleaning
    from tabwitness.clustering.api import cluster as cluster
    from tabwitness.clustering.result import Clustering as Clustering
    from tabwitness.clustering.spectral.algorithm import cluster_points as cluster_points
    from tabwitness.comparison.api import compare as compare
    from tabwitness.comparison.result import Comparison as Comparison
    from tabwitness.contracts.declare import declare as declare
    from tabwitness.contracts.dictionary import dictionary as dictionary
    from tabwitness.contracts.passport import passport as passport
    from tabwitness.contracts.result import Dictionary as Dictionary
    from tabwitness.contracts.result import SavedPassport as SavedPassport
    from tabwitness.correlation.api import correlate as correlate
    from tabwitness.correlation.result import Correlation as Correlation
    from tabwitness.embedding.api import embed as embed
    from tabwitness.embedding.result import Embedding as Embedding
    from tabwitness.embedding.transformer import ForestAutoencoder as ForestAutoencoder
    from tabwitness.estimation.api import estimate as estimate
    from tabwitness.estimation.result import Estimation as Estimation
    from tabwitness.evaluation.api import evaluate as evaluate
    from tabwitness.evaluation.result import Evaluation as Evaluation
    from tabwitness.experiments.api import experiment as experiment
    from tabwitness.experiments.llm.api import predict_arms as predict_arms
    from tabwitness.experiments.llm.result import ArmPredictions as ArmPredictions
    from tabwitness.experiments.result import Experiment as Experiment
    from tabwitness.findings import Finding as Finding
    from tabwitness.gating.api import baseline as baseline
    from tabwitness.gating.result import LearntBaseline as LearntBaseline
    from tabwitness.importance.api import features as features
    from tabwitness.importance.attention.api import attention as attention
    from tabwitness.importance.attention.result import Attended as Attended
    from tabwitness.importance.result import Relevance as Relevance
    from tabwitness.imputation.api import impute as impute
    from tabwitness.imputation.result import Imputation as Imputation
    from tabwitness.imputation.transformer import Imputer as Imputer
    from tabwitness.in_memory.dataset import Dataset as Dataset
    from tabwitness.in_memory.dataset import load as load
    from tabwitness.lineage.replay import replay as replay
    from tabwitness.lineage.result import Replay as Replay
    from tabwitness.lineage.result import Verification as Verification
    from tabwitness.lineage.verify import verify as verify
    from tabwitness.planning.aa_test.result import AATest as AATest
    from tabwitness.planning.api import plan as plan
    from tabwitness.planning.augmentation.api import augmentation as augmentation
    from tabwitness.planning.augmentation.result import Augmentation as Augmentation
    from tabwitness.planning.holdout_size.result import Sizing as Sizing
    from tabwitness.planning.learning_curve.result import LearningCurve as LearningCurve
    from tabwitness.planning.rare_class.result import RareClass as RareClass
    from tabwitness.planning.sample_size.result import ExperimentPlan as ExperimentPlan
    from tabwitness.raters.api import agreement as agreement
    from tabwitness.raters.result import Agreement as Agreement
    from tabwitness.results.base import Result as Result
    from tabwitness.splitting.api import split as split
    from tabwitness.splitting.result import Split as Split
    from tabwitness.splitting.splitter import Splitter as Splitter
    from tabwitness.stats.rubins_rules import pool as pool

_HOMES = {
    "AATest": "planning.aa_test.result",
    "Agreement": "raters.result",
    "ArmPredictions": "experiments.llm.result",
    "Attended": "importance.attention.result",
    "Audit": "auditing.result",
    "Augmentation": "planning.augmentation.result",
    "Calibration": "calibration.result",
    "Calibrator": "calibration.estimator",
    "Check": "checks.check",
    "Cleaning": "cleaning.result",
    "Clustering": "clustering.result",
    "Comparison": "comparison.result",
    "Correlation": "correlation.result",
    "Dataset": "in_memory.dataset",
    "Dictionary": "contracts.result",
    "Embedding": "embedding.result",
    "Estimation": "estimation.result",
    "Evaluation": "evaluation.result",
    "Experiment": "experiments.result",
    "ExperimentPlan": "planning.sample_size.result",
    "Finding": "findings",
    "ForestAutoencoder": "embedding.transformer",
    "Imputation": "imputation.result",
    "Imputer": "imputation.transformer",
    "LearningCurve": "planning.learning_curve.result",
    "LearntBaseline": "gating.result",
    "RareClass": "planning.rare_class.result",
    "Redacted": "checks.redaction.result",
    "RelatedAudit": "auditing.related.result",
    "Relevance": "importance.result",
    "Replay": "lineage.result",
    "Result": "results.base",
    "SavedPassport": "contracts.result",
    "Sizing": "planning.holdout_size.result",
    "Split": "splitting.result",
    "Splitter": "splitting.splitter",
    "Verification": "lineage.result",
    "agreement": "raters.api",
    "attention": "importance.attention.api",
    "audit": "auditing.api",
    "augmentation": "planning.augmentation.api",
    "baseline": "gating.api",
    "calibrate": "calibration.api",
    "clean": "cleaning.api",
    "cluster": "clustering.api",
    "cluster_points": "clustering.spectral.algorithm",
    "compare": "comparison.api",
    "correlate": "correlation.api",
    "declare": "contracts.declare",
    "demo": "auditing.demo",
    "dictionary": "contracts.dictionary",
    "embed": "embedding.api",
    "estimate": "estimation.api",
    "evaluate": "evaluation.api",
    "experiment": "experiments.api",
    "features": "importance.api",
    "impute": "imputation.api",
    "load": "in_memory.dataset",
    "passport": "contracts.passport",
    "plan": "planning.api",
    "pool": "stats.rubins_rules",
    "predict_arms": "experiments.llm.api",
    "replay": "lineage.replay",
    "split": "splitting.api",
    "verify": "lineage.verify",
}
__all__ = ["InputError", "Level", *_HOMES]


def __getattr__(name: str) -> Any:
    if name in _HOMES:
        return getattr(import_module(f"tabwitness.{_HOMES[name]}"), name)
    if name == "__version__":
        from importlib.metadata import version

        return version("tabwitness")
    raise AttributeError(f"module 'tabwitness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
