"""The page that imports a file of watches, and the exports."""

from functools import partial
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request, Routes
from feedscout.errors import InputError
from feedscout.service.transfer import export_opml, export_yaml

routes = Routes("session")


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
