"""Can I trust this table, and the number I got from it?

Each function is imported on first use, so that importing the package costs nothing.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tabwitness.errors import InputError
from tabwitness.levels import Level

if TYPE_CHECKING:
    from tabwitness.commands.agreement import agreement
    from tabwitness.commands.attention import attention
    from tabwitness.commands.audit import audit
    from tabwitness.commands.augmentation import augmentation
    from tabwitness.commands.calibrate import calibrate
    from tabwitness.commands.clean import clean
    from tabwitness.commands.cluster import cluster
    from tabwitness.commands.compare import compare
    from tabwitness.commands.correlate import correlate
    from tabwitness.commands.declare import declare
    from tabwitness.commands.demo import demo
    from tabwitness.commands.embed import embed
    from tabwitness.commands.estimate import estimate
    from tabwitness.commands.evaluate import evaluate
    from tabwitness.commands.experiment import experiment
    from tabwitness.commands.features import features
    from tabwitness.commands.impute import impute
    from tabwitness.commands.passport import passport
    from tabwitness.commands.plan import plan
    from tabwitness.commands.predict_arms import predict_arms
    from tabwitness.commands.replay import replay
    from tabwitness.commands.split import split
    from tabwitness.commands.splitter import Splitter
    from tabwitness.commands.verify import verify
    from tabwitness.evaluation.calibrating.estimator import Calibrator
    from tabwitness.preparation.imputing.transformer import Imputer
    from tabwitness.stats.pooling import pool
    from tabwitness.structure.embedding.transformer import ForestAutoencoder

__all__ = [
    "Calibrator",
    "ForestAutoencoder",
    "Imputer",
    "InputError",
    "Level",
    "Splitter",
    "agreement",
    "attention",
    "audit",
    "augmentation",
    "calibrate",
    "clean",
    "cluster",
    "compare",
    "correlate",
    "declare",
    "demo",
    "embed",
    "estimate",
    "evaluate",
    "experiment",
    "features",
    "impute",
    "passport",
    "plan",
    "pool",
    "predict_arms",
    "replay",
    "split",
    "verify",
]


_ELSEWHERE = {
    "ForestAutoencoder": "structure.embedding.transformer",
    "Calibrator": "evaluation.calibrating.estimator",
    "Imputer": "preparation.imputing.transformer",
    "pool": "stats.pooling",
}


def __getattr__(name: str) -> Any:
    if name in __all__:
        home = _ELSEWHERE.get(name, f"commands.{name.lower()}")
        return getattr(import_module(f"tabwitness.{home}"), name)
    raise AttributeError(f"module 'tabwitness' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
