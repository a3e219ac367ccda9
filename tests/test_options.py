"""One declaration gives an option's keyword, flag, help, lineage record and wording."""

import inspect
from collections.abc import Callable, Sequence
from typing import Annotated, Any

import polars as pl
import pytest
import typer
from typer.main import get_command

import tabwitness
from tabwitness import InputError
from tabwitness.cleaning.options import CleanOptions
from tabwitness.cli.catalog import COMMANDS, PLACES, options_of
from tabwitness.cli.commands import command_for
from tabwitness.jobs import job
from tabwitness.keywords import with_keywords
from tabwitness.lineage.steps import _REPLAYED
from tabwitness.options import Option, PathLike, keywords_of
from tabwitness.splitting.options import SplitOptions

DECLARED = [options_of(command) for command in PLACES]
AGES = pl.DataFrame({"age": range(20, 80), "kind": ["a", "b"] * 30})


class Extended(CleanOptions):
    """Clean with more options."""

    most_rows: Annotated[int, Option("The most rows.", "N")] = 7
    skip: Annotated[str | Sequence[str], Option("Skip this.", "COLUMN")] = ()
    log: Annotated[PathLike | None, Option("A file.", "PATH")] = None
    hook: Annotated[Callable[[], None] | None, Option("A function.", flags=())] = None
    engine: Annotated[Any, Option("An object.", flags=())] = None


def test_one_field_gives_the_keyword_the_flag_the_record_and_the_wording():
    @job(Extended)
    def extended(table: Any, options: Extended) -> tabwitness.Cleaning:
        """Refuses."""
        raise InputError(f"Try --most-rows {options.most_rows + 1}.")

    assert inspect.signature(extended).parameters["most_rows"].default == 7
    assert "most_rows : default 7\n    The most rows." in extended.__doc__
    with pytest.raises(InputError, match=r"^Try most_rows=4\.$"):
        extended(AGES, out="x.csv", most_rows=3)
    app = typer.Typer(add_completion=False)
    app.command()(command_for(Extended))
    flags = {flag: parameter for parameter in get_command(app).params for flag in parameter.opts}
    assert (flags["--most-rows"].help, flags["--most-rows"].default) == ("The most rows.", 7)
    assert flags["--skip"].multiple
    assert "--hook" not in flags
    options = Extended(
        out="x.csv", log="a.log", hook=print, engine="spark", skip="age", decimal=","
    )
    assert options.record() == {"most_rows": 7, "skip": "age", "decimal": ","}


def test_a_lineage_may_set_no_path_function_or_cluster():
    reaching_out = {
        "out", "html", "passport", "progress", "spark", "save", "fit_on", "fit_on_passport",
        "apply_to", "apply_to_passport", "weights", "novel", "current_passport", "endpoint",
    }  # fmt: skip
    for _, declared, _ in _REPLAYED.values():
        allowed = {keyword.name for keyword in keywords_of(declared) if keyword.recorded_type}
        assert "separator" in allowed
        assert not allowed & reaching_out


@pytest.mark.parametrize(
    ("function", "wrong", "right"),
    [
        ("audit", "taget", "target"),
        ("audit", "sep", "separator"),
        ("split", "groups", "group"),
        ("declare", "license", "licence"),
        ("embed", "color", "colour"),
        ("clean", "skiplines", "skip_lines"),
    ],
)
def test_a_mistyped_keyword_names_the_nearest(function, wrong, right):
    with pytest.raises(TypeError, match=rf"{function}\(\).*'{wrong}'. Did you mean '{right}'"):
        getattr(tabwitness, function)(AGES, **{wrong: "age"})


def test_an_argument_that_takes_no_keyword_says_so():
    with pytest.raises(TypeError, match="Give each column after the table, with no keyword"):
        tabwitness.declare(AGES, columns="age", unit="years")


def test_an_error_names_a_keyword_in_python_and_a_flag_on_the_command_line(run, tmp_path):
    AGES.write_csv(tmp_path / "ages.csv")
    assert "for --target." in run("audit", "ages.csv", "--target", "--group")[2]
    with pytest.raises(InputError, match=r'no column "--group" for target=\.'):
        tabwitness.audit("ages.csv", target="--group")


def test_a_path_that_holds_a_flag_stays_as_it_is():
    with pytest.raises(InputError, match=r"my --target file\.csv"):
        tabwitness.audit("my --target file.csv")


@pytest.mark.parametrize(
    ("text", "worded"),
    [
        ("Give --test 0.2, or --folds.", "Give test=0.2, or folds=."),
        ("Add --no-header (or --day-first).", "Add header=False (or day_first=True)."),
        ("Try --gap 7d or --ignore time.", 'Try gap="7d" or ignore="time".'),
        ("You may --ignore it.", "You may ignore= it."),
        ('Add --time "a --seed b".', 'Add time="a --seed b".'),
        ("Repeat --ignore once for each.", "Give ignore= a list, one for each."),
        ("--json has all of x--seed and --seed.csv", None),
        ("Run: tabwitness declare 'a. b.csv' --time day --group id", None),
        ("tabwitness split a --seed 1. Or --seed 2.", "tabwitness split a --seed 1. Or seed=2."),
    ],
)  # fmt: skip
def test_flags_become_keywords_but_not_in_a_users_text_or_a_command(text, worded):
    assert with_keywords(text, SplitOptions) == (worded or text)


def test_a_page_that_cannot_be_written_is_refused_before_the_work(tmp_path):
    stages = []
    with pytest.raises(InputError, match="does not exist"):
        tabwitness.audit(
            AGES, html=tmp_path / "absent" / "a.html", progress=lambda *at: stages.append(at)
        )
    assert not stages


def test_a_page_never_replaces_a_second_table(tmp_path):
    AGES.write_csv(training := tmp_path / "train.html")
    with pytest.raises(InputError, match="is an input"):
        tabwitness.impute(AGES, out=tmp_path / "a.csv", fit_on=training, html=training)
    assert pl.read_csv(training).equals(AGES)


def test_help_groups_the_commands_and_cuts_no_summary_short(run):
    shown = " ".join(run("--help")[1].split())
    assert all(f"{heading}:" in shown for heading in COMMANDS)
    assert all(f"{declared.command} {declared.__doc__}" in shown for declared in DECLARED)


def test_each_command_is_listed_under_the_name_that_its_options_give():
    assert [declared.command for declared in DECLARED] == list(PLACES)


@pytest.mark.parametrize("declared", DECLARED, ids=lambda declared: declared.command)
def test_every_command_takes_fail_on_and_documents_its_keywords(declared, run):
    assert "--fail-on LEVEL" in run(*declared.command.split(), "--help")[1]
    doc = getattr(tabwitness, declared.command.split()[0].replace("-", "_")).__doc__
    assert ">>> " in doc
    if declared.command != "demo":
        assert all(f"\n{keyword.name}" in doc for keyword in keywords_of(declared))
        assert "\nReturns\n" in doc


def test_verify_can_fail_on_what_it_could_not_check(run, tmp_path):
    AGES.write_csv(tmp_path / "ages.csv")
    run("clean", "ages.csv", "--out", "clean.csv")
    (tmp_path / "ages.csv").unlink()
    assert run("verify", "clean.csv")[0] == 0
    assert run("verify", "clean.csv", "--fail-on", "warning")[0] == 1
