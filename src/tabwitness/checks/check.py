"""A check: all that the jobs need to know of one kind of fault."""

from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from enum import Enum, auto
from typing import Any

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.repairs import Change, Removal
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import View
from tabwitness.findings import Finding
from tabwitness.scan.plan import Probe
from tabwitness.scan.wrong_cells import Locator

# Changes to a column's cells, each with the words that list it: "spellings unified".
Changes = Iterator[tuple[str, Change]]


class Gate(Enum):
    """What a check's finding says about a delivery, when there is a baseline."""

    NEW = auto()  # how the table is made has changed, so a new one counts at any size
    SIZE = auto()  # real rows have a few such, so it counts when it outgrows the usual share
    TRAIT = auto()  # it describes the data and counts no wrong rows, so it never counts
    CONTRACT = auto()  # as NEW, but only a finding about certain rows can become known
    RULE = auto()  # it has a tolerance of its own, which no accepted delivery may widen
    CHANGE = auto()  # it is a comparison with the baseline already, and always counts


@dataclass(frozen=True, kw_only=True)
class Repairer:
    """What `clean` does about a check's findings. With no repair, it reports them as left."""

    # The repair changes the cells of the finding's first column (of each, if it has a locator),
    cells: Callable[[Finding, DatasetColumn, Any], Changes] | None = None
    # or picks those to drop among its columns that are still there (the target always stays),
    columns: Callable[[list[str], Any], Sequence[str]] | None = None
    # or removes rows, and may say more in sentences. It is asked even if there is no finding.
    rows: Callable[[Sequence[Finding], Any], Iterable[Removal | str]] | None = None
    # or writes the suggestions of the finding's locator, with these words: "typos corrected".
    suggestions: str = ""
    # Whether the check is worth running when it was not accepted by name.
    sought: Callable[[Dataset], bool] = lambda dataset: True
    # Whether what `clean` does anyway, which includes dropping these columns, settles a finding.
    settled: Callable[[Finding, Dataset, Collection[str]], bool] = lambda *_: False
    errors_are_declared: bool = False  # they break the passport, so are repaired automatically
    rows_by_finding: bool = False  # `rows` is given only the findings that were accepted
    by_value: bool = False  # a column may have several findings, accepted as CHECK:COLUMN=VALUE
    by_column: bool = False  # CHECK:COLUMN drops that column, and not all that the finding has
    shows_price: bool = False  # a finding that is left is told whole, and not by its headline

    @property
    def repairs(self) -> bool:
        return bool(self.cells or self.columns or self.rows or self.suggestions)


@dataclass(frozen=True)
class Check:
    """A check of your own, to pass to `audit` in `checks`.

    Parameters
    ----------
    name : str
        Lower-case words joined by hyphens. The check's findings must have the same name.
    find : callable
        Takes the table, and yields a `Finding` for each problem.
    passed : str, optional
        What the report says when the check finds nothing.
    redacted : str, optional
        The message of a finding under `redact=True`. `{count}` is replaced by its count.
    redacted_advice : str, optional
        The advice of a finding under `redact=True`.

    Notes
    -----
    The other fields are for the built-in checks.

    Examples
    --------
    >>> import polars as pl, tabwitness
    >>> def find_late(table):
    ...     orders = table.to_polars()
    ...     late = orders["shipped"] > orders["due"]
    ...     yield Finding("late", "warning", "Some orders were shipped late.", rows=late)
    >>> orders = pl.DataFrame({"due": [3, 5, 8], "shipped": [2, 6, 7]})
    >>> tabwitness.audit(orders, checks=[Check("late", find_late)]).findings[0].rows
    (2,)
    """

    name: str
    find: Callable[[Any], Iterable[Finding]]
    passed: str = "Nothing was found."
    _: KW_ONLY
    redacted: str = "This check found a problem"
    redacted_advice: str = ""
    # Another message and advice for findings of this level, or whose cost has this measure.
    redacted_cases: Mapping[str, tuple[str, str]] = field(default_factory=dict, hash=False)
    # Flags cells, on the first pass's sample. The second pass counts them over all rows, and
    # `find` reads the counts from `Dataset.flagged`. Later rules do not see the flagged cells.
    rule: Callable[[View], Iterable[Suspect]] | None = None
    rule_last: bool = False  # it takes what no other rule explains
    # Looks in the sample for what holds, and gives probes that the second pass runs on all rows.
    # `find` reads their summaries from `Dataset.probed`. It runs after every `rule`, and only for
    # the jobs that report the check.
    discover: Callable[[View], Iterable[Probe]] | None = None
    # Finds a finding's cells or rows, where that takes too much work to do automatically.
    locate: Callable[[Finding, Any], Locator | None] | None = None
    doubt: str = ""  # what other jobs say of an flagged value that they keep: "may be a cap"
    about_text: bool = False  # its doubts do not bear on a job that reads only numbers
    compared: bool = False  # `compare` reports its warnings if only the current table has them
    # A report makes one item of at least so many findings, with this headline for their columns.
    gathered: tuple[int, str] | None = None
    gate: Gate = Gate.NEW
    repairer: Repairer | None = None  # None if `clean` need not run it
