"""The exceptions that the package raises."""


class RaddleError(Exception):
    """An input, a query or an option is wrong. The message is raddle's own diagnostic."""


class UnsupportedError(RaddleError):
    """Launches cannot be captured with the torch and Triton that are installed."""


class RefutedError(AssertionError):
    """A replayed run breaks a property. The message shows the fault."""
