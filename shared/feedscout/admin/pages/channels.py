"""The pages that list, add, edit, test and remove channels. An address or secret that was typed is never sent back."""

import secrets
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import wraps
from typing import Any, Literal

from werkzeug import Response

from feedscout.admin.pages.outcomes import keep, kept, take
from feedscout.admin.pages.rendering import page
from feedscout.admin.pages.widgets import Widget, split_tags
from feedscout.admin.routing import Handler, Request, Routes
from feedscout.errors import DocumentError, InputError, MissingError, TakenError
from feedscout.model.channel import DEFAULT_PER_HOUR, MAX_CHANNELS, WEBHOOK
from feedscout.service.channels import holds_address
from feedscout.service.member import SendResult
from feedscout.service.summaries import summaries_of
from feedscout.text.strings import printable

_SETTINGS = (
    Widget("tags", "commas", "Tags", "It hears only the watches with one of these. All, if empty"),
    Widget("digest", "text", "Digest", "One message with all that changed: every 6h, or cron as in 0 8 * * *"),
    Widget("quiet", "text", "Quiet hours", "Such as 22:00-07:00. What changes then is sent afterwards"),
    Widget("timezone", "text", "Time zone", "Of the digest and the quiet hours", "UTC"),
    Widget("max_per_hour", "text", "Most messages an hour", "The rest come as one summary", str(DEFAULT_PER_HOUR)),
)
_LABELS = {"name": "Name", "url": "Address", "signing_secret": "Signing secret"} | {
    widget.key: widget.label for widget in _SETTINGS
}
_LONGEST_TEXT = 2000
_CHANNEL = "/channels/<name>"

_NOTICES = {
    "channel-removed": "The channel is removed.",
    "channel-gone": "That channel had been removed already.",
}

routes = Routes("session", _NOTICES)


@dataclass(frozen=True, kw_only=True)
class ChannelOutcome:
    """What a form did to a channel. It is shown once."""

    action: Literal["added", "saved", "tested"]
    name: str
    result: SendResult | None = None
    refusal: str = ""
    """Why no test was sent."""
    secret_of: str | None = None
    """The uid of the channel whose signing secret is new. The secret itself stays in the vault."""


@dataclass(frozen=True, kw_only=True)
class RefusedChannel:
    """A form that was refused, without its address and secret."""

    id: str
    texts: dict[str, str]
    errors: tuple[str, ...]
    has_lost_secret: bool


def _unless_gone(handler: Handler) -> Handler:
    """For a form of a channel that another tab, or the same form sent twice, may have removed."""

    @wraps(handler)
    def handle(request: Request) -> Response:
        try:
            return handler(request)
        except MissingError:
            return request.redirect("channels", done="channel-gone")

    return handle


@routes.on("GET", "/channels")
def show_channels(request: Request) -> Response:
    statuses, outcome = request.member.account.channels.show_all(), take(request, ChannelOutcome)
    secret = request.member.backend.secret_store.channel(outcome.secret_of) if outcome and outcome.secret_of else None
    return page(
        request,
        "channels.html",
        channels=statuses,
        is_full=len(statuses) >= MAX_CHANNELS,
        outcome=outcome,
        signing_secret=secret.signing_secret if secret else None,
        **_form_values(request, {}),
    )


@routes.on("GET", "/channels/new")
def show_new(request: Request) -> Response:
    return _form_page(request, {})


@routes.on("POST", "/channels")
def add_channel(request: Request) -> Response:
    typed = {key: request.fields[key] for key in ("name", *(widget.key for widget in _SETTINGS))}
    try:
        channel, confirmation = request.member.add_channel(_settings_in(typed) | {"url": request.fields["url"]})
    except InputError as error:
        unseen = kept(request, ChannelOutcome) if isinstance(error, TakenError) else None
        if unseen and (unseen.action, unseen.name) == ("added", typed["name"].strip()):  # the same form came twice
            return request.redirect("channels")
        return request.redirect("channels", "new", refused=_keep_refused(request, typed, error))
    secret_of = channel.uid if channel.service == WEBHOOK else None
    return _reported(
        request, ChannelOutcome(action="added", name=channel.name, result=confirmation, secret_of=secret_of)
    )


@routes.on("GET", f"{_CHANNEL}/edit")
def show_edit(request: Request) -> Response:
    status = request.member.account.channels.show(request.parameters["name"])
    return _form_page(request, _texts_of(status), status)


@routes.on("POST", f"{_CHANNEL}/edit")
@_unless_gone
def submit_edit(request: Request) -> Response:
    channels, form = request.member.account.channels, request.fields
    status = channels.show(request.parameters["name"])
    name, stored = status["name"], _texts_of(status)
    changed = {key: form[key] for key, text in stored.items() if key in form and form[key] != text}
    hidden = {key: form[key] for key in ("url", "signing_secret")}
    try:
        has_new_secret = request.member.edit_channel(name, _settings_in(changed) | hidden)
    except MissingError:
        raise
    except InputError as error:
        return request.redirect("channels", name, "edit", refused=_keep_refused(request, changed, error))
    secret_of = channels.get(name).uid if has_new_secret else None
    return _reported(request, ChannelOutcome(action="saved", name=name, secret_of=secret_of))


@routes.on("POST", f"{_CHANNEL}/test")
@_unless_gone
def test_channel(request: Request) -> Response:
    tested = ChannelOutcome(action="tested", name=request.member.account.channels.get(request.parameters["name"]).name)
    try:
        return _reported(request, replace(tested, result=request.member.test_channel(tested.name)))
    except MissingError:
        raise
    except InputError as error:
        return _reported(request, replace(tested, refusal=str(error)))


@routes.on("GET", f"{_CHANNEL}/remove")
def ask_to_remove(request: Request) -> Response:
    member = request.member
    channel = member.account.channels.get(request.parameters["name"])
    watches = [
        each
        for each in summaries_of(member.backend, member.user.name)
        if each.state and channel.is_named_by(each.state.watch)
    ]
    return page(request, "channel_remove.html", channel=member.account.channels.show(channel.name), watches=watches)


@routes.on("POST", f"{_CHANNEL}/remove")
@_unless_gone
def remove_channel(request: Request) -> Response:
    request.member.account.channels.remove(request.parameters["name"])
    return request.redirect("channels", done="channel-removed")


def _reported(request: Request, outcome: ChannelOutcome) -> Response:
    """A signing secret that has not been shown yet is still shown, though the form came twice."""
    if not outcome.secret_of and (unseen := kept(request, ChannelOutcome)) and unseen.name == outcome.name:
        outcome = replace(outcome, secret_of=unseen.secret_of)
    keep(request, outcome)
    return request.redirect("channels")


def _keep_refused(request: Request, texts: Mapping[str, str], error: InputError) -> str:
    """Returns the id under which the form's page finds it."""
    problems = error.problems if isinstance(error, DocumentError) else [("", str(error))]
    refused = RefusedChannel(
        id=secrets.token_hex(4),
        texts={key: printable(text[:_LONGEST_TEXT]) for key, text in texts.items() if not holds_address(text)},
        errors=tuple(_in_the_forms_words(text[:_LONGEST_TEXT]) for _, text in problems[: len(_LABELS)]),
        has_lost_secret=bool(request.fields["url"] or request.fields["signing_secret"]),
    )
    keep(request, refused)
    return refused.id


def _in_the_forms_words(message: str) -> str:
    key, _, rest = message.partition(":")
    return f"{_LABELS[key]}:{rest}" if key in _LABELS else message


def _settings_in(texts: Mapping[str, str]) -> dict[str, object]:
    return {key: split_tags(text) if key == "tags" else text for key, text in texts.items()}


def _texts_of(status: Mapping[str, Any]) -> dict[str, str]:
    return {widget.key: widget.text(status[widget.key]) for widget in _SETTINGS}


def _form_page(request: Request, texts: Mapping[str, str], editing: Mapping[str, Any] | None = None) -> Response:
    """The form on a page of its own, where an error is in sight on a phone too."""
    last = kept(request, RefusedChannel) if request.query["refused"] else None
    refused = last if last and last.id == request.query["refused"] else None
    return page(
        request,
        "channel_edit.html",
        errors=refused.errors if refused else (),
        has_lost_secret=bool(refused and refused.has_lost_secret),
        **_form_values(request, {**texts, **(refused.texts if refused else {})}, editing),
    )


def _form_values(
    request: Request, texts: Mapping[str, str], editing: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    has_mail = not request.member.account.channels.why_no_mail
    return {"settings": _SETTINGS, "texts": texts, "editing": editing, "has_mail": has_mail}
