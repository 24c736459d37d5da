"""Where someone is in the inbox: the view, the page and the card. Forms and links carry it, to lead back there."""

from http import HTTPStatus
from urllib.parse import quote

from werkzeug import Response

from feedscout.admin.routing import Fields, Request

_VIEW = ("tagged", "watch", "show", "after")


def view_in(fields: Fields) -> dict[str, str]:
    return {name: fields[name] for name in _VIEW}


def inbox_url(request: Request, fields: Fields, **query: object) -> str:
    """The view and page that the fields name, at the card of the watch in `at`."""
    card = f"#watch-{quote(fields['at'], safe='')}" if fields["at"] else ""
    return request.url_for(**view_in(fields) | query) + card


def to_inbox(request: Request, **query: object) -> Response:
    """Leads back to where the form was sent from."""
    return Response(status=HTTPStatus.SEE_OTHER, headers={"Location": inbox_url(request, request.fields, **query)})
