"""The one error that a user is meant to see."""


class InputError(ValueError):
    """Raised for bad input or usage. The message gives the cause and says what to do."""


class NoRows(InputError):
    """The table is empty, which among a database's tables need not stop the others."""
