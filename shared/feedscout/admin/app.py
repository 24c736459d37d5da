"""The Powertools app: every route behind the gate, errors as replies, and the headers that all replies carry."""

import logging
from collections.abc import Callable
from dataclasses import replace
from http import HTTPStatus
from typing import Any
from urllib.parse import unquote, urlsplit

from aws_lambda_powertools.event_handler import HttpResolver, Response
from aws_lambda_powertools.utilities.data_classes import APIGatewayProxyEventV2
from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.admin import api, openapi
from feedscout.admin.gate import StrangerError, admitted
from feedscout.admin.pages import assets, door, editor, listing, transfer, watch
from feedscout.admin.pages.rendering import error_page
from feedscout.admin.request import Event, RefusedError, Request
from feedscout.admin.routing import Call, Entry, Reply, Route, as_json
from feedscout.errors import (
    CheckError,
    DocumentError,
    InputError,
    MissingError,
    PlatformError,
    Remedy,
    TakenError,
    advising,
)
from feedscout.service.member import QuotaError, RateError
from feedscout.service.platform import Platform
from feedscout.text.address import origin_of

log = logging.getLogger(__name__)

_PARTS = (openapi, api, assets, door, listing, editor, watch, transfer)
ROUTES: list[Route] = [*(route for part in _PARTS for route in part.routes), *door.private_routes]

_STATUSES: dict[type[Exception], HTTPStatus] = {
    MissingError: HTTPStatus.NOT_FOUND,
    TakenError: HTTPStatus.CONFLICT,
    QuotaError: HTTPStatus.FORBIDDEN,
    RateError: HTTPStatus.TOO_MANY_REQUESTS,
    InputError: HTTPStatus.UNPROCESSABLE_ENTITY,
    CheckError: HTTPStatus.UNPROCESSABLE_ENTITY,
    PlatformError: HTTPStatus.SERVICE_UNAVAILABLE,
}


_ADVICE = {
    Remedy.SAVE_SECRET: "give the value itself, or save it with PUT /api/secrets/NAME",
    Remedy.SHOW_WATCH: "it has never been valid",
}


@advising(_ADVICE)
def handle(platform: Platform, event: Event, address: str = "https://") -> dict[str, Any]:
    """Answers a Function URL's event. `address` is where browsers reach the app, if not at the root of a host."""
    request = Request(event, urlsplit(address).path.rstrip("/"), address.startswith("https:"))
    # A resolver holds its request, so threads cannot share one.
    app = HttpResolver()
    app.current_event = APIGatewayProxyEventV2(event)
    replies: list[Reply] = []

    def answering(route: Route) -> Callable[..., Response[str]]:
        def answer(**parameters: str) -> Response[str]:
            call = Call(request, platform, {name: unquote(value) for name, value in parameters.items()})
            replies.append(reply := _reply(route, call))
            return _response(platform, reply)

        return answer

    for route in ROUTES:
        app.route(route.path, ["GET", "HEAD"] if route.method == "GET" else route.method)(answering(route))
    app.not_found(lambda _: answering(Route(request.method, "", _entry_of(request), _nowhere, {}))())
    answer = app.resolve(event, LambdaContext())
    return answer | {"cookies": [reply.cookie for reply in replies if reply.cookie]}


def _entry_of(request: Request) -> Entry:
    return "token" if _is_api(request) else "anyone"


def _is_api(request: Request) -> bool:
    return request.path.startswith("/api/")


def _nowhere(call: Call) -> Reply:
    raise MissingError("there is nothing at this address, for this method")


def _reply(route: Route, call: Call) -> Reply:
    try:
        call = replace(call, caller=admitted(call.platform, call.request, route.entry))
        return route.handler(call)
    except StrangerError:
        if not _is_api(call.request):
            return call.redirect("sign-in")
        advice = "send `Authorization: Bearer TOKEN`; the operator makes one with `feedscout token create`"
        return as_json({"error": advice}, HTTPStatus.UNAUTHORIZED, **{"WWW-Authenticate": "Bearer"})
    except Exception as error:
        return _failure(call, error)


def _failure(call: Call, error: Exception) -> Reply:
    known = (status for kind, status in _STATUSES.items() if isinstance(error, kind))
    status, message = error.status if isinstance(error, RefusedError) else next(known, None), str(error)
    if status is None or (isinstance(error, PlatformError) and error.__cause__):  # storage's words are not for users
        log.error("the web app failed at %s %s", call.request.method, call.request.path, exc_info=error)
        status, message = HTTPStatus.INTERNAL_SERVER_ERROR, "feedscout failed at this; its log says why"
    problems = error.problems if isinstance(error, DocumentError) else ()
    listed = [{"field": field or None, "message": text} for field, text in problems]
    detail = {"detail": listed} if listed else {}
    reply = (
        as_json({"error": message, **detail}, status) if _is_api(call.request) else error_page(call, status, message)
    )
    return replace(reply, headers={"Retry-After": str(error.seconds)}) if isinstance(error, RateError) else reply


def _response(platform: Platform, reply: Reply) -> Response[Any]:
    policy = (
        f"default-src 'none'; script-src 'self'; style-src 'self'; connect-src 'self'; frame-src 'self'; "
        f"img-src 'self' data: {origin_of(platform.backend.feed_base())}; "
        "form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
    )
    headers = {
        "Content-Security-Policy": policy,
        "X-Content-Type-Options": "nosniff",
        "Referrer-Policy": "no-referrer",
        "Cache-Control": "no-store",
    }
    body = reply.body.encode(errors="replace") if isinstance(reply.body, str) else reply.body
    return Response(reply.status, reply.media_type, body, headers | reply.headers)
