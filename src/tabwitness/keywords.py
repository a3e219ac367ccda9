"""The names of options in messages: flags on the command line, and keywords in Python."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

from tabwitness.errors import InputError
from tabwitness.options import Keyword, OptionGroup, keywords_of

# A user's text in quotes, and a command that is offered for pasting.
_VERBATIM = r'"[^"]*"|(?:\btabwitness|: declare) [a-z][a-z-]* (?:\'[^\']*\'|"[^"]*"|(?!\. ).)*'
# What follows "Repeat --flag", and what it becomes.
_AFTER_LIST = {" for": ", one for", " once": ", one"}
_FLAG = (
    r"(?P<repeat>\b[Rr]epeat )?(?<![^\s(])(?P<flag>--[a-z]+(?:-[a-z]+)*)(?![\w=-]|\.\w)"
    r'(?P<space> (?P<value>"[^"]*"|-?\w+(?:[-.,]\w+)*))?'
)
_KEEP_FLAGS = ContextVar("keep_flags", default=False)
# What pandas, scikit-learn and other tools call our options. The first that a command has is meant.
_SYNONYMS = {
    name: options.split()
    for names, options in {
        "delimiter delim": "separator",
        "skiprows skip_rows": "skip_lines",
        "sheet_name": "sheet",
        "o out output": "out html",
        "report": "html",
        "y label target outcome actual y_true": "target truth metric",
        "prediction predictions pred y_pred y_score": "score",
        "id entity groups user": "group",
        "date timestamp": "time",
        "variant treatment": "arm",
        "random_state": "seed",
        "test_size": "test",
        "k n_clusters n_splits": "clusters folds",
    }.items()
    for name in names.split()
}
# Below this likeness, difflib offers --decimal for --delimiter.
_SIMILAR = 0.7


def meant_option(wrong: str, known: Collection[str]) -> str | None:
    """The known option that a wrong name most likely stands for. Both have underscores.

    >>> [meant_option(name, ["target", "separator"]) for name in ("taget", "sep", "label", "foo")]
    ['target', 'separator', 'target', None]
    """
    wrong = wrong.lower()
    near = [name for name in _SYNONYMS.get(wrong, ()) if name in known]
    near += [name for name in known if name.startswith(wrong)]
    return next(iter(near + get_close_matches(wrong, known, 1, _SIMILAR)), None)


def require_keywords(
    function: str, declared: type[OptionGroup], names: Collection[str], kwargs: Collection[str]
) -> None:
    """Raises TypeError for a keyword that is not among `names`, and names the nearest."""
    for name in (name for name in kwargs if name not in names):
        spellings = {
            flag.removeprefix("--").replace("-", "_"): keyword.name
            for keyword in keywords_of(declared)
            for flag in keyword.flags
        } | {known: known for known in names}
        meant = meant_option(name, spellings)
        advice = f"Did you mean {spellings[meant]!r}?" if meant else "help() lists its keywords."
        raise TypeError(f"{function}() got an unexpected keyword argument {name!r}. {advice}")


@contextmanager
def keeping_flags() -> Iterator[None]:
    """Within this, messages name flags, as they do on the command line."""
    token = _KEEP_FLAGS.set(True)
    try:
        yield
    finally:
        _KEEP_FLAGS.reset(token)


@contextmanager
def naming_keywords(group: type[OptionGroup], users_texts: Sequence[str] = ()) -> Iterator[bool]:
    """An InputError from within names keywords, if the caller is in Python. Gives whether it is."""
    in_python = not _KEEP_FLAGS.get()
    try:
        yield in_python
    except InputError as error:
        if in_python:
            error.args = (with_keywords(str(error), group, users_texts),)
        raise


def with_keywords(text: str, group: type[OptionGroup], users_texts: Iterable[str] = ()) -> str:
    """Only the group's own flags change, and none inside `users_texts`.

    >>> from tabwitness.splitting.options import SplitOptions
    >>> with_keywords("Pass --time, or pass --ignore time and --test 0.2.", SplitOptions)
    'Pass time=, or pass ignore="time" and test=0.2.'
    """
    if "--" not in text:
        return text
    by_flag = _by_flag(group)

    def spelt(match: re.Match[str]) -> str:
        if match["flag"] not in by_flag:
            return match[0]
        keyword, switch = by_flag[match["flag"]]
        value = _literal(match["value"], keyword) if switch is None else None
        rest = "" if value else match["space"] or ""
        named = f"{keyword.name}={value or '' if switch is None else switch}"
        if match["repeat"]:
            give = "Give" if match["repeat"].istitle() else "give"
            return f"{give} {named} a list" + _AFTER_LIST.get(rest, rest)
        return named + rest

    kept = [re.escape(own) for own in users_texts if "--" in own]
    return re.sub("|".join([*kept, _VERBATIM, _FLAG]), spelt, text)


def _literal(word: str | None, keyword: Keyword) -> str | None:
    """The word after a flag as Python would have it, if it is the flag's value."""
    if word is None or word.startswith('"') or word.isupper():
        return word
    if re.fullmatch(r"-?\d+(\.\d+)?", word):
        return word
    is_value = word in keyword.option.values or re.search(r"[\d_-]", word)
    return f'"{word}"' if is_value else None


def _by_flag(group: type[OptionGroup]) -> dict[str, tuple[Keyword, bool | None]]:
    """Each flag's keyword and, for a switch, the value that it sets."""
    return {
        flag: (keyword, not place if keyword.flag_type is bool else None)
        for keyword in keywords_of(group)
        for spelling in keyword.flags
        for place, flag in enumerate(spelling.split("/"))
    }
