"""Tables and their passports move into place together, or not at all."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path

from tabwitness.dataset.source import TableSource
from tabwitness.errors import InputError
from tabwitness.passports.files import beside, scratch_folder
from tabwitness.passports.permissions import restrict
from tabwitness.signals import uninterrupted


@contextmanager
def staging(
    paths: Sequence[Path], inputs: Sequence[TableSource], *, passports: bool = True
) -> Iterator[list[Path]]:
    """Hidden drafts beside `paths`. They and their passports move into place if all goes well.

    Nothing moves if an input has changed, and no output is open to more people than the inputs.
    """
    try:
        with ExitStack() as stack:
            drafts = [
                stack.enter_context(scratch_folder(path.resolve().parent)) / path.name
                for path in paths
            ]
            with ExitStack() as watches:
                for source in inputs:
                    watches.enter_context(source.watching())
                yield drafts
            # The passport goes first, so that no table is ever without one.
            moves = [
                move
                for draft, path in zip(drafts, paths, strict=True)
                for move in ((beside(draft), beside(path).resolve()), (draft, path.resolve()))
                if passports or move[0] == draft
            ]
            for draft, target in moves:
                if target.exists() and target.is_dir() == draft.is_dir():
                    draft.chmod(target.stat().st_mode)
                restrict(draft, [file for source in inputs for file in source.files])
            with uninterrupted():
                for draft, target in moves:
                    if target.exists() and draft.is_dir():
                        target.replace(draft.with_name("replaced"))  # goes with the hidden folder
                    draft.replace(target)
    except OSError as error:
        raise InputError(
            f"{paths[0]} cannot be written: {error.strerror}. Choose another path."
        ) from None
