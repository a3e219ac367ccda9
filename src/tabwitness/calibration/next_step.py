"""What follows a calibration."""

from typing import Any

from tabwitness.calibration.options import CalibrateOptions
from tabwitness.calibration.result import Calibration
from tabwitness.dataset.offers import Offer


def after_calibration(result: Calibration, table: Any, options: CalibrateOptions) -> Offer | None:
    if result.out is None or result.truth is None or result.stored.width > 1:
        return None
    scored = {"truth": result.truth, "score": result.columns[0]}
    scored["positive"] = str(result.stored.classes[1])
    roles = {role: name for role, name in options.roles.items() if isinstance(name, str)}
    return Offer("Evaluate the calibrated probabilities:", "evaluate", result.out, scored | roles)
