"""One category under spellings that differ only in case, spacing, punctuation or Unicode form."""

import re
from collections.abc import Iterator

import polars as pl

from tabwitness.checks.check import Changes, Check, Gate, Repairer
from tabwitness.checks.pricing import finding_of, rows_phrase
from tabwitness.checks.text_cells import is_free_text, texts_of
from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.dataset.repairs import Respell
from tabwitness.dataset.screening.suspect import Suspect
from tabwitness.dataset.screening.view import Column, View
from tabwitness.findings import Cost, Exhibit, Finding, NotApplicable
from tabwitness.levels import Level
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.hashing import fold
from tabwitness.scan.plan import Watch

_SHOWN_GROUPS = 4
# Where most cells are unique the column holds names or free text. It has variants that matter only
# if they are so many values, and split so large a share of the rows.
_MOSTLY_UNIQUE, _FEWEST_GROUPS, _SPLIT_SHARE = 0.5, 5, 0.01
_MANY_NAMES = 100
_MARKS = r"[-‐–_/.,'’\s]"
# Marks that only join words. Those in C++, A-, 1.5 and -5 are part of the meaning.
_JOINING = re.compile(
    rf"(?<=[^\W\d_]){_MARKS}+(?=[^\W\d_])|(?<=[^\W\d_])[- ](?=\d)|(?<=\d)[- ](?=[^\W\d_])"
)
# In a value with fewer letters, such as A-1 or A/B, any mark but a full stop may be the meaning.
_FEWEST_LETTERS = 4
# Among more values, or with more letters, a value begins another by chance.
_FEW_LEVELS, _LONGEST_SHORT = 12, 3
_WORD = re.compile(r"\b[^\W\d_][a-z]{4,}\b")


def _without_marks(folded: str) -> str:
    if sum(map(str.isalpha, folded)) >= _FEWEST_LETTERS:
        return _JOINING.sub("", folded)
    return folded.replace(".", "") if re.fullmatch(r"(?:[a-z]\.)+[a-z]", folded) else folded


def _abbreviations(values: set[str]) -> dict[str, str]:
    """M and F beside Male and Female. One such pair alone may be chance.

    >>> sorted(_abbreviations({"low fat", "lf", "regular", "reg"}).items())
    [('lf', 'low fat'), ('reg', 'regular')]
    """
    full = {}
    for short in (value for value in values if value.isalpha() and len(value) <= _LONGEST_SHORT):
        longer = [
            value for value in values if len(value) > len(short) + 1 or value == "no" != short
        ]
        meant = [
            value
            for value in longer
            if value.startswith(short) or short == "".join(word[0] for word in value.split())
        ]
        if len(meant) == 1:
            full[short] = meant[0]
    pairs = len(set(full.values()))
    return full if pairs > 1 and 2 * pairs > len(values) - len(full) else {}


def variant_groups(column: Column) -> list[list[str]]:
    """Each group has its commonest spelling first. The largest groups come first."""
    levels = column.levels
    if column.format.type != "string" or len(levels) < 2:
        return []
    texts = texts_of(column)
    folded = fold(texts)
    if len(levels) <= _FEW_LEVELS and (full := _abbreviations(set(folded))):
        folded = folded.replace(full)
    alike = folded.str.replace_all(_MARKS, "").is_duplicated()
    spellings = dict(zip(texts.filter(alike), folded.filter(alike), strict=True))
    groups: dict[str, list[str]] = {}
    for spelling in sorted(spellings, key=lambda level: (-levels[level], level)):
        groups.setdefault(_without_marks(spellings[spelling]), []).append(spelling)
    return [group for group in groups.values() if len(group) > 1]


def suspect_spellings(view: View) -> Iterator[Suspect]:
    codes = {(s.column, s.value) for s in view.suspects}
    for column in view.columns:
        groups = [
            group
            for group in variant_groups(column)
            if (column.index, group[0].strip()) not in codes
        ]
        if not groups:
            continue
        rare = frozenset(spelling for group in groups for spelling in group[1:])
        reasons = tuple(_describe(group, column) for group in groups[:_SHOWN_GROUPS])
        level, watch = _level(groups, column), Watch(texts=rare, exact_spelling=True)
        yield Suspect("spelling-variants", level, column.index, watch, reasons)


def _level(groups: list[list[str]], column: Column) -> Level:
    levels = column.levels
    # Among many names, a few that differ in a hyphen or a space may well be different things.
    by_marks = (
        not fold(pl.Series([text for group in groups for text in group])).is_duplicated().any()
    )
    mostly_unique = len(levels) > max(20, _MOSTLY_UNIQUE * levels.total())
    if mostly_unique or (by_marks and len(levels) > _MANY_NAMES):
        # Short ids of mixed case meet by chance, and nobody groups by sentences.
        named = [group for group in groups if _WORD.search(" ".join(group))]
        split = sum(levels[spelling] for group in named for spelling in group) / levels.total()
        matters = len(named) >= _FEWEST_GROUPS and split >= _SPLIT_SHARE
        return Level.WARNING if matters and not is_free_text(column) else Level.NOTE
    # In short codes, case can be the meaning: a and A in genetics, mW and MW, base-62 ids.
    by_case = all(len({s.strip() for s in group}) == len(group) for group in groups)
    short = all(len(text) <= 2 and text.isascii() for group in groups for text in group)
    even = all(levels[group[1]] >= 0.5 * levels[group[0]] for group in groups)
    others = levels.keys() - {text for group in groups for text in group}
    cases = {text.islower() for text in others if len(text) <= 2 and text.isalpha()}
    return Level.QUESTION if by_case and short and (even or len(cases) > 1) else Level.WARNING


def _describe(group: list[str], column: Column) -> str:
    exact = column.survey.levels is not None
    shown = [quoted(text) + (f" ({column.levels[text]:,})" if exact else "") for text in group]
    alike = len({pl.Series([text]).str.normalize("NFC")[0] for text in group}) < len(group)
    return listing(shown) + (" look alike but are different Unicode sequences." if alike else ".")


def find_spelling_variants(dataset: Dataset) -> Iterator[Finding]:
    if not any(column.type == "string" for column in dataset.columns):
        raise NotApplicable("The table has no text column.")
    for column, suspect, hits in dataset.flagged("spelling-variants"):
        groups = [g for g in variant_groups(column.screened) if g[1] in suspect.watch.texts]
        levels, distinct = column.screened.levels, column.distinct.count
        merged = distinct - len(suspect.watch.texts)
        listed = column.screened.survey.levels is not None
        parts = [(quoted(text), levels[text], text != g[0]) for g in groups[:4] for text in g[:3]]
        values = "a value" if len(groups) == 1 else f"{len(groups):,} values"
        yield finding_of(
            dataset,
            suspect,
            f"{column.name} spells {values} in several ways, such as "
            f"{listing(map(quoted, groups[0]), 2)}.",
            "Trim spaces and choose one spelling before grouping, joining or encoding.",
            f"{rows_phrase(hits.count, dataset.rows)} would be grouped wrongly: the column has "
            f"{distinct:,} distinct values instead of {'' if listed else 'at most '}{merged:,}.",
            Cost("distinct values", distinct, merged),
            exhibit=Exhibit(parts=tuple(parts)),
        )


def _unify(finding: Finding, column: DatasetColumn, dataset: Dataset) -> Changes:
    usual: dict[str, str] = {}
    for group in variant_groups(column.screened):
        # The commonest spelling, unless it has stray spaces and another has none.
        tidy = next((text for text in group if text == " ".join(text.split())), group[0])
        usual |= {spelling: tidy for spelling in group if spelling != tidy}
    yield "spellings unified", Respell(usual)


def with_one_spelling(dataset: Dataset, cells: dict[str, pl.Series]) -> dict[str, pl.Series]:
    cells = dict(cells)
    for column, suspect, _ in dataset.flagged("spelling-variants"):
        if suspect.level is Level.WARNING and column.name in cells:
            usual = {
                variant: group[0]
                for group in variant_groups(column.screened)
                for variant in group[1:]
            }
            cells[column.name] = cells[column.name].replace(usual)
    return cells


SPELLING_VARIANTS = Check(
    "spelling-variants",
    find_spelling_variants,
    "Each category has one spelling.",
    redacted="A value is spelt in several ways",
    redacted_advice="Unify the spellings.",
    gathered=(4, "{} spell a value in several ways"),
    doubt="may be another spelling",
    about_text=True,
    rule=suspect_spellings,
    repairer=Repairer(cells=_unify),
    gate=Gate.SIZE,
)
