"""The one error that means "the input is at fault"."""


class InputError(ValueError):
    """Bad data or settings. The message is one line that names the cause and the way out."""
