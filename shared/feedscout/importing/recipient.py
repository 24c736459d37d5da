"""A recipient is a place to which another tool sent its notifications, with the address that a channel would have."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from email.utils import getaddresses
from typing import Self
from urllib.parse import quote


@dataclass(frozen=True)
class Recipient:
    kind: str
    """What the other tool calls it, safe to print: `tgram://`, `pushover`."""
    url: str = field(default="", repr=False)
    notes: tuple[str, ...] = ()
    refusal: str | None = None
    may_be_webhook: bool = False
    """It took any JSON. Otherwise a web address is some service's own, which would refuse our webhook's."""

    def noting(self, note: str) -> Self:
        return replace(self, notes=(*self.notes, note))


@dataclass(frozen=True)
class RecipientGroup:
    """Recipients that stand together in a file."""

    origin: str
    """Where they stand, safe to print: `the tag Food`."""
    recipients: tuple[Recipient, ...]
    is_for_all: bool = False
    tag: str | None = None
    """They heard the watches with this tag."""


def mail_recipients(kind: str, lists: Iterable[str]) -> list[Recipient]:
    """One for each address in lists such as `Ann <ann@example.org>, bo@example.org`."""
    parts = [part for each in lists for part in each[:10_000].replace(";", ",").split(",")]
    # Taken one by one, since getaddresses gives up on a whole list for one slip.
    words = [word for part in parts for word in ([part[part.rfind("<") :]] if "<" in part else part.split())]
    addresses = [address for word in words for _, address in getaddresses([word]) if "@" in address]
    found = [Recipient(kind, f"mailto:{quote(address, safe='@+', errors='replace')}") for address in addresses]
    return found or [Recipient(kind, refusal="it names no mail address to send to")]
