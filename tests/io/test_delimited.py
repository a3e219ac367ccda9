import csv
import gzip
import io
from datetime import date, time

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from probing import audited, cells, found, read

from tabwitness.io.text import file as text_file

ROWS = [("Ada", 36, 1.5), ("Bo", 41, 2.25), ("Cy", 29, -0.5), ("Di", 55, 4.0)]
TABLE = dict(zip(("name", "age", "score"), map(list, zip(*ROWS, strict=True)), strict=True))


def text(separator=",", end="\n", header=True):
    rows = [tuple(TABLE)] * header + ROWS
    return "".join(separator.join(map(str, row)) + end for row in rows)


@pytest.mark.parametrize("separator", [",", ";", "\t", "|", " ", "    ", ", ", " | ", " \t "])
@pytest.mark.parametrize("end", ["\n", "\r\n", "\r"])
def test_separators_and_line_ends(write, separator, end):
    assert read(write(text(separator, end))) == TABLE


@pytest.mark.parametrize(
    "above",
    [
        "Staff survey\n",
        "Staff survey, spring\n\n",
        "Staff survey,,\n,,\n",
        "2024\n",
        "# exported today\n# by, the, office\n",
        "sep=,\n",
        "\n\n",
        "Title: staff\nRows: 4\nSource: office\n",
        "Exported,2024-01-05\nRows,4\n\n",
        "# note\n" * 300,
    ],
)
def test_lines_above_the_header_are_skipped_and_recorded(write, above):
    result = audited(write(above + text()))
    assert cells(result) == TABLE
    written = [line for line in above.splitlines() if line.strip(",")]
    assert [line.text for line in result.table.reading.skipped_lines] == written


@pytest.mark.parametrize(
    "below",
    ["Source: the office\n", "\n* provisional,,\n", "# end\n", "Total,161,7.25\n", "\n(4 rows)\n"],
)
def test_footnotes_are_skipped_and_recorded(write, below):
    result = audited(write(text() + below))
    assert cells(result) == TABLE
    assert [line.text for line in result.table.reading.skipped_lines] == [below.strip()]


def test_a_last_row_with_only_a_name_is_a_row(write):
    assert read(write(text() + "Eve,,\n"))["name"] == [*TABLE["name"], "Eve"]


def test_announced_separator_wins(write):
    assert read(write("sep=;\na,b;c\n1,5;2\n3,5;4\n")) == {"a,b": [1.5, 3.5], "c": [2, 4]}


def test_no_header(write):
    assert list(read(write(text(header=False))).values()) == list(TABLE.values())
    assert list(read(write("x,p\ny,q\nx,q\ny,p\nx,p\n"))) == ["column_1", "column_2"]


def test_numbers_can_be_names(write):
    assert list(read(write("land,2019,2020\nPeru,5,6\nFiji,7,9\n"))) == ["land", "2019", "2020"]
    assert list(read(write("0,1,2\n5.5,3,9\n4.5,8,1\n"))) == ["0", "1", "2"]


def test_header_in_a_comment_and_a_row_of_units(write):
    assert read(write("# x y\n1 2\n3 5\n")) == {"x": [1, 3], "y": [2, 5]}
    assert read(write("#,x\n1,7\n2,9\n")) == {"#": [1, 2], "x": [7, 9]}
    assert read(write("h,w\ncm,kg\n170,60\n180,75\n165,58\n"))["h"] == [170, 180, 165]


def test_padding_is_dropped_and_a_named_empty_column_stays(write):
    body = "".join(f"1{day}/03/2004;04.00.00;{day},5;;;\n" for day in range(3, 7))
    result = audited(write("day;hour;x;spare;;\n" + body + ";;;;;\n" * 3))
    table = cells(result)
    assert list(table) == ["day", "hour", "x", "spare"]
    assert (table["day"][0], table["hour"][0], table["x"][0]) == (date(2004, 3, 13), time(4), 3.5)
    assert (result.table.reading.blank_rows, result.table.reading.padding_columns) == (3, 2)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("a,a,b", ["a", "a_2", "b"]),
        ("A,a,b", ["A", "a", "b"]),
        ("a,,b", ["a", "column_2", "b"]),
        (",a,b", ["column_1", "a", "b"]),
        ("^x$,*,c0", ["^x$", "*", "c0"]),
        ("a,b", ["row_name", "a", "b"]),
    ],
)
def test_awkward_names_are_kept_and_usable(write, header, names):
    table = read(write(header + "\n1,5,9\n2,7,4\n3,3,8\n"), target=names[1])
    assert table == dict(zip(names, ([1, 2, 3], [5, 7, 3], [9, 4, 8]), strict=True))


@pytest.mark.parametrize(
    ("content", "values"),
    [
        ("x\n1,5\n2,25\n", [1.5, 2.25]),
        ("x\nNew York\nLos Angeles\nRome\n", ["New York", "Los Angeles", "Rome"]),
        ("x\n1 234\n12 000\n", [1234, 12000]),
        ('x\n"a,b"\nc\nd\n', ["a,b", "c", "d"]),
    ],
)
def test_one_column(write, content, values):
    assert read(write(content)) == {"x": values}


@pytest.mark.parametrize("cell", ["", "10:30"])
def test_a_tab_after_a_date_starts_another_column(write, cell):
    content = "day\tat\n" + "".join(f"2024-01-0{day}\t{cell}\n" for day in range(1, 9))
    assert list(read(write(content))) == ["day", "at"]


def test_quoted_newlines_and_inch_marks_are_cells(write):
    content = 'id,item\n1,"two\nlines, one cell"\n2,pipe 12"\n3,"a ""big"" one"\n4,"say "hi" now"\n'
    assert read(write(content))["item"] == [
        "two\nlines, one cell",
        'pipe 12"',
        'a "big" one',
        'say "hi" now',
    ]


@pytest.mark.parametrize("block", [text_file.BLOCK_CHARS, 700])
def test_every_row_is_read_or_reported(write, monkeypatch, block):
    monkeypatch.setattr(text_file, "BLOCK_CHARS", block)
    lines = [f"{row},item {row},{row * 3}" for row in range(200)]
    lines[10] = "10,one,too,many"
    lines[11] = "11,short"
    lines[50] = '50,"never closed,150'
    lines[120] = '120,"closed",360'
    lines[150] = '150,"nor this one,450'
    lines[199] = "199,cut"
    result = audited(write("id,item,n\n" + "\n".join(lines)))
    (finding,) = [f for f in result.findings if f.check == "malformed-rows"]
    assert finding.lines == (12, 13, 52, 152, 201)
    assert cells(result)["id"] == [row for row in range(200) if row + 2 not in finding.lines]
    assert result.table.rows + finding.count == 200


def test_a_writer_that_omits_empty_cells_at_the_end(write):
    content = "a,b,note\n" + "1,2\n3,4,late\n" * 4
    assert read(write(content))["note"] == [None, "late"] * 4


def test_a_repeated_header_is_not_a_row(write):
    result = audited(write(text() + text()))
    assert result.table.rows == 8
    assert result.table.reading.skipped_lines[0][:2] == (6, "repeats the header")


def test_gzip_is_known_by_its_bytes(write):
    assert read(write(gzip.compress(text("\t").encode()), "table.dat")) == TABLE


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("utf-8", ["Zürich", "東京", "Москва"]),
        ("utf-8-sig", ["Zürich", "東京", "Москва"]),
        ("utf-16", ["Zürich", "東京", "Москва"]),
        ("utf-16-le", ["Zürich", "Genève", "Bâle"]),
        ("cp1251", ["Москва", "Нижний Новгород", "Екатеринбург"]),
        ("cp1252", ["Café crème", "Crêpe à 5 €", "Bœuf séché"]),
        ("shift-jis", ["東京都", "こどもの日", "大阪府"]),
    ],
)
@pytest.mark.parametrize("plain_rows", [0, 19_000])
def test_encodings(write, encoding, words, plain_rows):
    places = ["somewhere plain"] * plain_rows + words * 3
    content = "place,n\n" + "".join(f"{place},1\n" for place in places)
    assert read(write(content, encoding=encoding))["place"] == places


def test_options_override_each_guess(write):
    path = write("skip me\n1:'é:b':01/02/2024\n2:c:03/04/2024\n3:d:x\n", encoding="cp850")
    table = read(
        path, separator=":", quote="'", encoding="cp850", header=False, skip_lines=1,
        skip_footer=1, day_first=False, format="csv",
    )  # fmt: skip
    assert list(table.values()) == [[1, 2], ["é:b", "c"], [date(2024, 1, 2), date(2024, 3, 4)]]
    assert list(read(write("7,3\n1,2\n"), header=True)) == ["7", "3"]
    assert not found(write('a,b\n1,"x\n2,y\n'), "malformed-rows", quote="none")


@settings(max_examples=60)
@given(
    st.lists(
        st.text('ab ,;"\n#é', max_size=6).map(lambda cell: f"x{cell}x"), min_size=3, max_size=40
    ),
    st.sampled_from(",;\t|"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from([300, 10**6]),
)
def test_whatever_the_csv_module_writes_is_read_back(
    tmp_path_factory, words, separator, quoting, block
):
    content = io.StringIO()
    writer = csv.writer(content, delimiter=separator, quoting=quoting)
    writer.writerows([("id", "word", "n"), *((at, word, at * at) for at, word in enumerate(words))])
    path = tmp_path_factory.mktemp("csv") / "table.csv"
    path.write_bytes(content.getvalue().encode())
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text_file, "BLOCK_CHARS", block)
        assert read(path)["word"] == words


@pytest.mark.parametrize("separator", [",", "\t"])
def test_two_stray_quotes_do_not_swallow_the_rows_between(write, separator):
    texts = ["ok"] * 3 + ['"I think so'] + ["ok"] * 11 + ['he said."']
    result = audited(
        write(f"id{separator}text\n" + "".join(f"{n}{separator}{t}\n" for n, t in enumerate(texts)))
    )
    assert (result.table.rows, result.findings[0].lines) == (15, (5,))
    address = 'Ada,"The Mill\n1 High St, Flat 2\nLeeds, UK"\n'
    assert audited(write("name,address\n" + address * 3)).table.rows == 3


@pytest.mark.parametrize(
    ("first", "last"), [("A1,BDL,BDL\n", ""), ("", "Upper North Field Two,,\n"), ("Z,?,?\n", "")]
)
def test_odd_first_and_last_rows_are_rows(write, first, last):
    body = "".join(f"B{n},{n}.2,{n * n}\n" for n in range(20))
    assert audited(write("site,lead,zinc\n" + first + body + last)).table.rows == 21
    assert audited(write("Z,?,?\n" + body)).table.rows == 21


@pytest.mark.parametrize(
    ("header", "row"),
    [("id\tvec", "{n}\t0.{n},0.2,0.3"), ("name;rgb", "c{n};1,2,3"), ("Full name", "Ann{n} Lee"),
     ("id,0.5,1,2", "{n},9,{n}.5,1"), ("sample,400.5,401.0,401.5", "s{n},0.9,0.{n},0.4")],
)  # fmt: skip
def test_the_header_shows_which_separator_is_meant(write, header, row):
    table = read(write(header + "\n" + "".join(row.format(n=n) + "\n" for n in range(20))))
    assert list(table) == header.replace("\t", ",").replace(";", ",").split(",")


def test_a_last_row_of_one_word_is_not_a_footnote(write):
    assert audited(write("days,p\n" + "2,1\n4,1\n9,0.5\n" * 3 + "never,\n")).table.rows == 10


@pytest.mark.parametrize(
    ("header", "row"),
    [("0,1,2,y", "0.{n},1.5,{n}.5,{n}"), ("0,1,2,y", "{n},7,1,c{odd}"), ("0,1,y", "{n},7,{odd}"),
     ("y,1,2,3", "c{n},0.{n},1.5,2.5"), ("1,2,3,y", "5,{n},4,{odd}"), ("0,1,y", "0.{n},1.5,c{n}")],
)  # fmt: skip
def test_numbered_columns_beside_a_name_are_a_header(write, header, row):
    body = "".join(row.format(n=n, odd=n % 2) + "\n" for n in range(20))
    assert list(read(write(f"{header}\n{body}"))) == header.split(",")


@pytest.mark.parametrize(
    ("first", "row"),
    [("0,1,2,c0", "{n},7,1,c{odd}"), ("0,1,2,Ada", "{n},7,1,c{n}"), ("0,1,rare", "{n},7,c{odd}")],
)
def test_a_first_row_that_counts_up_is_a_row(write, first, row):
    body = "".join(row.format(n=n, odd=n % 2) + "\n" for n in range(20))
    assert audited(write(f"{first}\n{body}")).table.rows == 21


@pytest.mark.parametrize(
    ("encoding", "word"),
    [("cp1252", "Größe"), ("cp1252", "Grüße"), ("cp1252", "São Paulo"), ("cp1252", "Temp (°C)"),
     ("cp1251", "Цена"), ("cp1251", "Москва"), ("shift-jis", "こどもの日"), ("shift-jis", "価格")],
)  # fmt: skip
def test_one_word_tells_the_encoding(write, encoding, word):
    named = f"id,{word}\n" + "".join(f"{n},{n * 7 % 50}.5\n" for n in range(150))
    assert list(read(write(named, encoding=encoding))) == ["id", word]
    repeated = "id,kind\n" + "".join(f"{n},{word}\n" for n in range(150))
    assert read(write(repeated, encoding=encoding))["kind"] == [word] * 150


def test_the_evidence_for_an_encoding_never_ends_inside_a_character(write, monkeypatch):
    for size in range(40, 46):
        monkeypatch.setattr("tabwitness.io.text.encoding._EVIDENCE_BYTES", size)
        assert read(write("n,word\n" + "1,Größe東京\n" * 9))["word"] == ["Größe東京"] * 9
