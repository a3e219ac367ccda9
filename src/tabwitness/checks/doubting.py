"""The checks that flag single values. Every job runs their rules, and most need no other."""

from tabwitness.checks.capped import CAPPED
from tabwitness.checks.impossible_value import IMPOSSIBLE_VALUE
from tabwitness.checks.missing_code import MISSING_CODE
from tabwitness.checks.mixed_units.check import MIXED_UNITS
from tabwitness.checks.outlier.check import OUTLIER
from tabwitness.checks.quantities.check import (
    find_far_quantities,
    find_other_units,
    with_quantities,
)
from tabwitness.checks.spelling_variants import SPELLING_VARIANTS

ANY_MIXED_UNITS = with_quantities(MIXED_UNITS, find_other_units)
ANY_OUTLIER = with_quantities(OUTLIER, find_far_quantities)
# In the catalog's order.
DOUBTING = (MISSING_CODE, ANY_MIXED_UNITS, IMPOSSIBLE_VALUE, ANY_OUTLIER, CAPPED, SPELLING_VARIANTS)
DOUBTING_NUMBERS = tuple(check for check in DOUBTING if not check.about_text)
