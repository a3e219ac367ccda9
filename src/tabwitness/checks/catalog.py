"""The one list of the checks of a table."""

from tabwitness.checks.broken_key.check import BROKEN_KEY
from tabwitness.checks.broken_rule.check import BROKEN_RULE
from tabwitness.checks.capped import CAPPED
from tabwitness.checks.constant_column import CONSTANT_COLUMN
from tabwitness.checks.damaged_text.check import DAMAGED_TEXT
from tabwitness.checks.delivery.check import DELIVERY
from tabwitness.checks.doubting import ANY_MIXED_UNITS, ANY_OUTLIER
from tabwitness.checks.drift.check import DRIFT
from tabwitness.checks.duplicate_columns import DUPLICATE_COLUMNS
from tabwitness.checks.duplicate_rows.check import DUPLICATE_ROWS
from tabwitness.checks.impossible_value import IMPOSSIBLE_VALUE
from tabwitness.checks.inconsistent_columns.check import INCONSISTENT_COLUMNS
from tabwitness.checks.influential_row import INFLUENTIAL_ROW
from tabwitness.checks.label_noise.check import LABEL_NOISE
from tabwitness.checks.loading import rules_of
from tabwitness.checks.malformed_rows import MALFORMED_ROWS
from tabwitness.checks.missing_code import MISSING_CODE
from tabwitness.checks.missing_pattern.check import MISSING_PATTERN
from tabwitness.checks.mixed_formats.check import MIXED_FORMATS
from tabwitness.checks.mixed_types import MIXED_TYPES
from tabwitness.checks.near_duplicates.check import NEAR_DUPLICATES
from tabwitness.checks.oversampling.check import OVERSAMPLING
from tabwitness.checks.part_mismatch import PART_MISMATCH
from tabwitness.checks.passport_mismatch import PASSPORT_MISMATCH
from tabwitness.checks.rare_class import RARE_CLASS
from tabwitness.checks.repeated_entity.check import REPEATED_ENTITY
from tabwitness.checks.scaling_leakage import SCALING_LEAK
from tabwitness.checks.spelling_variants import SPELLING_VARIANTS
from tabwitness.checks.target_leakage.check import TARGET_LEAK
from tabwitness.checks.time_gaps import TIME_GAPS
from tabwitness.checks.time_leakage import TIME_LEAK
from tabwitness.checks.total_rows.check import TOTAL_ROWS
from tabwitness.checks.typos.check import TYPOS
from tabwitness.checks.uncertain_clock import UNCERTAIN_CLOCK
from tabwitness.checks.uncertain_reading import UNCERTAIN_READING

# Those that bend a result most come first. Findings of one level are ranked, and rules run, in
# this order.
CHECKS = (
    UNCERTAIN_READING,
    MALFORMED_ROWS,
    PART_MISMATCH,
    DELIVERY,
    MISSING_CODE,
    TARGET_LEAK,
    OVERSAMPLING,
    REPEATED_ENTITY,
    TIME_LEAK,
    UNCERTAIN_CLOCK,
    TOTAL_ROWS,
    ANY_MIXED_UNITS,
    IMPOSSIBLE_VALUE,
    PASSPORT_MISMATCH,
    BROKEN_RULE,
    BROKEN_KEY,
    MIXED_TYPES,
    DAMAGED_TEXT,
    INCONSISTENT_COLUMNS,
    ANY_OUTLIER,
    DUPLICATE_ROWS,
    NEAR_DUPLICATES,
    INFLUENTIAL_ROW,
    MISSING_PATTERN,
    DRIFT,
    LABEL_NOISE,
    RARE_CLASS,
    SCALING_LEAK,
    CAPPED,
    SPELLING_VARIANTS,
    TYPOS,
    MIXED_FORMATS,
    TIME_GAPS,
    DUPLICATE_COLUMNS,
    CONSTANT_COLUMN,
)
BY_NAME = {check.name: check for check in CHECKS}
ALL_RULES = rules_of(CHECKS)
