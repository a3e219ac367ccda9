"""The imputations of a split's parts as one result."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

from tabwitness.findings import Finding
from tabwitness.imputation.findings import INFORMATIVE, STALE, stale_warning
from tabwitness.imputation.result import FilledColumn, Imputation, LeftColumn
from tabwitness.imputation.split_parts import training_part
from tabwitness.phrasing import listing


def combined(parts: Mapping[str, Imputation]) -> Imputation:
    """Its columns are those of the first training part and the parts that it serves."""
    first, training = next(iter(parts.items()))
    served = [part for name, part in parts.items() if training_part(name) == first]
    return replace(
        training,
        name=f"{len(parts)} sets",
        rows=sum(part.rows for part in served),
        columns=_summed(column for part in served for column in part.columns),
        left=_summed_left(column for part in served for column in part.left),
        files=tuple(file for part in parts.values() for file in part.files),
        record=None,
        notices=tuple(_merged_notices(parts.values(), training)),
        changes=tuple(change for part in parts.values() for change in part.changes),
        parts=parts,
        made={
            f"{name}.{kind}" if kind else name: table
            for name, part in parts.items()
            for kind, table in part.made.items()
            if kind != "draw-1"
        },
    )


def _merged_notices(parts: Iterable[Imputation], training: Imputation) -> Iterator[Finding]:
    """What holds for several sets is said once, with their names."""
    alike: dict[str, tuple[Finding, dict[str, None]]] = {}
    stale: list[str] = []
    for part in parts:
        for notice in part.notices:
            if notice.check == STALE:
                stale += notice.evidence
            # Each further fold would be another chance of a false finding about missingness.
            elif part is training or notice.check != INFORMATIVE:
                name = next((n for n in (part.name, part.fitted_on) if _is_about(notice, n)), "")
                text = notice.headline.removeprefix(f"In {name}") if name else notice.headline
                alike.setdefault(text, (notice, {}))[1][name] = None
    for text, (notice, names) in alike.items():
        yield notice if "" in names else replace(notice, headline=f"In {listing(names)}{text}")
    if stale:
        yield stale_warning(stale)


def _is_about(notice: Finding, table: str) -> bool:
    return notice.headline.startswith((f"In {table}:", f"In {table},"))


def _summed(columns: Iterable[FilledColumn]) -> tuple[FilledColumn, ...]:
    """The spread and the pooled mean stay those of the first part that has the column."""
    first: dict[str, FilledColumn] = {}
    cells: Counter[tuple[str, str]] = Counter()
    for column in columns:
        first.setdefault(column.name, column)
        cells.update({(column.name, filling.gaps): filling.cells for filling in column.fillings})
    return tuple(
        replace(
            column,
            filled=sum(cells[name, filling.gaps] for filling in column.fillings),
            fillings=tuple(
                replace(filling, cells=cells[name, filling.gaps]) for filling in column.fillings
            ),
        )
        for name, column in first.items()
    )


def _summed_left(columns: Iterable[LeftColumn]) -> tuple[LeftColumn, ...]:
    summed: dict[str, LeftColumn] = {}
    for column in columns:
        earlier = summed.get(column.name)
        summed[column.name] = replace(column, gaps=column.gaps + (earlier.gaps if earlier else 0))
    return tuple(summed.values())
