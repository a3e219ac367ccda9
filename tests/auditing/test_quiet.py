import pytest
from made_up import clean_table

import tabwitness


def test_clean_tables_draw_no_alarm():
    assert not any(tabwitness.audit(clean_table(seed)).fails("warning") for seed in range(15))


@pytest.mark.slow
def test_at_most_two_percent_of_clean_tables_draw_an_alarm():
    audits = [tabwitness.audit(clean_table(seed)) for seed in range(200)]
    assert not any(audit.crashed for audit in audits)
    alarms = [audit.findings[0].message for audit in audits if audit.fails("warning")]
    assert len(alarms) <= 4, alarms


@pytest.mark.slow
def test_nor_do_they_with_their_first_column_as_the_target():
    tables = [clean_table(seed) for seed in range(200, 250)]
    # An id is a formula of another id, and a random walk does leak through time.
    tables = [table for table in tables if not table.columns[0].startswith(("id", "walk"))]
    audits = [tabwitness.audit(table, target=table.columns[0]) for table in tables]
    assert not any(audit.crashed for audit in audits)
    # A class of a handful of rows is really there, whatever made it.
    alarms = [
        f.message
        for a in audits
        for f in a.findings
        if f.level.reaches(tabwitness.Level.WARNING) and f.check != "rare-class"
    ]
    assert len(alarms) <= 1, alarms
