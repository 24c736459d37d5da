"""The pages of a user's account as a whole: signing in and out, importing a file, and the exports."""

from datetime import timedelta
from functools import partial
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import InputError
from feedscout.service.access import SESSION_LIFE, Access, Kind
from feedscout.service.transfer import export_opml, export_yaml

routes = Routes("session")


@routes.on("GET", "/sign-in", auth="anyone")
def show_sign_in(request: Request) -> Response:
    """Shows the form, or signs in with a link's key. It takes no token, which would stay in the browser's history."""
    key = request.query["key"]
    return _open_session(request, key, "link") if key else page(request, "sign_in.html", is_refused=False)


@routes.on("POST", "/sign-in", auth="anyone")
def sign_in(request: Request) -> Response:
    return _open_session(request, request.fields["key"].strip().rpartition("=")[2], "link", "token")


@routes.on("POST", "/sign-out")
def sign_out(request: Request) -> Response:
    Access(request.platform.backend).close_session(request.session_key)
    return request.with_session(request.redirect("sign-in"), "", timedelta())


def _open_session(request: Request, key: str, *kinds: Kind) -> Response:
    session = Access(request.platform.backend).open_session(key, *kinds)
    if session is None:
        return page(request, "sign_in.html", HTTPStatus.UNAUTHORIZED, is_refused=True)
    return request.with_session(request.redirect(), session, SESSION_LIFE)


@routes.on("GET", "/transfer")
def show_transfer(request: Request) -> Response:
    return page(request, "transfer.html", report=None, error=None, is_dry=True)


@routes.on("POST", "/transfer")
def import_file(request: Request) -> Response:
    is_dry = request.fields["action"] != "import"
    name, data = request.upload("file") or ("The pasted text", request.fields["text"].encode())
    show = partial(page, request, "transfer.html", is_dry=is_dry)
    try:
        if not data.strip():
            raise InputError("choose a file, or paste some addresses")
        report = request.member.import_file(name, data, dry_run=is_dry)
    except InputError as error:
        return show(HTTPStatus.UNPROCESSABLE_ENTITY, report=None, error=str(error))
    return show(report=report, error=None)


@routes.on("GET", "/export/watches.yaml")
def download_watches(request: Request) -> Response:
    return _download(export_yaml(request.member.account), "application/yaml", "watches.yaml")


@routes.on("GET", "/export/feeds.opml")
def download_feeds(request: Request) -> Response:
    return _download(export_opml(request.member.account), "text/x-opml", "feeds.opml")


def _download(data: bytes, media_type: str, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}"'}
    return Response(data, headers=headers, content_type=f"{media_type}; charset=utf-8")
