"""The two ways by which a cell could pass a redacted result: as a column's name, or in an error."""

import re
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager

from pydantic.alias_generators import to_snake

from tabwitness.dataset.dataset import Dataset, DatasetColumn
from tabwitness.errors import InputError
from tabwitness.io.cell_kind import Look, look
from tabwitness.io.text.header import SECOND_HEADER
from tabwitness.phrasing import quoted

# In a table of nothing but text, one row may hold a rare category or two, but hardly this many.
_FEWEST_CATEGORIES = 3
# Quotations may hold quotes, so all from the first to the last is hidden.
_QUOTED = re.compile(r'".*"', re.DOTALL)
_FOLDER_VALUE = re.compile(r"(?<==)[^/]+?(?=/| is | holds | has | cannot |$)")


def require_real_header(dataset: Dataset, reading: Mapping[str, object]) -> None:
    """Names are shown, so only a row that is clearly the header may be taken for them.

    `reading` holds the options that were given for this run.
    """
    dialect = dataset.source.dialect
    given = {to_snake(name) for name in dataset.passport.reading or {}}
    given |= {name for name, value in reading.items() if value is not None}
    if given & {"header", "header_rows"} or not dialect.header:
        return
    if not dialect.has_header_line:
        return
    typed = [column for column in dataset.columns if column.type not in ("string", "any")]
    two_rows = any(line.reason == SECOND_HEADER for line in dataset.survey.aside.skipped_lines)
    two_rows |= bool(dialect.name_lines)
    two_rows |= bool(typed) and all(column.count.strays.rows[:1] == (1,) for column in typed)
    categories = sum(
        0 < len(column.screened.levels) <= dataset.rows / 10 for column in dataset.columns
    )
    if (
        two_rows
        or not (typed or categories >= _FEWEST_CATEGORIES)
        or any(guess.topic == "header" for guess in dataset.source.guesses)
        or any(map(_is_named_like_its_cells, dataset.columns))
    ):
        raise InputError(
            f"The row of {dataset.name} that was read as the header may be data or a title, and "
            "column names are not redacted. Pass --header or --no-header to settle it, and "
            "--skip-lines to skip a title."
        )


def _is_named_like_its_cells(column: DatasetColumn) -> bool:
    if column.type == "string":
        return column.name in column.screened.levels
    return look(column.name) is not Look.TEXT


@contextmanager
def without_cells(given: Collection[object]) -> Iterator[None]:
    """Errors lose what they quote, unless it is among the options that were `given`."""
    failure: Exception | None = None
    try:
        yield
    except InputError as error:
        text = _hidden(str(error), given)
        failure = InputError(
            text if text == str(error) else f"{text} Without --redact it says more."
        )
    except OSError as error:
        failure = InputError(f"A file cannot be used: {error.strerror}.")
    except Exception as error:
        failure = RuntimeError(f"{type(error).__name__}. Without --redact its message is shown.")
    if failure:
        raise failure from None


def _hidden(text: str, given: Collection[object]) -> str:
    own = "|".join(re.escape(quoted(value)) for value in given if isinstance(value, str))
    # The user's own words are kept only where they come first, as they do in every such error.
    kept = re.match(f'[^"]*({own})' if own else "", text)
    start = kept.end() if kept else 0
    return text[:start] + _FOLDER_VALUE.sub("…", _QUOTED.sub('"…"', text[start:]))
