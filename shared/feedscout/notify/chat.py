"""Sends a message to a chat or phone service, through an Apprise plugin whose every request we make ourselves.

Only the classes in `chat_services` are ever made, and only after the query has been checked: some plugins open a file
that the address names. Apprise is imported on first use, as that takes a tenth of a second.
"""

import importlib
import json
import logging
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from http import HTTPStatus
from typing import Any
from urllib.parse import parse_qsl, urlencode

import requests
from requests.adapters import BaseAdapter

from feedscout.errors import InputError
from feedscout.notify.chat_services import SERVICES, WEB_ADDRESSES, Fields, Plugin, Service
from feedscout.notify.http import USER_AGENT, HttpClient, answer_of, is_success, json_in
from feedscout.notify.message import Message, SendError
from feedscout.text.address import host_of

_BY_SCHEME = {scheme: service for service in SERVICES for scheme in service.schemes}
_ADVICE = {
    r"mailtos?|ses|sendgrid|mailgun|smtp2go": "use mailto:ann@example.org for mail",
    r"https?|forms?|xmls?|apprises?|posts?|puts?|gets?": "use https:// for a webhook",
    r"msteams": "Microsoft has retired these webhooks; make a Teams workflow, and use its https:// address",
}
_REFUSALS = (HTTPStatus.BAD_REQUEST, HTTPStatus.REQUEST_ENTITY_TOO_LARGE, HTTPStatus.UNPROCESSABLE_ENTITY)
_SLACK_REFUSALS = ("msg_too_long", "no_text", "invalid_arguments")
"""Its API gives these with a 200."""
_PLACEHOLDER = "feedscout"
"""The text that a plugin is given. `Service.fields` replaces it."""

_Send = Callable[[requests.PreparedRequest], requests.Response]
_route: ContextVar[_Send | None] = ContextVar("route", default=None)
_first_use = threading.Lock()


def takes_web_address(url: str) -> bool:
    """Whether an https address is a service's own, as those of Slack and Discord are, and not for our webhook."""
    return _from_web_address(url) is not None


def checked(url: str) -> tuple[str, str]:
    """The service's name and a label for the address. Raises InputError, which never quotes the address."""
    service, plugin = _plugin_for(url)
    request = _first_request(plugin)
    if request is None or not all(isinstance(value, str) and value.isascii() for value in request.headers.values()):
        raise _invalid(service)
    return service.name, host_of(request.url or "").rpartition("@")[2] if service.has_own_host else ""


def send(client: HttpClient, url: str, message: Message) -> str:
    """Makes one try. Returns the service's answer, or raises SendError."""
    try:
        service, plugin = _plugin_for(url)
    except InputError as error:
        raise SendError(str(error)) from None
    fields, replies = service.fields(plugin, service.style.written(message)), list[requests.Response]()

    def exchange(request: requests.PreparedRequest) -> requests.Response:
        """Raises at the first failure, so that no plugin gets to wait, try again, or register an account."""
        if request.method == service.method:
            _put_fields(request, fields)
            request.prepare_url(request.url or "", service.query)
        request.headers["User-Agent"] = USER_AGENT
        replies.append(response := client.send(request))
        reply = json_in(response)
        if not is_success(response) or reply.get("ok") is False or reply.get("success") is False:
            refusals = (response.status_code,) if reply.get("error") in _SLACK_REFUSALS else _REFUSALS
            raise client.error(response, service.name, refusals=refusals)
        return response

    with _routed(exchange), service.session(plugin, message):
        is_sent = plugin.send(body=_PLACEHOLDER)
        if not replies:
            raise SendError(str(_invalid(service)))
        last = replies[-1]
    # A sign-in page in front of the server, or another site at its address, answers 200 too.
    # Some plugins take only a 200, but to send again after a 202 or a 204 would flood.
    is_taken = is_sent or (last.request.method == service.method and last.status_code != HTTPStatus.OK)
    if not is_taken or (last.content.lstrip().startswith(b"<") and service.name != "JSON"):
        raise SendError(f"{last.status_code} from {service.name}: not the answer that it gives to a message")
    return answer_of(last, service.name)


def _from_web_address(url: str) -> str | None:
    address, _, query = url.partition("?")
    for pattern, start in WEB_ADDRESSES.items():
        if match := re.fullmatch(f"https://{pattern}/?", address.replace(":443/", "/", 1), re.ASCII | re.IGNORECASE):
            if start.startswith("discord"):
                query = re.sub(r"\bwait=\w*", "", query).replace("thread_id=", "thread=")
            return match.expand(start) + query
    return None


def _plugin_for(url: str) -> tuple[Service, Plugin]:
    if re.search(r"[,;\s]\w+://", url):
        raise InputError("a channel has one address; add a channel for each")
    # Here # begins a room's name, and no fragment. Apprise cannot read an empty query.
    url = (_from_web_address(url) or url).replace("#", "%23").removesuffix("?")
    service = _service_for(url)
    _prepare_libraries()
    from apprise import AppriseAsset
    from apprise.utils.parse import parse_list

    _check_query(service, url.partition("?")[2])
    module, _, name = service.plugin.rpartition(".")
    plugin_class = getattr(importlib.import_module(f"apprise.plugins.{module}"), name)
    asset = AppriseAsset(app_id="feedscout", image_url_mask="", image_url_logo="", http_redirects=False)
    try:
        arguments = plugin_class.parse_url(url)
        plugin = plugin_class(**arguments, asset=asset)
    except Exception:  # the plugins raise all kinds, and quote the token in them
        raise _invalid(service) from None
    plugin.throttle = lambda *_, **__: None
    if service.name == "ntfy" and plugin.host == "ntfy.sh":
        plugin.secure = True
    if fault := service.fault(plugin, url) or _target_fault(service, plugin, parse_list(arguments.get("targets"))):
        raise InputError(f"{fault}; write it like {service.form}")
    if len(plugin) > 1:
        # If one send failed, the next try would repeat the others.
        raise InputError(f"a {service.name} channel has one {service.target}; add a channel for each")
    return service, plugin


def _service_for(url: str) -> Service:
    match = re.match(r"([a-z][a-z0-9]{0,15})://", url.lower())
    if match and match[1] in _BY_SCHEME:
        return _BY_SCHEME[match[1]]
    scheme, known = match[1] if match else "", ", ".join(f"{service.schemes[0]}://" for service in SERVICES)
    advice = next((advice for pattern, advice in _ADVICE.items() if re.fullmatch(pattern, scheme)), None)
    what = f"{scheme}://" if scheme and not scheme.startswith("http") else "this kind of address"
    raise InputError(f"{what} is not supported; {advice or f'use https:// for a webhook, mailto: or one of {known}'}")


def _check_query(service: Service, query: str) -> None:
    """Reads each key with Apprise's own parser, so that no spelling means one thing here and another there."""
    from apprise.utils.parse import parse_qsd

    seen = set[str]()
    for pair in filter(None, re.split("[&;]", query)):
        parsed = parse_qsd(pair)
        (key,) = parsed.pop("qsd")
        if key not in service.keys or any(parsed.values()):  # the rest are headers, fields and parameters
            is_a_word = "=" in pair and re.fullmatch(r"[+:-]?[a-z][a-z2_-]{0,19}", key)  # and so no stray token
            named = f"the key {key!r}" if is_a_word and key not in service.keys else "one of these query keys"
            allowed = f"It takes {', '.join(service.keys)}" if service.keys else "It takes none"
            raise InputError(f"{service.name} does not take {named}; remove it from the address. {allowed}")
        if key in seen:
            raise InputError(f"the key {key!r} is in the address twice; keep one")
        seen.add(key)


def _target_fault(service: Service, plugin: Plugin, named: list[str]) -> str | None:
    if len(service.targets(plugin)) < len(named):
        return f"this {service.name} address has a {service.target} that is not valid"
    return f"this {service.name} address has no {service.target}" if service.needs_target and not named else None


def _invalid(service: Service) -> InputError:
    return InputError(f"this is not a valid {service.name} address; write it like {service.form}")


def _first_request(plugin: Plugin) -> requests.PreparedRequest | None:
    """Stops a send before it connects. That shows where it would go, and faults that a plugin finds only then."""
    made = list[requests.PreparedRequest]()

    def stop(request: requests.PreparedRequest) -> requests.Response:
        made.append(request)
        raise SendError("stopped")

    with _routed(stop), suppress(SendError, ValueError):
        plugin.send(body=_PLACEHOLDER)
    return made[0] if made else None


def _put_fields(request: requests.PreparedRequest, fields: Fields) -> None:
    assert isinstance(request.body, str | bytes)
    is_json = "json" in request.headers["Content-Type"]
    own: Fields = json.loads(request.body) if is_json else dict(parse_qsl(str(request.body)))
    payload = {key: value for key, value in (own | fields).items() if value is not None}
    request.body = (json.dumps(payload, ensure_ascii=False) if is_json else urlencode(payload)).encode()
    request.prepare_content_length(request.body)


@contextmanager
def _routed(route: _Send) -> Iterator[None]:
    """Gives `route` every request that this thread makes with `requests`. The plugins take no session."""
    token = _route.set(route)
    try:
        yield
    finally:
        _route.reset(token)


class _RoutingAdapter(BaseAdapter):
    def __init__(self, route: _Send) -> None:
        self._route = route

    def send(self, request: requests.PreparedRequest, *_: Any, **__: Any) -> requests.Response:
        """Discards the plugin's timeouts, proxies and choice of certificates."""
        return self._route(request)


def _prepare_libraries() -> None:
    """Silences Apprise, which logs tokens, and makes `requests` heed `_routed`. Other requests are left as they are."""
    logging.getLogger("apprise").disabled = True
    with _first_use:
        importlib.import_module("apprise")  # its modules import each other, which two threads cannot do at once
        if requests.Session.get_adapter.__module__ == __name__:
            return
        usual_adapter, usual_prepare = requests.Session.get_adapter, requests.Session.prepare_request

        def get_adapter(self: requests.Session, url: str) -> BaseAdapter:
            return _RoutingAdapter(route) if (route := _route.get()) else usual_adapter(self, url)

        def prepare_request(self: requests.Session, request: requests.Request) -> requests.PreparedRequest:
            if _route.get():
                self.trust_env = False  # or a password from the operator's .netrc would be sent
            return usual_prepare(self, request)

        requests.Session.get_adapter = get_adapter  # type: ignore[method-assign]
        requests.Session.prepare_request = prepare_request  # type: ignore[method-assign]
