from tabwitness.checks.catalog import CHECKS
from tabwitness.checks.doubting import DOUBTING


def test_they_are_the_catalogs_checks_with_a_rule_or_a_doubt_in_its_order():
    assert tuple(check for check in CHECKS if check.rule or check.doubt) == DOUBTING
    assert all(check.doubt for check in DOUBTING)
