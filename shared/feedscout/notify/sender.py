"""Sends a message by a channel's service. No answer or error that leaves here holds a secret."""

import logging
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from email.utils import parseaddr

from feedscout.model.channel import MAIL, WEBHOOK, Channel, ChannelSecret
from feedscout.model.settings import Settings
from feedscout.notify import chat
from feedscout.notify.address import masked
from feedscout.notify.http import http_client
from feedscout.notify.mail import confirmation_mail, mail_address, notification_mail
from feedscout.notify.message import Mailer, Message, SendError
from feedscout.notify.smtp import SmtpMailer
from feedscout.notify.webhook import send_webhook
from feedscout.text.strings import one_line

log = logging.getLogger(__name__)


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
        if channel.needs_confirming:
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
