"""A command's answer worked out twice: with unproven missing-value codes as real, and without."""

from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace

from tabwitness.dataset.columns import removed_codes
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.doubts import is_dismissed
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.errors import InputError
from tabwitness.levels import Level
from tabwitness.results.second_reading import Change, Claiming, OtherReading, UnprovenCode


def other_reading(
    dataset: Dataset,
    result: Claiming,
    answer: Callable[[Dataset], Claiming],
    names: Collection[str],
    verbatim: Collection[str] = (),
) -> OtherReading | None:
    """What `answer` gives without the unproven codes in these columns, if that is not `result`.

    `verbatim` is as for `read_columns`. With no such code, nothing is worked out again.
    """
    kept = [code for name in dict.fromkeys(names) for code in _kept(dataset, name, verbatim)]
    if not kept:
        return None
    try:
        other = answer(_as_if_declared(dataset, [suspect for _, suspect in kept]))
    except InputError:  # too little is left for an answer, so there is only one reading
        return None
    pairs = zip(result.claims(), other.claims(), strict=False)
    changes = [Change(first, second) for first, second in pairs if first.differs_from(second)]
    changes.sort(key=lambda change: change.as_real.conclusion == change.as_missing.conclusion)
    codes = tuple(_code(dataset, *code) for code in kept)
    return OtherReading(codes, tuple(changes)) if changes else None


def _kept(
    dataset: Dataset, name: str, verbatim: Collection[str]
) -> Iterator[tuple[DatasetColumn, Suspect]]:
    column = dataset.by_name[name]
    removed = {code.watch for code in removed_codes(column, verbatim)}
    for suspect in column.suspects:
        is_open = suspect.level.reaches(Level.QUESTION) and not is_dismissed(
            dataset, column, suspect
        )
        # Models predict 0, and classes are numbered from it.
        usual = name in verbatim and suspect.value == 0
        if (
            suspect.check == "missing-code"
            and is_open
            and suspect.watch not in removed
            and not usual
        ):
            yield column, suspect


def _as_if_declared(dataset: Dataset, codes: Sequence[Suspect]) -> Dataset:
    """For reading the rows again. The summaries of the scan still count the codes."""
    view, plan = dataset.screening.view, dataset.screening.plan
    suspects = tuple(
        replace(suspect, declared=True) if suspect in codes else suspect
        for suspect in view.suspects
    )
    columns = tuple(
        replace(
            column, missing=(*column.missing, *(s.watch for s in codes if s.column == column.index))
        )
        for column in plan.columns
    )
    view, plan = replace(view, suspects=suspects), replace(plan, columns=columns)
    return replace(dataset, screening=replace(dataset.screening, view=view, plan=plan))


def _code(dataset: Dataset, column: DatasetColumn, suspect: Suspect) -> UnprovenCode:
    declare, value = dataset.suggester.declare, "" if suspect.value is None else suspect.value
    return UnprovenCode(
        column.name,
        value,
        column.count.hits[suspect.watch].count,
        declare([column.name], missing=[value]),
        declare([column.name], dismiss="missing-code", value=value, reason="a real value"),
    )
