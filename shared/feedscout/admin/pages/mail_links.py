"""The pages that the links in mails lead to: confirming an address, and unsubscribing. They need no sign-in.

GET only shows a button, since mail scanners follow links. POST answers with no redirect, as RFC 8058 demands of
one-click unsubscribing. Its body is not read: the key in the query is all that counts.
"""

from functools import partial
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import MissingError
from feedscout.service.channels import MailAction, channel_of_link, follow_link

routes = Routes("mail_key")


@routes.on("GET", "/confirm")
@routes.on("POST", "/confirm")
def confirm(request: Request) -> Response:
    return _answer(request, "confirm")


@routes.on("GET", "/unsubscribe")
@routes.on("POST", "/unsubscribe")
def unsubscribe(request: Request) -> Response:
    return _answer(request, "unsubscribe")


def _answer(request: Request, action: MailAction) -> Response:
    backend, link = request.platform.backend, {name: request.query[name] for name in ("user", "channel", "key")}
    show = partial(page, request, "mail_link.html", action=action)
    try:
        channel = channel_of_link(backend, action, link["user"], link["channel"], link["key"])
    except MissingError as error:
        return show(HTTPStatus.NOT_FOUND, channel=None, error=str(error))
    if request.method == "POST":
        follow_link(backend, action, channel)
    is_done = request.method == "POST" or channel.inactive == (None if action == "confirm" else "unsubscribed")
    return show(channel=channel, is_done=is_done, here=request.url_for(action, **link))
