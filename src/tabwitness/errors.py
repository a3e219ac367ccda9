"""The one error that a user is meant to see."""


class InputError(ValueError):
    """Bad input or usage. The message is a sentence that names the cause and the remedy."""


class NoRows(InputError):
    """The table is empty, which among a database's tables need not stop the others."""
