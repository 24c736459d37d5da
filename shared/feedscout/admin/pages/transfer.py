"""Importing a file, and downloading the watches or their feeds."""

from http import HTTPStatus

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Call, Reply, Routes
from feedscout.errors import InputError
from feedscout.service.transfer import export_opml, export_yaml

routes = Routes("session")


@routes.on("GET", "/transfer")
def show_transfer(call: Call) -> Reply:
    return page(call, "transfer.html", report=None, error=None, is_dry=True)


@routes.on("POST", "/transfer")
def import_file(call: Call) -> Reply:
    request = call.request
    name, data = request.upload("file") or ("The pasted text", request.form["text"].encode())
    is_dry = request.form["action"] != "import"
    try:
        if not data.strip():
            raise InputError("choose a file, or paste some addresses")
        report = call.member.import_file(name, data, dry_run=is_dry)
    except InputError as error:
        return page(
            call, "transfer.html", HTTPStatus.UNPROCESSABLE_ENTITY, report=None, error=str(error), is_dry=is_dry
        )
    return page(call, "transfer.html", report=report, error=None, is_dry=is_dry)


@routes.on("GET", "/export/watches.yaml")
def download_watches(call: Call) -> Reply:
    return _download(export_yaml(call.member.account), "application/yaml", "watches.yaml")


@routes.on("GET", "/export/feeds.opml")
def download_feeds(call: Call) -> Reply:
    return _download(export_opml(call.member.account), "text/x-opml", "feeds.opml")


def _download(data: bytes, media_type: str, name: str) -> Reply:
    return Reply(
        data, f"{media_type}; charset=utf-8", headers={"Content-Disposition": f'attachment; filename="{name}"'}
    )
