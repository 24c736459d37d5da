"""The pages that list, add, edit, test and remove channels. An address or secret that was typed is never sent back."""

from collections.abc import Mapping
from http import HTTPStatus
from typing import Any

from werkzeug import Response

from feedscout.admin.pages.channel_outcome import keep_outcome, take_outcome
from feedscout.admin.pages.rendering import page
from feedscout.admin.pages.widgets import Widget
from feedscout.admin.routing import Request, Routes
from feedscout.errors import DocumentError, InputError, MissingError
from feedscout.model.channel import DEFAULT_PER_HOUR, MAX_CHANNELS, WEBHOOK
from feedscout.service.channels import holds_address
from feedscout.service.summaries import summaries_of

_SETTINGS = (
    Widget("tags", "commas", "Tags", "It hears only the watches with one of these. All, if empty"),
    Widget("digest", "text", "Digest", "One message with all that changed: every 6h, or cron as in 0 8 * * *"),
    Widget("quiet", "text", "Quiet hours", "Such as 22:00-07:00. What changes then is sent afterwards"),
    Widget("timezone", "text", "Time zone", "Of the digest and the quiet hours", "UTC"),
    Widget("max_per_hour", "text", "Most messages an hour", "The rest come as one summary", str(DEFAULT_PER_HOUR)),
)
_CHANNEL = "/channels/<name>"

_NOTICES = {
    "channel-removed": "The channel is removed.",
}

routes = Routes("session", _NOTICES)


@routes.on("GET", "/channels")
def show_channels(request: Request) -> Response:
    statuses = request.member.account.channels.show_all()
    outcome, signing_secret = take_outcome(request)
    return page(
        request,
        "channels.html",
        channels=statuses,
        is_full=len(statuses) >= MAX_CHANNELS,
        outcome=outcome,
        signing_secret=signing_secret,
        **_form_values(request, {}),
    )


@routes.on("POST", "/channels")
def add_channel(request: Request) -> Response:
    typed = {key: request.fields[key] for key in ("name", *(widget.key for widget in _SETTINGS))}
    try:
        channel, confirmation = request.member.add_channel(typed | {"url": request.fields["url"]})
    except InputError as error:
        return _form_page(request, typed, error=error)
    keep_outcome(request, "added", channel, confirmation, shows_secret=channel.service == WEBHOOK)
    return request.redirect("channels")


@routes.on("GET", f"{_CHANNEL}/edit")
def show_edit(request: Request) -> Response:
    status = request.member.account.channels.show(request.parameters["name"])
    return _form_page(request, _texts_of(status), status)


@routes.on("POST", f"{_CHANNEL}/edit")
def submit_edit(request: Request) -> Response:
    channels, form = request.member.account.channels, request.fields
    status = channels.show(request.parameters["name"])
    stored = _texts_of(status)
    # An untouched setting is left out, since its text may not say all: a tag can hold a comma.
    changed = {key: form[key] for key, text in stored.items() if key in form and form[key] != text}
    secrets = {key: form[key] for key in ("url", "signing_secret")}
    try:
        has_new_secret = request.member.edit_channel(status["name"], changed | secrets)
    except MissingError:
        raise
    except InputError as error:
        return _form_page(request, stored | changed, status, error)
    keep_outcome(request, "saved", channels.get(status["name"]), shows_secret=has_new_secret)
    return request.redirect("channels")


@routes.on("POST", f"{_CHANNEL}/test")
def test_channel(request: Request) -> Response:
    channel = request.member.account.channels.get(request.parameters["name"])
    keep_outcome(request, "tested", channel, request.member.test_channel(channel.name))
    return request.redirect("channels")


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
def remove_channel(request: Request) -> Response:
    request.member.account.channels.remove(request.parameters["name"])
    return request.redirect("channels", done="channel-removed")


def _texts_of(status: Mapping[str, Any]) -> dict[str, str]:
    return {widget.key: widget.text(status[widget.key]) for widget in _SETTINGS}


def _form_page(
    request: Request,
    texts: Mapping[str, str],
    editing: Mapping[str, Any] | None = None,
    error: InputError | None = None,
) -> Response:
    """The form on a page of its own, where an error is in sight on a phone too."""
    errors = [text for _, text in error.problems] if isinstance(error, DocumentError) else [str(error)] if error else []
    return page(
        request,
        "channel_edit.html",
        HTTPStatus.UNPROCESSABLE_ENTITY if error else HTTPStatus.OK,
        errors=errors,
        has_lost_secret=bool(error and (request.fields["url"] or request.fields["signing_secret"])),
        **_form_values(request, {key: text for key, text in texts.items() if not holds_address(text)}, editing),
    )


def _form_values(
    request: Request, texts: Mapping[str, str], editing: Mapping[str, Any] | None = None
) -> dict[str, Any]:
    has_mail = not request.member.account.channels.why_no_mail
    return {"settings": _SETTINGS, "texts": texts, "editing": editing, "has_mail": has_mail}
