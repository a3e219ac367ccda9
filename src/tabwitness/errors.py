"""The one error that a user is meant to see."""


class InputError(ValueError):
    """Bad input or usage. The message is a sentence that names the cause and the remedy."""
