"""What follows a cleaning."""

from pathlib import Path
from typing import Any

from tabwitness.cleaning.options import CleanOptions
from tabwitness.cleaning.result import Cleaning
from tabwitness.dataset.offers import Code, Offer, unused_name, was_split
from tabwitness.levels import Level


def after_cleaning(result: Cleaning, table: Any, options: CleanOptions) -> Offer | None:
    if was_split(table) or not result.rows_out or (result.out and result.out.is_dir()):
        return None
    cleaned = Path(result.out) if result.out else Code("result.dataset")
    reason = "For a model, split off the test set before you fit anything:"
    if result.fails(Level.WARNING):
        reason = (
            "Review the findings that were not fixed. Then, for a model, split off the test set:"
        )
    return Offer(reason, "split", cleaned, {"out": unused_name(cleaned, "parts", is_folder=True)})
