"""The errors whose messages are written for users."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime


class InputError(ValueError):
    """A watch, file, setting or argument is wrong. The message says what to change."""


class DocumentError(InputError):
    """A watch document is wrong."""

    def __init__(self, *problems: tuple[str, str]) -> None:
        """Each problem is a key of the document, and a message."""
        super().__init__("; ".join(message for _, message in problems))
        self.problems = problems


class MissingError(InputError):
    """The user has nothing of that name."""


class TakenError(InputError):
    """The name is in use."""


class CheckError(Exception):
    """A check could not read the page. The message becomes the watch's `last_error`."""


class GoneError(CheckError):
    """What was asked for is not at its address, as against a fault that may pass."""


class LoginError(CheckError):
    """The site does not let us in."""

    def __init__(self, reason: str, held_until: datetime | None = None) -> None:
        super().__init__(f"login failed: {reason}")
        self.held_until = held_until


class FormatError(Exception):
    """Stored data comes from a later release than this one."""


class PlatformError(Exception):
    """The data folder or the deployment did not do its part. Nothing is wrong with the input."""


@contextmanager
def platform_faults() -> Iterator[None]:
    """For storage calls in the midst of a fetch or a review, where any other error is put down to the site."""
    try:
        yield
    except (CheckError, PlatformError):
        raise
    except Exception as error:
        raise PlatformError(f"{type(error).__name__}: {error}") from error
