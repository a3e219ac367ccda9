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


def test_a_proportion_may_be_a_percentage(run):
    words = "plan", "experiment", "--baseline", "0.1", "--lift"
    assert run(*words, "15%", "--power", "90%") == run(*words, "0.15", "--power", "0.9")
    assert run(*words, "15%")[0] == 0
    code, _, error = run(*words, "lots")
    assert code == 2 and "0.2 or 20%" in error
