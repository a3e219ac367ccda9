"""Keeping a baseline small, however many deliveries it has seen."""

from collections.abc import Iterator

from tabwitness.passports.baseline import AcceptedDelivery
from tabwitness.passports.files import as_text
from tabwitness.passports.model import Passport

# What a passport may take as written, with room left for later declarations.
_MOST_BYTES, _BYTES_PER_COLUMN = 190_000, 1_900
# Five years of months. More tell little, and each costs time in every audit.
_MOST_DELIVERIES = 60
# Two show how deliveries vary, so the newest two stay whole whatever they take.
_KEPT_WHOLE = 2


def thinned(passport: Passport) -> Passport:
    """With as much of its deliveries as the limit has room for."""
    table = passport.table
    if (baseline := table.baseline) is None:
        return passport
    most_bytes = max(_MOST_BYTES, _BYTES_PER_COLUMN * len(table.table_schema.fields))
    for kept in _ever_thinner(baseline.deliveries[-_MOST_DELIVERIES:]):
        update = {"baseline": baseline.model_copy(update={"deliveries": kept})}
        table = table.model_copy(update=update)
        # The list of a table's parts and its lineage are not the baseline's to make room for.
        own = Passport(resources=[table.model_copy(update={"lineage": None})])
        if len(as_text(own).encode()) <= most_bytes:
            break
    return passport.with_table(table)


def _ever_thinner(deliveries: list[AcceptedDelivery]) -> Iterator[list[AcceptedDelivery]]:
    """From the oldest on, they lose their categories and then their columns' profiles."""
    yield list(deliveries)
    for part in ("categories", "columns"):
        for at, delivery in enumerate(deliveries[:-_KEPT_WHOLE]):
            if getattr(delivery, part):
                deliveries[at] = delivery.model_copy(update={part: {}})
                yield list(deliveries)
