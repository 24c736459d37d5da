"""Templates into replies. Everything that a template is given is escaped, unless a filter here has cleaned it."""

from datetime import datetime
from functools import cache, partial
from http import HTTPStatus

import nh3
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from feedscout.admin.gate import csrf
from feedscout.admin.pages.assets import asset_version
from feedscout.admin.routing import Call, Reply
from feedscout.text.strings import byte_size, counted, moment, one_line, printable

_DONE = {
    "created": "Watching. Copy the feed address into your reader.",
    "saved": "Saved.",
    "paused": "Paused {}.",
    "resumed": "Resumed {}.",
    "deleted": "Deleted {}.",
    "tagged": "Changed the tags of {}.",
    "checked": "Checked {}.",
    "changed": "Checked just now, and there is something new.",
    "unchanged": "Checked just now. Nothing has changed.",
    "reused": "The page was fetched only moments ago, so that copy was used. Nothing has changed.",
    "held": "Not checked, because the site has asked for a pause. The check will be made up for.",
    "running": "The check has begun.",
    "rotated": "The feed has a new address, and the old one no longer works.",
    "pinned": "Pinned. The file is being fetched.",
    "nothing": "Tick some watches first.",
}
_UNITS = ((86400, "day"), (3600, "hour"), (60, "minute"))


def page(call: Call, template: str, status: HTTPStatus = HTTPStatus.OK, **values: object) -> Reply:
    query, backend = call.request.query, call.platform.backend
    number = int(query["n"]) if query["n"].isascii() and query["n"].isdecimal() and len(query["n"]) < 7 else 1
    text = (
        _environment()
        .get_template(template)
        .render(
            url=call.url,
            asset=lambda name: call.url("static", name, v=asset_version(name)),
            user=call.caller and call.caller.user,
            csrf=csrf(call.request),
            done=_DONE.get(query["done"], "").format("1 watch" if number == 1 else f"{number:,} watches"),
            when=partial(_when, backend.now()),
            cleaned=partial(_cleaned, f"{backend.feed_base()}/files/"),
            **values,
        )
    )
    return Reply(printable(text), "text/html; charset=utf-8", status)


def error_page(call: Call, status: HTTPStatus, message: str) -> Reply:
    return page(call, "error.html", status, heading=status.phrase, message=message)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("feedscout.admin"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters |= {"moment": moment, "bytes": byte_size, "counted": counted, "line": one_line}
    environment.filters["worded"] = str
    environment.filters["sentence"] = lambda text: text if _begins_with_a_name(text) else text[:1].upper() + text[1:]
    return environment


def _begins_with_a_name(text: str) -> bool:
    first = text.partition(" ")[0]
    return first == "feedscout" or "." in first


def _when(now: datetime, time: datetime | str) -> Markup:
    time = datetime.fromisoformat(time) if isinstance(time, str) else time
    seconds = (time - now).total_seconds()
    span = next((counted(round(abs(seconds) / size), unit) for size, unit in _UNITS if abs(seconds) >= size), None)
    words = (f"in {span}" if span else "in a moment") if seconds > 0 else (f"{span} ago" if span else "just now")
    return Markup('<time datetime="{}" title="{}">{}</time>').format(time.isoformat(), moment(time), words)


def _cleaned(own_files: str, html: str) -> Markup:
    """An entry's HTML without its styles, or any picture that another host would have to serve."""

    def kept(_: str, name: str, value: str) -> str | None:
        return value if name != "src" or value.startswith((own_files, "data:image/")) else None

    schemes = {"http", "https", "mailto"}
    return Markup(nh3.clean(html, attribute_filter=kept, url_schemes=schemes, url_relative="deny"))
