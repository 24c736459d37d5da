"""Defines the errors whose messages are written for users, and the remedies that front ends put into words.

The core names no command, route or button. An error names a `Remedy`, and the front end that is running has given
its words for each with `advising`. They are part of `str(error)`, so they survive wherever the message is quoted:
in another error, in pydantic's report, or in the notes of an import.
"""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import datetime
from enum import Enum, auto


class Remedy(Enum):
    """What the user can do about an error, where the way to do it depends on the front end."""

    ADD_CHANNEL = auto()
    ADD_USER = auto()
    CHANGE_QUOTA = auto()
    CHECK_WATCH = auto()
    CHOOSE_ID = auto()
    EDIT_CHANNEL = auto()
    LIST_CHANGES = auto()
    LIST_RULES = auto()
    LIST_SECRETS = auto()
    LIST_TOKENS = auto()
    QUOTE_YAML = auto()
    REFER_TO_SECRET = auto()
    SAVE_SECRET = auto()
    SHOW_WATCH = auto()


_advice: ContextVar[Mapping[Remedy, str]] = ContextVar("advice")


@contextmanager
def advising(advice: Mapping[Remedy, str]) -> Iterator[None]:
    """Within this, an error's message ends with the advice for its remedy. `{}` there stands for its subject."""
    token = _advice.set(advice)
    try:
        yield
    finally:
        _advice.reset(token)


def advised(message: str, remedy: Remedy | None, subject: str = "") -> str:
    """The message with the running front end's advice, if it has any for this remedy."""
    advice = _advice.get({}).get(remedy) if remedy else None
    return f"{message}; {advice.format(subject)}" if advice else message


class _AdvisedError(Exception):
    def __init__(self, message: str, remedy: Remedy | None = None, subject: str = "") -> None:
        super().__init__(advised(message, remedy, subject))
        self.remedy = remedy


class InputError(_AdvisedError, ValueError):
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


class StaleError(InputError):
    """The watch has been changed since the version that an edit was made from."""


class CheckError(Exception):
    """A check could not read the page. The message becomes the watch's `last_error`."""


class GoneError(CheckError):
    """What was asked for is not at its address, as against a fault that may pass."""


NOTHING_FOUND = "nothing found: "


class NothingFoundError(CheckError):
    """The page lacks what the watch looks for in it. A page's scripts may yet draw that."""

    def __init__(self, cause: str) -> None:
        super().__init__(NOTHING_FOUND + cause)


class NoBrowserError(CheckError):
    """The page was to be rendered, and this installation cannot. The message says what would mend that."""


class OutOfTimeError(CheckError):
    """The check has no time left for a further page, which was therefore not asked for."""


class LoginError(CheckError):
    """The site does not let us in."""

    def __init__(self, reason: str, held_until: datetime | None = None) -> None:
        super().__init__(f"login failed: {reason}")
        self.held_until = held_until


class FormatError(Exception):
    """Stored data comes from a later release than this one."""


class PlatformError(_AdvisedError):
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
