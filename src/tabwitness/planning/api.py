"""`plan`: how many rows does the question need?"""

from collections.abc import Callable
from inspect import cleandoc
from typing import Any, Literal, overload

from tabwitness.errors import InputError
from tabwitness.phrasing import quoted, suggestion
from tabwitness.planning.aa_test.api import plan_aa
from tabwitness.planning.aa_test.result import AATest
from tabwitness.planning.holdout_size.api import plan_test_set
from tabwitness.planning.holdout_size.result import Sizing
from tabwitness.planning.learning_curve.api import plan_learning_curve
from tabwitness.planning.learning_curve.result import LearningCurve
from tabwitness.planning.rare_class.api import plan_rare_class
from tabwitness.planning.rare_class.result import RareClass
from tabwitness.planning.sample_size.api import plan_experiment
from tabwitness.planning.sample_size.result import ExperimentPlan
from tabwitness.results.base import Result

PLANS: dict[str, Callable[..., Result]] = {
    "test-set": plan_test_set,
    "rare-class": plan_rare_class,
    "learning-curve": plan_learning_curve,
    "experiment": plan_experiment,
    "aa": plan_aa,
}


@overload
def plan(what: Literal["test-set"], /, **options: Any) -> Sizing: ...
@overload
def plan(what: Literal["rare-class"], /, **options: Any) -> RareClass: ...
@overload
def plan(what: Literal["learning-curve"], /, table: Any, **options: Any) -> LearningCurve: ...
@overload
def plan(what: Literal["experiment"], /, table: Any = None, **options: Any) -> ExperimentPlan: ...
@overload
def plan(what: Literal["aa"], /, table: Any, **options: Any) -> AATest: ...
def plan(what: str, /, *inputs: Any, **options: Any) -> Result:
    """Calculate a sample size. Proportions are written as 0.9, not 90.

    - "test-set": the rows needed to detect a `difference` in `accuracy` or to reach a `margin` of
      error, or the precision that a number of `rows` gives.
    - "rare-class": the probability that a sample of `rows` misses a class with this `share`, and
      the rows needed to include it.
    - "learning-curve": from a table and a `target`, the reference model's error at other training
      sizes, and the rows needed to reach an `error`.
    - "experiment": the `units`, the `power` or the minimum detectable `effect` (or relative `lift`)
      of an A/B test, from the other two. Pass a `baseline` rate, an `sd`, or a table of past data
      and a `metric`.
    - "aa": from a table and a `metric`, the test's false positive rate in random splits.

    Raises InputError on bad input.

    >>> plan("test-set", accuracy=0.9, difference=0.01).rows_needed
    13493
    """
    if not isinstance(what, str) or what not in PLANS:
        named = what if isinstance(what, str) else type(what).__name__
        raise InputError(f"There is no plan called {quoted(named)}. {suggestion(named, PLANS)}")
    return PLANS[what](*inputs, **options)


# So that help(plan) lists the keywords of each plan.
plan.__doc__ = "\n\n".join(
    [
        cleandoc(plan.__doc__ or ""),
        *(f'plan("{what}"): {run.__doc__}' for what, run in PLANS.items()),
    ]
)
