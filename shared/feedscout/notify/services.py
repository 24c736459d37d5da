"""Tells which service a channel's address belongs to, and sends it a message. Nothing that leaves here is secret."""

import logging
import re
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from email.utils import parseaddr
from typing import NamedTuple
from urllib.parse import quote, unquote

from feedscout.errors import InputError
from feedscout.fetch.http_request import MASK
from feedscout.model.channel import MAIL, WEBHOOK, Channel, ChannelSecret
from feedscout.model.settings import Settings
from feedscout.notify import chat
from feedscout.notify.http import http_client
from feedscout.notify.mail import confirmation_mail, mail_address, notification_mail
from feedscout.notify.message import Mailer, Message, SendError
from feedscout.notify.smtp import SmtpMailer
from feedscout.notify.webhook import send_webhook
from feedscout.text.address import WEB_SCHEMES, host_of, normalise, without_fragment
from feedscout.text.strings import one_line

log = logging.getLogger(__name__)

MAX_URL_LENGTH = 2000
_SHORTEST_MASKED = 8
"""A shorter part of an address could be any word of an answer."""
_RANDOM_LABEL = re.compile(r"(?=[^.]*\d)[\w-]{10,}")


class Destination(NamedTuple):
    url: str
    service: str
    label: str


def destination_of(typed: str, settings: Settings) -> Destination:
    """Validates a channel's address, and connects to nothing. Raises InputError, which never quotes the address."""
    url = typed.strip()
    if not url or len(url) > MAX_URL_LENGTH or not url.isprintable() or re.search(r"\s", url):
        raise InputError(f"a channel's address is one URL of up to {MAX_URL_LENGTH:,} characters, with no spaces")
    if re.fullmatch(r"[^:/]+@[^:/]+", url):
        url = f"mailto:{url}"
    scheme = url.partition(":")[0].lower()
    if scheme == "mailto":
        address = mail_address(url)
        return Destination(f"mailto:{quote(address, safe='@+')}", MAIL, f"{address[0]}…@{address.partition('@')[2]}")
    if f"{scheme}:" in WEB_SCHEMES:
        url = _web_address(url, settings)
        if not chat.takes_web_address(url):
            return Destination(url, WEBHOOK, masked(host_of(url), ChannelSecret(url=url)))
    service, label = chat.checked(url)
    return Destination(url, service, masked(label, ChannelSecret(url=url)))


def _web_address(typed: str, settings: Settings) -> str:
    if "@" in re.split(r"[/?#]", typed.partition("//")[2])[0]:
        raise InputError("a webhook's address may not hold a user name or password; its messages are signed")
    url = without_fragment(normalise(typed))
    host = host_of(url)
    if url.startswith("http:") and not {host, f"{host}:80", re.sub(r":\d+$", "", host)} & settings.allow_hosts:
        raise InputError("a webhook needs https://, unless the operator lists its host in FEEDSCOUT_ALLOW_HOSTS")
    return url


@dataclass(frozen=True)
class Sender:
    settings: Settings
    now: Callable[[], datetime]
    platform_mailer: Mailer | None = None
    """Used where the operator has named no SMTP server."""

    def send(self, channel: Channel, secret: ChannelSecret, message: Message) -> str:
        """Makes one try. Returns the receiver's answer, or raises SendError.

        A mail address that has not agreed to notifications is sent the request to confirm instead.
        """
        try:
            return one_line(masked(self._send(channel, secret, message), secret), 300)
        except SendError as error:
            error.args = (one_line(masked(str(error), secret), 300),)
            raise error from None
        except Exception as error:
            # The same message would fail the same way for ever. The error's text stays out, as it may hold the address.
            where = "".join(traceback.format_tb(error.__traceback__))
            log.error("%s while sending to %s/%s\n%s", type(error).__name__, channel.owner, channel.name, where)
            raise SendError(
                f"feedscout could not send this message ({type(error).__name__})", is_refusal=True
            ) from None

    def _send(self, channel: Channel, secret: ChannelSecret, message: Message) -> str:
        if channel.service == MAIL:
            return self._send_mail(channel, secret, message)
        with http_client(self.settings, self.now) as client:
            if channel.service == WEBHOOK:
                return send_webhook(client, secret, message, self.now())
            return chat.send(client, secret.url, message)

    def _send_mail(self, channel: Channel, secret: ChannelSecret, message: Message) -> str:
        settings = self.settings
        mailer = SmtpMailer(settings.smtp, settings) if settings.smtp else self.platform_mailer
        if not (mailer and settings.mail_from):
            raise SendError(why_no_mail(settings, has_mailer=self.platform_mailer is not None) or "")
        if channel.inactive:
            mail = confirmation_mail(channel, secret, message, settings.mail_from, self.now())
        else:
            mail = notification_mail(channel, secret, message, settings.mail_from)
        return mailer.send(parseaddr(settings.mail_from)[1], mail_address(secret.url), mail.as_bytes())


def why_no_mail(settings: Settings, *, has_mailer: bool) -> str | None:
    """None if mail can be sent. `has_mailer`: the platform has its own, as AWS does."""
    if has_mailer:
        return None if settings.mail_from else "mail is not set up; the operator gives the stack's parameter MailFrom"
    is_set_up = settings.smtp and settings.mail_from
    return None if is_set_up else "mail is not set up; the operator sets FEEDSCOUT_SMTP_URL and FEEDSCOUT_MAIL_FROM"


def masked(text: str, secret: ChannelSecret) -> str:
    """Hides whatever a text repeats of a channel's address. Receivers quote paths and tokens in their answers."""
    url = secret.url
    scheme, _, rest = url.partition(":")
    authority, slash, path = re.sub(r"^//|[?#].*", "", rest).partition("/")
    credentials, _, host = authority.rpartition("@")
    values = [pair.partition("=")[2] for pair in re.split("[?&]", rest)[1:]]
    parts = [*re.split("[/:]", path), *credentials.split(":"), *values, secret.signing_secret]
    # A service's own scheme may have a token or a topic where a host would stand.
    is_a_host = f"{scheme.lower()}:" in WEB_SCHEMES or re.search(r"\.|:\d{1,5}$|^\[|^localhost$", host)
    parts += _RANDOM_LABEL.findall(host) if is_a_host else [host, *host.split(":")]
    hidden = {part for part in parts if len(part) >= _SHORTEST_MASKED} | {url, authority * (scheme == "mailto")}
    hidden |= {part for part in (slash + path, credentials.partition(":")[2]) if len(part) > 2}
    spellings = {spell(part) for part in hidden if part for spell in (str, unquote, quote, lambda it: quote(it, ""))}
    pattern = "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))
    return re.sub(pattern, MASK, text, flags=re.IGNORECASE)
