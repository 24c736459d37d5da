"""Receivers of notifications on loopback: a webhook that verifies signatures, and a mail server."""

import email
import email.policy
import json
import socket

from aiosmtpd.controller import Controller
from standardwebhooks import Webhook


class Hook:
    """A webhook on a loopback site. `answer` sets what it replies from now on."""

    def __init__(self, site, path="/hooks/marker-h00k-t0ken"):
        self.site, self.path, self.url = site, path, site.url + path
        self.taken = []
        """The requests that it answered with a success."""
        self.answer()

    def answer(self, status=200, body="", **headers):
        def reply(handler):
            if status < 300:
                self.taken.append(self.tries[-1])
            handler.reply(body, status, **headers)

        self.site.routes[self.path] = reply

    @property
    def tries(self):
        return [request for request in self.site.requests if request.path == self.path]

    @property
    def messages(self):
        return [json.loads(request.body) for request in self.taken]

    @property
    def titles(self):
        """Those of the entries, message by message."""
        return [[entry["title"] for entry in message["data"]["entries"]] for message in self.messages]

    def verified(self, signing_secret):
        """The messages as the standard's own library gives them. It refuses a time that is 5 minutes off."""
        return [Webhook(signing_secret).verify(request.body, dict(request.headers)) for request in self.taken]


class MailServer:
    """aiosmtpd. Set `reply` to refuse mails with it."""

    def __init__(self, **options):
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url, self.reply, self.envelopes = f"smtp://127.0.0.1:{self.port}", "250 queued", []
        self._controller = Controller(self, hostname="127.0.0.1", port=self.port, server_hostname="test", **options)

    def __enter__(self):
        self._controller.start()
        return self

    def __exit__(self, *_):
        self._controller.stop()

    async def handle_DATA(self, server, session, envelope):  # noqa: N802
        if self.reply.startswith("250"):
            self.envelopes.append(envelope)
        return self.reply

    @property
    def mails(self):
        return [email.message_from_bytes(each.content, policy=email.policy.default) for each in self.envelopes]


def text_of(mail, kind="plain"):
    return mail.get_body((kind,)).get_content().replace("\r\n", "\n")
