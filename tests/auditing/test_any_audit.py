from hypothesis import assume, given, settings
from hypothesis import strategies as st
from odd_tables import answer, odd_tables

import tabwitness


@settings(max_examples=20)
@given(data=st.data())
def test_any_table_is_audited_or_refused(tmp_path_factory, data):
    outcome = data.draw(st.sampled_from(["flag", "measure", "word"]))
    drawn = data.draw(odd_tables(tmp_path_factory, outcome, "group", "hour", "count"))
    # The page quotes the first rows as they are, and there a NaN is no fault of ours.
    floats = [one.alias("x") for one in drawn.frame.get_columns() if one.dtype.is_float()]
    assume(not any(one.is_nan().any() for one in floats))
    roles = zip(("target", "group", "time"), drawn.names, strict=False)
    options = {role: name for role, name in roles if drawn.random.random() < 0.6}
    if result := answer(tabwitness.audit, drawn.table, **options):
        names = {column.name for column in result.table.columns}
        assert result.table.rows <= len(drawn.frame)
        for finding in result.findings:
            assert set(finding.columns) <= names
            assert all(1 <= row <= result.table.rows for row in finding.rows)
        found = {check.check for check in result.checks if check.outcome == "found"}
        assert found == {finding.check for finding in result.findings}
        assert all(step.low <= step.score <= step.high for step in result.ladder)
