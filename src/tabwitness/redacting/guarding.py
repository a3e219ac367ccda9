"""The two ways by which a cell could pass a redacted result: as a column's name, or in an error."""

import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager

from tabwitness.auditing.evidence import ColumnEvidence, Evidence
from tabwitness.errors import InputError

# A quotation, or the value in a key=value folder.
_SHOWN = re.compile(r'"(.*?)"(?=[\s,.;:?)]|$)|(?<==)([^/=]*)(?=/)')


def require_real_header(evidence: Evidence, is_given: bool) -> None:
    """Names are shown, so a first row of data must not be taken for them."""
    dialect, told = evidence.source.dialect, evidence.passport.reading or {}
    if is_given or "header" in told or not dialect.header or dialect.format not in ("csv", "xlsx"):
        return
    if any(map(_is_named_like_its_cells, evidence.columns)):
        raise InputError(
            f"The first row of {evidence.name} was read as names, but may be data, and names are "
            "not redacted. Say which with --header or --no-header."
        )


def _is_named_like_its_cells(column: ColumnEvidence) -> bool:
    if column.type == "string":
        return column.name in column.screened.levels
    return column.screened.is_numeric and bool(re.fullmatch(r"[-+]?[\d.,]+", column.name))


@contextmanager
def without_cells(given: Collection[object]) -> Iterator[None]:
    """Errors lose what they quote, unless it is among the options that were `given`."""

    def hide(match: re.Match[str]) -> str:
        return match[0] if match[1] and match[1] in given else "…" if match[1] is None else '"…"'

    failure: Exception | None = None
    try:
        yield
    except InputError as error:
        text = _SHOWN.sub(hide, str(error))
        failure = InputError(text + " Without --redact it says more." * (text != str(error)))
    except OSError as error:
        failure = InputError(f"A file cannot be used: {error.strerror}.")
    except Exception as error:
        failure = RuntimeError(f"{type(error).__name__}. Without --redact its message is shown.")
    if failure:
        raise failure from None
