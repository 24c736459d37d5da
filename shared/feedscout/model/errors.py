"""The errors whose messages are written for users."""


class InputError(ValueError):
    """A watch, file, setting or argument is wrong. The message says what to change."""


class CheckError(Exception):
    """A check could not read the page. The message becomes the watch's `last_error`."""


class GoneError(CheckError):
    """What was asked for is not at its address, as against a fault that may pass."""


class FormatError(Exception):
    """Stored data comes from a later release than this one."""


class PlatformError(Exception):
    """The data folder or the deployment did not do its part. Nothing is wrong with the input."""
