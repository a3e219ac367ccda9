"""Walking the chain of steps from a derived table back to the raw bytes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, takewhile
from pathlib import Path

from tabwitness.errors import InputError
from tabwitness.passports.files import is_at_hand, sha256_of
from tabwitness.passports.model import Origin, Resource, Snapshot, Step

# The step that ties predictions to their rows. The user's model made them, so it cannot be rerun.
TIE = "evaluate"
# The parts that a command may not learn from, and what to do instead.
_BARRED = (("test", "validation"), "Pass the training set as --fit-on.")
# A calibrator needs rows that the model has not seen, which is what the validation part is for.
_BARRED_FOR = {"calibrate": (("test",), "Fit on the validation set, and pass --apply-to.")}
# Gives the hash and version of a table in a local database or lake, which a higher layer reads.
Rehash = Callable[[Origin, Path], tuple[str, str | None]]


@dataclass(frozen=True)
class Comparison:
    subject: str
    same: bool
    detail: str
    checked: bool = True  # if not, `same` says only that no difference is known


def part_of(passport: Resource) -> str | None:
    """Which part of a split the lineage shows these rows to be, even if columns were added."""
    steps = passport.lineage or []
    for step in ancestry(steps[-1].output, steps) if steps else []:
        if step.command == "split":
            parts = ("train", "validation", "test")
            return next((part for part in parts if part in (step.part or "")), None)
    return None


def maker_of(table: Snapshot, steps: Sequence[Step]) -> Step | None:
    """The step that wrote these bytes. Of several, the one that wrote them at this path."""
    makers = [step for step in steps if table.hash and step.output.hash == table.hash]
    return min(reversed(makers), key=lambda step: step.output.path != table.path, default=None)


def ancestry(table: Snapshot, steps: Sequence[Step]) -> list[Step]:
    """The steps that this table's rows came through, latest first."""
    line = []
    while step := maker_of(table, steps):
        line.append(step)
        steps = steps[: steps.index(step)]
        table = step.inputs[0] if step.inputs else Snapshot()
    return line


def check_lineage(table: Resource, folder: Path, rehash: Rehash) -> list[Comparison]:
    """`folder` holds the passport. A file that is not at hand is reported, and does not fail."""
    steps = table.lineage or []
    if not steps:
        return []
    links = list(_breaks(table, steps))
    sources = {
        (snapshot.path, snapshot.hash): snapshot for step in steps for snapshot in step.inputs
    }
    links += dict.fromkeys(_file(table, folder, rehash) for table in sources.values())
    leaks = list(leaking_steps(steps))
    return [
        *links,
        Comparison(
            "order of steps",
            not leaks,
            " ".join(leaks)
            or " → ".join(name for name, _ in groupby(step.command for step in steps)),
        ),
    ]


def _breaks(table: Resource, steps: Sequence[Step]) -> Iterator[Comparison]:
    if steps[-1].output.path and steps[-1].output.hash != table.digest:
        yield Comparison(
            "chain", False, f"The table was changed after {steps[-1].command} wrote it."
        )
    read = {snapshot.hash for step in steps for snapshot in step.inputs}
    for step in steps[:-1]:
        if step.output.hash not in read:
            yield Comparison(
                "chain",
                False,
                f"{step.output.path} was changed between {step.command} and the next step.",
            )


def _file(snapshot: Snapshot, folder: Path, rehash: Rehash) -> Comparison:
    if (origin := snapshot.origin) and (place := snapshot.path or origin.address):
        subject = f"{place}#{origin.table}" if origin.table else place
        if origin.version:
            subject += f" at version {origin.version}"
        if snapshot.path is None:
            return Comparison(
                subject, True, "not checked: remote sources are not contacted automatically", False
            )
        if not (folder / place).exists():
            return Comparison(subject, True, "not checked: the source was not found", False)
        try:
            digest, version = rehash(origin, folder / place)
        except InputError as error:
            return Comparison(subject, False, str(error))
        if version != origin.version:
            return Comparison(subject, False, f"it has changed, and is now at version {version}")
        same = snapshot.hash == f"sha256:{digest}"
        detail = "its rows are unchanged" if same else "its rows have changed"
        return Comparison(subject, same, detail)
    if snapshot.origin:
        return Comparison("a connection", True, "not checked: it had no address", False)
    if snapshot.path is None:
        return Comparison("a table in memory", True, "not checked: it had no file", False)
    if not is_at_hand(folder / snapshot.path):
        return Comparison(snapshot.path, True, "not checked: the file was not found", False)
    same = snapshot.hash == f"sha256:{sha256_of(folder / snapshot.path)}"
    return Comparison(
        snapshot.path, same, "its bytes are unchanged" if same else "its bytes have changed"
    )


def _part_behind_calibrator(step: Step) -> object:
    match step.options:
        case {"calibrator": {"fitted_on": {"part": part}}}:
            return part
    return None


def leaking_steps(steps: Sequence[Step]) -> Iterator[str]:
    for at, step in enumerate(steps):
        barred, remedy = _BARRED_FOR.get(step.command, _BARRED)
        if _part_behind_calibrator(step) in barred:
            yield f"The saved calibrator was fitted on the test set. {remedy}"
        if step.fitted_on is None or not 0 <= step.fitted_on < len(step.inputs):
            continue
        learnt = step.inputs[step.fitted_on]
        history = ancestry(learnt, steps[:at])
        for earlier in history:
            if earlier.command == "split" and (earlier.part or "").startswith(barred):
                yield f"{step.command} was fitted on the {earlier.part} set. {remedy}"
        # The rows that it learnt from, under every name that they have had since any split.
        whole = takewhile(lambda step: step.command != "split", history)
        origins = {learnt.hash, *(step.inputs[0].hash for step in whole if step.inputs)} - {None}
        own = step.fitted_on == 0
        for split in (step for step in steps if step.command == "split" and step.inputs):
            line = ancestry(split.inputs[0], steps)
            names = {split.inputs[0].hash, *(step.inputs[0].hash for step in line if step.inputs)}
            if (own and step in line) or (not own and origins & names):
                yield (
                    f"{step.command} was fitted before the split, so it learnt from test rows "
                    "too. Split the table first."
                )
                break
