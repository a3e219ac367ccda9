"""What follows an imputation."""

from typing import Any

from tabwitness.dataset.offers import Offer, offer_evaluation
from tabwitness.imputation.options import ImputeOptions
from tabwitness.imputation.result import Imputation


def after_imputation(result: Imputation, table: Any, options: ImputeOptions) -> Offer | None:
    """Several draws are for inference, and a single table has no rows set aside to judge on."""
    if not result.parts or options.draws > 1:
        return None
    files = {name: part.files[0] for name, part in result.parts.items() if part.files}
    return offer_evaluation(result, files, result.target)
