"""Which findings the user has accepted by name."""

from collections.abc import Sequence
from dataclasses import dataclass

from tabwitness.checks.catalog import BY_NAME, CHECKS
from tabwitness.checks.check import Repairer
from tabwitness.errors import InputError
from tabwitness.findings import Finding
from tabwitness.levels import Level
from tabwitness.phrasing import listing, literal, quoted, suggestion

REPAIRABLE = [check.name for check in CHECKS if check.repairer and check.repairer.repairs]


@dataclass(frozen=True)
class Accepted:
    """Each name is CHECK, CHECK:COLUMN or CHECK:COLUMN=VALUE."""

    names: Sequence[str]

    def __post_init__(self) -> None:
        for check in sorted(self.checks - set(REPAIRABLE)):
            hint = suggestion(check, REPAIRABLE)
            hint = hint if hint.startswith("Did") else f"It can fix {listing(REPAIRABLE, 20)}."
            raise InputError(f"clean cannot fix {quoted(check)}. {hint}")

    @property
    def checks(self) -> set[str]:
        return {name.partition(":")[0] for name in self.names}

    def matching(self, finding: Finding) -> set[str]:
        """A question is for the table's owner, so only its own column's name accepts it."""
        names = {f"{finding.check}:{column}" for column in finding.columns}
        if finding.value is not None:
            names |= {f"{name}={_typed(finding.value)}" for name in names}
        if finding.level is not Level.QUESTION:
            names.add(finding.check)
        repairer = BY_NAME[finding.check].repairer
        if repairer and repairer.by_column:
            names |= {name for name in self.names if columns_in(name, finding)}
        return names & set(self.names)


def columns_in(name: str, finding: Finding) -> set[str]:
    """The finding's columns that CHECK:COLUMN or CHECK:COLUMN,COLUMN lists, if it has them all."""
    check, _, listed = name.partition(":")
    if listed == ",".join(finding.columns):  # a column's own name may hold a comma
        columns = set(finding.columns)
    else:
        columns = {listed} if listed in finding.columns else set(listed.split(","))
    return columns if check == finding.check and columns <= set(finding.columns) else set()


def name_of(finding: Finding, repairer: Repairer) -> str:
    """The narrowest name that accepts it."""
    columns = finding.columns if repairer.by_column else finding.columns[:1]
    name = f"{finding.check}:{','.join(columns)}" if columns else finding.check
    if repairer.by_value and finding.value is not None:
        name += f"={_typed(finding.value)}"
    return name


def _typed(value: float | str) -> str:
    return value if isinstance(value, str) else literal(value)
