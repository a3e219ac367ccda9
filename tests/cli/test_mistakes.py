import pytest


@pytest.mark.parametrize(
    ("words", "advice"),
    [
        ("audit sales.csv --sep ;", "Did you mean --separator?"),
        ("audit sales.csv --delimiter=;", "Did you mean --separator?"),
        ("audit sales.csv --out page.html", "Did you mean --html?"),
        ("audit sales.csv -target x", "Did you mean --target?"),
        ("audit sales.csv --zzz", 'no option "--zzz". See: tabwitness audit --help'),
        ("clean sales.csv -o x.csv", "Did you mean --out?"),
        ("evaluate sales.csv --target x", "Did you mean --truth?"),
        ("audit sales.csv --target unit price", "quote names that contain spaces"),
        ("audit sales.cvs", "Did you mean sales.csv?"),
        ("audit sales", "Did you mean sales.csv?"),
        ("audit other.csv", "Check the path."),
        ("audit sales.csv --table x", "pass --sheet"),
        ("sales.csv", "tabwitness audit sales.csv"),
    ],
)
def test_a_usual_mistake_gets_advice(run, write, words, advice):
    write("x\n1\n", "sales.csv")
    code, out, error = run(*words.split())
    assert (code, out) == (2, "") and advice in error


def test_a_passport_or_an_html_table_is_not_read_as_a_table(run, write):
    run("passport", write("x\n1\n", "sales.csv"))
    assert "is a passport" in run("audit", "sales.csv.passport.json")[2]
    page = write('<table border="1">\n<tr><td>1</td></tr>\n</table>\n', "export.xls")
    assert "web page" in run("audit", page)[2]
