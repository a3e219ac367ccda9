from made_up import clean_table

import tabwitness


def test_at_most_two_percent_of_clean_tables_draw_an_alarm():
    audits = [tabwitness.audit(clean_table(seed)) for seed in range(200)]
    assert not any(audit.crashed for audit in audits)
    alarms = [audit.findings[0].message for audit in audits if audit.fails("warning")]
    assert len(alarms) <= 4, alarms
