"""Sends a message to a chat or phone service."""

from feedscout.errors import InputError
from feedscout.notify.http import HttpClient
from feedscout.notify.message import Message, SendError


def takes_web_address(url: str) -> bool:
    """Whether an https address is a service's own, as those of Slack and Discord are, and not for our webhook."""
    return False


def checked(url: str) -> tuple[str, str]:
    """The service's name and a label for the address. Raises InputError, which never quotes the address."""
    raise InputError("this kind of address is not supported")


def send(client: HttpClient, url: str, message: Message) -> str:
    """Makes one try. Returns the service's answer, or raises SendError."""
    raise SendError("this kind of address is not supported")
