"""The page for a request that failed, with the places where the user may want to go from there."""

from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.rendering import page
from feedscout.admin.routing import Request

_HEADINGS = {
    HTTPStatus.NOT_FOUND: "Nothing is here",
    HTTPStatus.TOO_MANY_REQUESTS: "Wait a little",
    HTTPStatus.PRECONDITION_FAILED: "This has changed meanwhile",
}
_SECTIONS = {
    "watches": "All watches",
    "channels": "Channels",
    "transfer": "Import and export",
    "secrets": "Secrets",
    "account": "Account",
}


def show(request: Request, status: HTTPStatus, message: str) -> Response:
    heading = _HEADINGS.get(status, "That did not work")
    return page(request, "error_page.html", status, heading=heading, message=message, ways=_ways_on(request, status))


def _ways_on(request: Request, status: HTTPStatus) -> dict[str, str]:
    """Addresses and their words, the likeliest first."""
    ways, section = {}, request.path.split("/")[1]
    may_pass = status == HTTPStatus.TOO_MANY_REQUESTS or status >= HTTPStatus.INTERNAL_SERVER_ERROR
    if may_pass and request.method == "GET":
        ways[""] = "Try again"
    if not request.caller:
        return ways | {request.url_for(): "Open feedscout"}
    watch_id = request.parameters.get("id") if section == "watches" else None
    if watch_id and status != HTTPStatus.NOT_FOUND and request.path != f"/watches/{watch_id}":
        ways[request.url_for("watches", watch_id)] = "Back to the watch"
    section = section if section in _SECTIONS else "watches"
    return ways | {request.url_for(section): _SECTIONS[section], request.url_for(): "Inbox"}
