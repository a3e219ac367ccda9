"""The checks of a comparison, and the measurements that they share."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

import polars as pl
from threadpoolctl import threadpool_limits

from tabwitness.checks.catalog import CHECKS
from tabwitness.checks.check import Check
from tabwitness.checks.mixed_units.check import MIXED_UNITS
from tabwitness.checks.passport_mismatch import PASSPORT_MISMATCH
from tabwitness.checks.runner import run_checks
from tabwitness.checks.spelling_variants import SPELLING_VARIANTS
from tabwitness.checks.uncertain_reading import UNCERTAIN_READING, find_uncertain_readings
from tabwitness.comparison.contamination import find_contamination
from tabwitness.comparison.drift import find_drift
from tabwitness.comparison.joint import JointShift, find_joint_shift, measure_joint
from tabwitness.comparison.levels import Levels, find_spellings
from tabwitness.comparison.new_faults import find_new_faults
from tabwitness.comparison.pair import SIDES, Pair
from tabwitness.comparison.report import describe_comparison
from tabwitness.comparison.result import Comparison
from tabwitness.comparison.schema import find_schema_changes
from tabwitness.comparison.shifts import Shift, Units, measure_shifts, units_of
from tabwitness.comparison.units import find_unit_changes
from tabwitness.findings import Finding, NotApplicable, Skipped
from tabwitness.levels import Level

# With fewer rows on a side hardly any difference is significant, so a pass would mean nothing.
_FEWEST_ROWS = 5


@dataclass
class Inquiry:
    """`shifts` and `joint` stay empty if the drift check does not get so far."""

    pair: Pair
    shifts: tuple[Shift, ...] = ()
    joint: JointShift | None = None
    units: Units | None = None
    converted: tuple[str, ...] = ()

    @cached_property
    def levels(self) -> dict[str, Levels]:
        return {n: Levels.of(m) for n, m in self.pair.shared.items() if m.dtype == pl.String}

    def _unit_changes(self, pair: Pair) -> list[Finding]:
        found = list(find_unit_changes(pair))
        self.converted = tuple(finding.columns[0] for finding in found)
        mixed = find_new_faults(pair, MIXED_UNITS)
        return found + [finding for finding in mixed if finding.columns[0] not in self.converted]

    def _drift(self, pair: Pair) -> Iterator[Finding]:
        if not pair.shared.keys() - pair.labels.keys():
            raise NotApplicable("The tables have no columns in common other than ids and times.")
        if min(pair.rows) < _FEWEST_ROWS:
            raise Skipped(f"A table has fewer than {_FEWEST_ROWS} rows.")
        self.units = units_of(pair)
        self.shifts = tuple(measure_shifts(pair, self.units))
        found = list(find_drift(pair, self.shifts, self.units, self.levels, self.converted))
        yield from found
        self.joint = measure_joint(pair, self.shifts, self.units, self.converted)
        if self.joint:
            raised = {
                name
                for finding in found
                if finding.level is not Level.NOTE
                for name in finding.columns
            }
            yield from find_joint_shift(pair, self.joint, bool(raised & set(self.joint.columns)))

    @property
    def checks(self) -> list[Check]:
        """Each is given the pair."""
        own = [
            replace(
                UNCERTAIN_READING,
                find=_find_guesses,
                passed="The layouts and encodings are unambiguous.",
            ),
            replace(
                PASSPORT_MISMATCH,
                find=find_schema_changes,
                passed="The columns and types agree.",
                redacted="The tables differ in their columns or types",
            ),
            Check(
                "contamination",
                find_contamination,
                self._nothing_shared(),
                redacted="{count} of the current rows are duplicates of reference rows, or "
                "share an entity or a period with them",
                redacted_advice="Split the data so that such rows are in only one of the tables.",
            ),
            Check(
                "mixed-units",
                self._unit_changes,
                "No column has changed its unit.",
                redacted="The current table seems to use another unit",
                redacted_advice="Convert both tables to the same unit.",
            ),
            replace(
                SPELLING_VARIANTS,
                find=lambda pair: find_spellings(pair, self.levels),
                passed="The spellings agree.",
                redacted="The tables spell a value differently",
            ),
            Check(
                "drift",
                self._drift,
                "No column has drift that is both large and statistically significant.",
                redacted="The tables differ in their values",
                redacted_advice="Find out why before trusting a model on both.",
            ),
        ]
        return own + [
            replace(
                check,
                find=partial(find_new_faults, check=check),
                passed="The current table has no new finding of this kind.",
            )
            for check in CHECKS
            if check.compared and check is not MIXED_UNITS
        ]

    def _nothing_shared(self) -> str:
        return " ".join(
            [
                "The tables share no more rows than expected by chance.",
                "No entity is in both tables."
                if self.pair.entities
                else "No entity column is known; pass --group to set one.",
                "The periods do not overlap." if self.pair.clock else "No time column is known.",
            ]
        )


def _find_guesses(pair: Pair) -> Iterator[Finding]:
    for name, side in zip(SIDES, pair.sides, strict=True):
        for guess in find_uncertain_readings(side) if side.source.guesses else ():
            yield replace(guess, headline=f"In {name}: {guess.headline}")


def compare_pair(pair: Pair) -> Comparison:
    inquiry, passports = Inquiry(pair), [side.passport for side in pair.sides]
    # The matrices are small, and on a busy machine threads wait for one another.
    with threadpool_limits(1, "blas"):
        findings, dismissed, checks = run_checks(inquiry.checks, pair, passports)
    permuted = inquiry.units.kind if inquiry.units else None
    return Comparison(
        tuple(findings), tuple(checks), tuple(dismissed), inquiry.shifts, permuted,
        inquiry.joint, pair, describe=describe_comparison,
    )  # fmt: skip
