"""`demo`: a made-up table with planted faults, and its audit."""

from importlib import import_module
from pathlib import Path

from tabwitness.auditing.api import audit
from tabwitness.auditing.options import DEMO_FOLDER, EXAMPLES, DemoOptions
from tabwitness.auditing.result import Audit
from tabwitness.errors import InputError
from tabwitness.keywords import naming_keywords
from tabwitness.options import PathLike
from tabwitness.passports.files import write_text
from tabwitness.phrasing import listing, quoted
from tabwitness.scan.running import Progress


def demo(
    out: PathLike = DEMO_FOLDER,
    *,
    example: str = EXAMPLES[0],
    html: PathLike | bool = True,
    progress: Progress | None = None,
) -> Audit:
    """Write an example table into a folder, and audit it.

    Parameters
    ----------
    out
        The folder for the table and its report.
    example
        Which example to write. Some have further tables, which are written beside the first.
    html
        Where to write the report. True puts it beside the table, and False writes none.
    progress
        Called with the name of each stage and the fraction of it that is done.

    Returns
    -------
    Audit
        The audit of the example's first table.

    Examples
    --------
    >>> import tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     demo(folder, html=False).fails("error")
    True
    """
    if example not in EXAMPLES:
        raise InputError(
            f"There is no example {quoted(example)}. The examples are {listing(EXAMPLES, 99)}."
        )
    module, folder = import_module(f"tabwitness.auditing.examples.{example}"), Path(out)
    texts = {folder / f"{stem}.csv": table.write_csv() for stem, table in module.tables().items()}
    with naming_keywords(DemoOptions, [str(out)]):
        for path, text in texts.items():
            _require_room(folder, path, text)
    for path, text in texts.items():
        write_text(path, text)
    report = folder / f"{example}.audit.html" if html is True else html or None
    return audit(folder / f"{example}.csv", target=module.TARGET, html=report, progress=progress)


def _require_room(folder: Path, path: Path, text: str) -> None:
    try:
        folder.mkdir(parents=True, exist_ok=True)
        if path.exists() and path.read_text(encoding="utf-8", errors="replace") != text:
            raise InputError(
                f"{path} exists and is not the demo's table. Pass another folder with --out."
            )
    except OSError as error:
        raise InputError(
            f"{folder} cannot be used: {error.strerror}. Pass another folder with --out."
        ) from None
