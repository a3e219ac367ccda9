"""`replay`: rebuild a derived table from the raw bytes, by the steps in its passport."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from tabwitness.dataset.locating import reopened
from tabwitness.dataset.saving.destinations import (
    require_destination,
    require_own_page,
)
from tabwitness.dataset.saving.tables import save_copy
from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.io.remote import Remote
from tabwitness.jobs import job
from tabwitness.lineage.fixes import fixes_since
from tabwitness.lineage.options import ReplayOptions
from tabwitness.lineage.report import describe_replay
from tabwitness.lineage.result import Rebuilt, Replay
from tabwitness.lineage.steps import (
    command_of,
    ending_of,
    explain_difference,
    run_step,
    stage_input,
)
from tabwitness.options import PathLike
from tabwitness.passports.addresses import is_address, without_password
from tabwitness.passports.files import beside, is_at_hand, scratch_folder, sha256_of
from tabwitness.passports.lineage import TIE, maker_of
from tabwitness.passports.model import Origin, Snapshot, Step
from tabwitness.phrasing import printable


@job(ReplayOptions)
def replay(table: PathLike, options: ReplayOptions) -> Replay:
    """Run the steps in a table's lineage again, and compare the content.

    The work is done in a temporary folder, and only the original inputs need exist. If it matches,
    `out` receives the rebuilt table. That may be the table's own name, if the table is lost.

    >>> import polars as pl, tabwitness, tempfile
    >>> folder = tempfile.TemporaryDirectory()
    >>> path = f"{folder.name}/ages.csv"
    >>> pl.DataFrame({"age": [*range(20, 70), -999, -999, -999]}).write_csv(path)
    >>> cleaned = tabwitness.clean(path, out=f"{folder.name}/clean.csv")
    >>> replay(f"{folder.name}/clean.csv").ok
    True
    >>> folder.cleanup()
    """
    source = TableSource.of(table, options.passport)
    steps, file, home = source.passport.table.lineage, source.file, source.passport_path
    if file and not source.stored and not is_at_hand(file):
        raise InputError(f"{file} does not exist, and neither does its passport. Check the path.")
    if not steps:
        raise InputError(
            "This table has no lineage to replay. Only tables that tabwitness wrote have one."
        )
    if file is None or home is None:
        raise InputError(
            "This table is in memory, and replay only rebuilds files. Use verify to check the "
            "order of its steps."
        )
    # A model made tied predictions, so they count as an original input.
    tie, steps = steps[-1], [step for step in steps if step.command != TIE]
    by_model = tie.command == TIE and not (steps and steps[-1].output.hash == tie.output.hash)
    if by_model and (options.out or not steps):
        raise InputError(
            f"Your own model made {file.name}, so it cannot be rebuilt. Replay the table that it "
            "was made from, or check it with: tabwitness verify"
        )
    if any(step.output.path is None or step.command == "save" for step in steps):
        raise InputError(
            "At least one step of this table ran in memory, so it cannot be replayed. To make a "
            "table that can be, start from a file and give each step an --out."
        )
    target = _destination(options.out, source, steps[-1])
    require_own_page(options.html, [target, beside(target)] if target else [], source)
    with scratch_folder() as scratch:
        built, results = _rebuild(steps, home.parent, scratch, options)
        target = target if results[-1].same else None
        if target:
            save_copy(built, source, target)
        rewritten = f"sha256:{sha256_of(built)}" != steps[-1].output.hash
    differing = next(
        (step for step, rebuilt in zip(steps, results, strict=True) if not rebuilt.same), None
    )
    explanation = explain_difference(differing) if differing else _about_the_file(file, tie)
    if rewritten and not differing and fixes_since(steps[-1]):
        explanation += (
            f" The values are the same, but tabwitness {steps[-1].version} may have stored some in "
            "another type or spelling, which later versions keep as the input has it."
        )
    name = source.name
    if by_model:
        name = str(steps[-1].output.path)
        explanation += (
            f" Your own model made {file.name} from {name}, and that step cannot be run again."
        )
    return Replay(name, tuple(results), explanation.strip(), target, describe=describe_replay)


def _rebuild(
    steps: list[Step], folder: Path, scratch: Path, options: ReplayOptions
) -> tuple[Path, list[Rebuilt]]:
    """The last table, and how each came out. The lineage's paths start from `folder`."""
    commands = [command_of(step, folder) for step in steps]  # refusals come before any long work
    built: list[Path] = []
    results = []
    named = options.source if isinstance(options.source, list | tuple) else [options.source]
    for at, (step, command) in enumerate(zip(steps, commands, strict=True)):
        inputs = [
            stage_input(
                wanted, _locate(wanted, steps[:at], built, folder, named), scratch / f"{at}-{place}"
            )
            for place, wanted in enumerate(step.inputs)
        ]
        path, made = run_step(command, step, inputs, scratch / str(at), options.progress)
        built.append(path)
        # A later version may read the same bytes as other values.
        same_bytes = made.hash == step.output.hash
        same = same_bytes or (made.rows, made.content) == (step.output.rows, step.output.content)
        results.append(Rebuilt(step.command, step.output.path, made.rows, same))
    return built[-1], results


def _destination(out: PathLike | None, source: TableSource, last: Step) -> Path | None:
    if out is None:
        return None
    path, ending = Path(out).expanduser(), ending_of(last.output.path)
    if not path.name.lower().endswith(ending):
        raise InputError(
            f"The table was written as {ending}, so --out must have the same extension."
        )
    lost = source.file and not source.file.exists() and path.resolve() == source.file.resolve()
    return path if lost else require_destination(path, [source])


def _locate(
    wanted: Snapshot, earlier: list[Step], built: list[Path], folder: Path, named: Sequence[Any]
) -> Path | Remote:
    """`named` are the servers that the user allows."""
    if maker := maker_of(wanted, earlier):
        return built[earlier.index(maker)]
    if origin := wanted.origin:
        if wanted.path and not (folder / wanted.path).exists():
            raise InputError(
                f"The lineage starts from {folder / wanted.path}, which does not exist. Restore it."
            )
        remote = reopened(origin, folder / wanted.path if wanted.path else _server(origin, named))
        if f"sha256:{remote.sha256()}" != wanted.hash:
            raise InputError(
                f"{remote.name} has changed since the table was made from it: it has different "
                "rows, or returns them in a different order. Make the table again."
            )
        return remote
    if wanted.path is None:
        raise InputError(
            "A step started from a table in memory or a pipe, which cannot be found again. Save it "
            "as a file first."
        )
    path = folder / wanted.path
    if not is_at_hand(path):
        raise InputError(f"The lineage starts from {path}, which does not exist. Restore it.")
    if f"sha256:{sha256_of(path)}" != wanted.hash:
        raise InputError(
            f"{path} has changed since the table was made from it. Restore the original."
        )
    return path


def _server(origin: Origin, named: Sequence[Any]) -> Any:
    """Of those that the user named, the one with that address, or else the first."""
    if not named:
        where = origin.address and printable(origin.address)
        raise InputError(
            f"The lineage starts from {where or 'a connection'}, and replay never contacts a "
            "server automatically. If you trust this passport, pass the server's URL as --source."
        )
    alike = (url for url in named if is_address(url) and without_password(url) == origin.address)
    return next(alike, named[0])


def _about_the_file(file: Path, last: Step) -> str:
    changed = is_at_hand(file) and f"sha256:{sha256_of(file)}" != last.output.hash
    return f"{file.name} itself has been changed since it was written." if changed else ""
