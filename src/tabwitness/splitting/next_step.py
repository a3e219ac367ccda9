"""What follows a split."""

from pathlib import Path
from typing import Any

from tabwitness.dataset.offers import Code, Offer, offer_evaluation, unused_name
from tabwitness.splitting.options import SplitOptions
from tabwitness.splitting.result import Split


def after_split(result: Split, table: Any, options: SplitOptions) -> Offer | None:
    if any(file.is_dir() for file in result.files.values()):  # Spark wrote them
        return None
    files = {name: Path(file) for name, file in result.files.items()}
    if not result.missing_inputs:
        return offer_evaluation(result, files, result.target)
    parts = next(iter(files.values())).parent if files else Code("result")
    reason = "Fill the missing values, learning from the training rows alone"
    reason += ":" if result.target else ". For COLUMN, put the target or none:"
    out = unused_name(parts, "filled", is_folder=True)
    return Offer(
        reason, "impute", parts, {"out": out, "target": None if result.target else "COLUMN"}
    )
