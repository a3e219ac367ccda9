"""Libraries that only some sources need, and that an extra installs."""

from importlib import import_module
from types import ModuleType

from tabwitness.errors import InputError


def import_extra(module: str, extra: str, purpose: str) -> ModuleType:
    """The module, or an error with the command that installs it.

    `purpose` opens the sentence, as in "Reading PostgreSQL".
    """
    try:
        return import_module(module)
    except ImportError as error:
        raise InputError(
            f"{purpose} needs the {extra} extra, since {error.name or module} cannot be imported. "
            f'In the tabwitness folder, run: pip install ".[{extra}]"'
        ) from None
