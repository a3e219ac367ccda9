"""Two commands that update one passport at once must not lose each other's facts."""

import json
from collections.abc import Iterable
from pathlib import Path

from tabwitness.errors import InputError
from tabwitness.passports.files import load_passport, require_folder_of, save_passport
from tabwitness.passports.model import Passport
from tabwitness.signals import unwinding_on_signals

# The lock is held only to compare and write one small file, so a longer wait means a dead holder.
WAIT_SECONDS = 20.0


def replace_passport(
    old: Passport | None, new: Passport, path: Path, sources: Iterable[Path]
) -> bool:
    """Saves `new` if the file still holds `old`. If not, the caller must start from it afresh."""
    from filelock import SoftFileLock, Timeout  # slow to import, and few commands need it

    require_folder_of(path)  # the lock would make it
    target = path.resolve()
    # Unlike the system's locks, a soft lock takes its file away when it is released.
    lock = target.with_name(f".{target.name[:50]}.lock")
    try:
        with unwinding_on_signals(), SoftFileLock(lock, timeout=WAIT_SECONDS):
            now = load_passport(path) if path.exists() else None
            if _as_text(now) != _as_text(old):
                return False
            save_passport(new, path, sources)
            return True
    except Timeout:
        raise InputError(
            f"Another run is writing {path}, so nothing was recorded. Try again. If none is "
            f"running, remove {lock}."
        ) from None
    except OSError as error:
        raise InputError(
            f"{path} cannot be written: {error.strerror}. Choose another path."
        ) from None


def _as_text(passport: Passport | None) -> str | None:
    """A property added by hand may hold NaN, which as a number differs from itself."""
    return None if passport is None else json.dumps(passport.to_dict())
