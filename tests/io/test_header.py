import pytest
from opened import doubts, opened, rows_of

FARMS = "".join(f"Farm {n:02},{80 + n}.5,7.{n},{40 + n}.5,4.{n}\n" for n in range(12))
PEOPLE = "".join(f"p{n},{20 + n},{1000 + 37 * n}.5\n" for n in range(12))
SALES = "".join(f"2024-03-{n + 10},{n * 7}.5\n" for n in range(12))
CROPS = ("Farm", "Wheat Area", "Wheat Yield", "Barley Area", "Barley Yield")


@pytest.mark.parametrize(
    "title", ["", "Harvest,,,,\n", "Harvest," * 4 + "Harvest\n", "Harvest\n\n"]
)
@pytest.mark.parametrize(
    "header",
    [
        "Farm,Wheat,,Barley,\n,Area,Yield,Area,Yield\n",
        ",Wheat,,Barley,\nFarm,Area,Yield,Area,Yield\n",
        "Farm,Wheat,Wheat,Barley,Barley\nFarm,Area,Yield,Area,Yield\n",
        "Farm,Wheat,Wheat,Barley,Barley\n,Area,Yield,Area,Yield\n",
        ",Wheat,Wheat,Barley,Barley\n,Area,Yield,Area,Yield\nFarm,,,,\n",
        "Farm,Wheat,,Barley,\n,Area,Yield,Area,Yield\n,ha,t/ha,ha,t/ha\n",
    ],
)
def test_upper_names_are_joined(write, title, header):
    path = write(title + header + FARMS)
    assert (opened(path).names, len(rows_of(path)), doubts(path)) == (CROPS, 12, [])
    assert opened(path).meanings.get(2) == ("t/ha" if "ha" in header else None)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Farm,Area,,Yield,\n,2019,2020,2019,2020\n", "Area 2019,Area 2020,Yield 2019,Yield 2020"),
        (",2019,,2020,\nFarm,Area,Yield,Area,Yield\n", "2019 Area,2019 Yield,2020 Area,2020 Yield"),
        (",2019,2019,2020,2020\nFarm,A,B,A,B\n", "2019 A,2019 B,2020 A,2020 B"),
        ("Farm,2019,2019,2020,2020\nFarm,A,B,A,B\n", "2019 A,2019 B,2020 A,2020 B"),
        (",Soil,,Crop,\nFarm,Clay,Sand,Area,Yield\n", "Soil Clay,Soil Sand,Crop Area,Crop Yield"),
        (
            "Farm,Crop,,,\n,Wheat,,Oats,\n,A,B,A,B\n",
            "Crop Wheat A,Crop Wheat B,Crop Oats A,Crop Oats B",
        ),
        ("Harvest,,,Page 1,\nFarm,a,b,c,d\n", "a,b,c,d"),
        ("Owner,Smith,,,\nFarm,a,b,c,d\n", "a,b,c,d"),
    ],
)
def test_other_upper_rows(write, header, names):
    path = write(header + FARMS)
    assert (opened(path).names, len(rows_of(path))) == (("Farm", *names.split(",")), 12)


@pytest.mark.parametrize(
    ("further", "meaning"),
    [
        (",years,EUR\n", "years"),
        ("Who gave the answers,Age at last birthday,Income before tax\n", "Age at last birthday"),
        ("Person id,Age in full,Monthly pay\ntext,years,EUR\n", "Age in full; years"),
        (
            'Response ID,How old are you?,What do you earn?\n{"a":1},{"a":2},{"a":3}\n',
            "How old are you?",
        ),
    ],
)
def test_descriptions_and_units_are_meanings(write, further, meaning):
    header = "id,age,pay\n" + further
    path = write(header + PEOPLE + header + PEOPLE)
    source = opened(path)
    assert (source.names, source.meanings[1]) == (("id", "age", "pay"), meaning)
    assert (len(rows_of(path)), doubts(path)) == (24, [])
    assert len(rows_of(write(header + PEOPLE), header_rows=1)) == 12 + further.count("\n")


def test_descriptions_above_nothing_but_text(write):
    path = write(
        "q1,q2\nDo you own a car?,Do you like it at all?\n" + "yes,no\nno,no\nno,yes\n" * 4
    )
    assert (opened(path).meanings[0], len(rows_of(path))) == ("Do you own a car?", 12)


@pytest.mark.parametrize("first", ["p99,absent,absent", "p99,<5,<10", "p99,n/a,unknown", "p99,,"])
def test_a_first_row_of_words_is_a_row(write, first):
    assert len(rows_of(write(f"id,age,pay\n{first}\n{PEOPLE}"))) == 13


def test_two_rows_of_plain_names_are_a_question(write):
    path = write("v1,v2,v3\nPerson,Age,Pay\n" + PEOPLE)
    assert (opened(path).names, doubts(path)) == (("v1", "v2", "v3"), ["header"])
    assert opened(path, skip_lines=1).names == ("Person", "Age", "Pay")


@pytest.mark.parametrize(
    ("above", "topics"),
    [("Account,Smith\n", ["header"]), ("Account:,Smith\n", []), ("Account,1234\n", []),
     ("Account,Smith\nBranch,Leeds\n", ["header"]), ("Account,Smith\n\n", []),
     ("Printed,2024-04-01\n", [])],
)  # fmt: skip
def test_a_key_and_value_as_wide_as_the_table(write, above, topics):
    path = write(above + "Date,Amount\n" + SALES)
    assert (opened(path).names, len(rows_of(path)), doubts(path)) == (
        ("Date", "Amount"),
        12,
        topics,
    )


@pytest.mark.parametrize(
    ("content", "names", "topics"),
    [
        ("id,age,city\n1,34,Oslo,\n2,41,Rome,moved\n3,29,Oslo,\n", "id age city column_4", True),
        ("kind,age\na,34,5\nb,41,6\na,29,7\n", "kind age column_3", True),
        ("id,age\n1,34,5,x\n2,41,6,y\n3,29,7,z\n", "id age column_3 column_4", True),
        ("id,age\n1,34,5\n2,41,6\n3,29,7\n", "row_name id age", True),
        ('"id","age"\n"1",34,5\n"2",41,6\n"3",29,7\n', "row_name id age", False),
        ("id,age\n1,34,\n2,41,\n3,29,\n", "id age column_3", False),
    ],
)
def test_a_short_header(write, content, names, topics):
    path = write(content)
    assert opened(path).names == tuple(names.split())
    assert doubts(path) == (["short-header"] if topics else [])


def test_row_names_can_be_denied(write):
    path = write("id,age\n1,34,5\n2,41,6\n3,29,7\n")
    assert opened(path, row_names=False).names == ("id", "age", "column_3")


@pytest.mark.parametrize(
    ("lines", "topics"),
    [(["good, very good"], ["separator"]), (["fine", "slow, but kind", "red, green, blue"], [])],
)
def test_one_column_of_prose_with_commas(write, lines, topics):
    values = [f"{line} {n}" for n in range(12) for line in lines]
    path = write("comment\n" + "".join(f"{value}\n" for value in values))
    assert (opened(path).names, doubts(path)) == (("comment",), topics)
    assert [value for (value,) in rows_of(path)] == values


@pytest.mark.parametrize(
    ("content", "header", "topics"),
    [
        ("Ada,Oslo\nBo,Rome\nCy,Bern\nDi,Riga\n", True, ["header"]),
        ("name,city\nAda,Oslo\nBo,Rome\nCy,Bern\n", True, []),
        ("ann@x.org,Ann Lee\nbo@x.org,Bo 1\ncy@x.org,Cy 2\ndi@x.org,Di 3\n", False, []),
        ("Mail,Name\nbo@x.org,Bo\ncy@x.org,Cy\ndi@x.org,Di\n", True, []),
        (PEOPLE, False, []),
        ("400,450,700\n0.5,0.1,0.3\n0.2,0.9,0.4\n0.7,0.3,0.8\n", False, ["header"]),
        ("land,2019,2020\nPeru,5,6\nFiji,7,9\nChad,1,2\n", True, []),
        ("addresses\n1 High St, Leeds, 113\n2 Low St, York, 190\n", False, ["skipped-lines"]),
        ("a,b,note\n" + "1,2\n3,4,late\n" * 4, True, ["ragged-rows"]),
        ("a:b\nx:1\ny:2\nz:3\n", True, ["separator"]),
        ("product name\nWidget 1\nGadget 2\nGizmo 3\n", True, ["separator"]),
    ],
)
def test_what_is_doubted_and_what_is_not(write, content, header, topics):
    path = write(content)
    assert (opened(path).dialect.header, doubts(path)) == (header, topics)
    assert all("Ada" not in one.redacted for one in opened(path).guesses)


def test_public_tables_raise_no_doubt(public):
    assert [path.name for path in public.iterdir() if opened(path).guesses] == []


@pytest.mark.parametrize("rule", ["--,---,---", ",-,-", "==,===,==="])
def test_a_rule_below_the_names_is_no_row(write, rule):
    path = write(f"id,age,pay\n{rule}\n{PEOPLE}")
    assert (len(rows_of(path)), opened(path).meanings, doubts(path)) == (12, {}, [])


@pytest.mark.parametrize(
    "content",
    [
        "2024-01-01,red,tall\n" + "".join(f"2024-01-1{n},red,6{n}\n" for n in range(9)),
        "".join(f"AB-1{n}40,{n}:30 sharp\n" for n in range(10)),
        "same,words\n" * 10,
    ],
)
def test_a_first_row_is_weighed_by_all_its_cells(write, content):
    assert len(rows_of(write(content))) == 10


def test_an_odd_row_after_an_empty_line_is_not_the_header(write):
    path = write("code,score\na,90%\n\nb,1xx%\n" + "".join(f"c{n},{n}%\n" for n in range(9)))
    assert (opened(path).names, len(rows_of(path))) == (("code", "score"), 11)


@pytest.mark.parametrize(
    ("content", "names", "topics"),
    [
        ("Account,Smith,Leeds\nPerson,Age,Pay\n" + PEOPLE, "Person Age Pay", ["header"]),
        ("Logger,Roof,7,v2,A\nid,age,pay\n,years,EUR\n" + PEOPLE, "id age pay", []),
        ("Account,Smith\nname,city\n" + "Shop A,Oslo\nShop B,Rome\n" * 6, "name city", ["header"]),
        ("Who,Age,Pay\n#who,#age,#pay\n" + PEOPLE, "Who Age Pay", []),
    ],
)
def test_which_of_two_rows_of_words_holds_the_names(write, content, names, topics):
    path = write(content)
    assert opened(path).names == tuple(names.split())
    assert (len(rows_of(path)), doubts(path)) == (12, topics)


def test_a_first_row_that_comes_again_is_a_row(write):
    rows = "the old county hospital,luverne\n" * 8 + "mercy,elba\nsaint anne,elba\n" * 4
    assert len(rows_of(write("HospitalName,City\n" + rows))) == 16
    assert len(rows_of(write(rows))) == 16


def test_a_last_row_with_only_a_name_is_a_row_where_others_are_like_it(write):
    assert len(rows_of(write("name,n\nAda,1\nBo,\nCy,3\nDi,4\n\nEd,\n"))) == 5


@pytest.mark.parametrize("levels", ["crop,,Wheat,Wheat,Barley,Barley\n", ",,Wheat,,Barley,\n"])
def test_a_pivot_tables_index_names_are_not_a_row(write, levels):
    second = ",,Area,Yield,Area,Yield\n" if "crop" in levels else ",measure,Area,Yield,Area,Yield\n"
    rows = "".join(f"North,{line}\n" for line in FARMS.splitlines())
    path = write(levels + second + "Region,Farm,,,,\n" + rows)
    assert opened(path).names == ("Region", *CROPS) and len(rows_of(path)) == 12


def test_a_section_label_below_a_header_of_two_rows_stays_a_row(write):
    path = write(",Wheat,,Barley,\nFarm,Area,Yield,Area,Yield\nNorth,,,,\n" + FARMS)
    assert opened(path).names == CROPS and len(rows_of(path)) == 13


@pytest.mark.parametrize(
    ("beside", "asked"),
    [
        (["team,mean", "a,1.5", "b,2.5"], True),
        (["check,", "this,"], False),  # remarks on the rows
        (["x,1"] * 12, False),  # a spacer within one table
    ],
)
def test_a_shorter_table_to_the_right_is_a_question(write, beside, asked):
    cells = [*beside, *[","] * 12]
    rows = "".join(f"{row},,{more}\n" for row, more in zip(PEOPLE.split(), cells, strict=False))
    assert ("side-table" in doubts(write("name,age,pay,,,\n" + rows))) is asked


def test_a_given_separator_that_splits_nothing_is_a_warning(write):
    path = write("name,age,pay\n" + PEOPLE)
    [guess] = opened(path, separator=";").guesses
    assert guess.level == "warning" and '--separator ","' in guess.advice
    assert doubts(path, separator=",") == doubts(path, separator="none") == []
    assert doubts(write("name\nAnn Lee\nBo Li\nCy Wu\n", "names.csv"), separator=",") == []
