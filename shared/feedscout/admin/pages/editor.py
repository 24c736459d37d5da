"""The page that makes or edits a watch, with its preview."""

from collections.abc import Sequence
from contextlib import suppress
from http import HTTPStatus

from werkzeug import Response

from feedscout.admin.pages.explanations import cause_and_advice, timing_of
from feedscout.admin.pages.form import (
    KEY_WIDGETS,
    OTHER_WIDGETS,
    Document,
    document_from,
    draft_of,
    notify_choices,
    rearranged,
    texts_of,
    widgets_of,
    without_empty_filters,
)
from feedscout.admin.pages.picker import POLICY, inert_page, marks_of, pickable, with_pick
from feedscout.admin.pages.render_form import (
    RENDER_WIDGETS,
    render_choice,
    render_errors,
    render_texts,
)
from feedscout.admin.pages.rendering import page
from feedscout.admin.pages.widgets import FILTER_LABELS, LOGIN_LABELS, MODULE_LABELS
from feedscout.admin.routing import Request, Routes, as_html
from feedscout.document import parse_watch
from feedscout.errors import DocumentError, InputError, MissingError
from feedscout.filters import FILTERS
from feedscout.model.credentials import references_in
from feedscout.model.watch import name_of
from feedscout.modules import MODULES
from feedscout.service.request_limits import RateError
from feedscout.service.user_previews import PreviewResult, is_rendered

_PREVIEW_GONE = "this preview is no longer kept; press Preview again"

_NOTICES = {
    "created": "Watching. Copy the feed address into your reader.",
    "saved": "Saved.",
}

routes = Routes("session", _NOTICES)


@routes.on("GET", "/new")
def show_new(request: Request) -> Response:
    return _render(request, {"url": request.query["url"], "filters": []})


@routes.on("POST", "/new")
def submit_new(request: Request) -> Response:
    return _handle_form(request, {})


@routes.on("GET", "/watches/<id>/edit")
def show_edit(request: Request) -> Response:
    draft, lost = draft_of(request.member.document(request.watch.id))
    invalid = request.member.account.status(request.watch.id)["invalid"]
    return _render(request, draft, problems=[("", invalid)] if invalid else None, lost=lost)


@routes.on("POST", "/watches/<id>/edit")
def submit_edit(request: Request) -> Response:
    return _handle_form(request, draft_of(request.member.document(request.watch.id))[0])


@routes.on("GET", "/previews/<name>")
def show_previewed_page(request: Request) -> Response:
    previews = request.member.previews
    shown = previews.page(request.parameters["name"])
    parsed = pickable(shown) if shown else None
    if not (shown and parsed):
        raise MissingError(_PREVIEW_GONE)
    html = inert_page(parsed, None if request.query["plain"] else lambda urls: previews.linked(shown, urls))
    return as_html(html, headers={"Content-Security-Policy": POLICY})


@routes.on("GET", "/previews/<name>/screenshot")
def show_previewed_screenshot(request: Request) -> Response:
    shown = request.member.previews.page(request.parameters["name"])
    if not (shown and shown.screenshot):
        raise MissingError(_PREVIEW_GONE)
    return Response(shown.screenshot, content_type="image/png")


def _handle_form(request: Request, stored: Document) -> Response:
    """Does what the pressed button asks: saves, previews, or changes the filters."""
    form, member, editing = request.fields, request.member, stored.get("id")
    document, problems = document_from(form, stored)
    action, previews, preview = form["action"], member.previews, None
    document["filters"] = rearranged(document["filters"], action, form["new_filter"])
    try:
        if action in ("keep", "ignore"):
            shown = previews.page(form["shown"])
            if not (parsed := shown and pickable(shown)):
                raise InputError(_PREVIEW_GONE)
            document["filters"] = with_pick(parsed, document["filters"], form["pick"], is_kept=action == "keep")
            # The plain page may have the picked element too, but not what scripts put into it.
            if is_rendered(form["shown"]) and render_choice(document["render"]) == "auto":
                document["render"] = "always"
        if problems:
            raise DocumentError(*problems)
        whole = without_empty_filters(document) | ({"id": editing} if editing else {})
        if action == "save":
            return _save(request, whole, editing)
        watch = member.parse(whole, editing)
        if action in ("preview", "") or (form["shown"] and previews.may_run_unasked(watch, form["shown"])):
            preview = previews.run(watch, None if action == "preview" else form["shown"], is_saved=bool(editing))
    except InputError as error:
        problems = list(error.problems) if isinstance(error, DocumentError) else [("", str(error))]
    response = _render(request, document, preview, problems)
    response.status_code = HTTPStatus.UNPROCESSABLE_ENTITY if problems else HTTPStatus.OK
    return response


def _save(request: Request, document: Document, editing: str | None) -> Response:
    member, number = request.member, None
    if editing:
        # The rules are read again under the lock, so that one which is being added is not lost.
        member.revise(editing, lambda: document | {"rules": draft_of(member.document(editing))[0].get("rules")})
    watch_id = editing or member.create(document)
    state = member.backend.store.state(member.account.ref(watch_id)).get()
    if state and not state.watch.paused and not state.has_handled(0):
        with suppress(RateError):  # its own schedule checks it
            number = member.check([watch_id])[0].running
    return request.redirect("watches", watch_id, done="saved" if editing else "created", check=number)


def _render(
    request: Request,
    document: Document,
    preview: PreviewResult | None = None,
    problems: list[tuple[str, str]] | None = None,
    lost: Sequence[str] = (),
) -> Response:
    module, login, timing = document.get("module") or "auto", document.get("login"), None
    with suppress(InputError):
        schedule = {key: document.get(key) for key in ("triggers", "timezone")}
        watch = parse_watch({"url": document.get("url") or "example.org", **schedule}, request.member.user.name)
        timing = timing_of(watch, request.member.backend.now())
    module_help = None
    with suppress(InputError):  # it may be a plugin's, or unknown
        module_help = MODULES[name_of(module)].__doc__
    parsed = pickable(preview.page) if preview and preview.page else None
    channels = [channel.name for channel in request.member.account.channels.all()]
    errors: dict[str, list[str]] = {}
    for key, message in problems or ():
        errors.setdefault(key, []).append(message)
    return page(
        request,
        "editor.html",
        editing=request.parameters.get("id"),
        document=document,
        key_widgets=KEY_WIDGETS,
        other_keys=list(OTHER_WIDGETS),
        notify_choices=notify_choices(document.get("notify"), channels),
        module=module,
        login=login,
        has_secrets=login or any(references_in([document.get("headers"), document.get("render")])),
        render=render_choice(document.get("render")),
        render_widgets=RENDER_WIDGETS,
        render_texts=render_texts(document.get("render")),
        render_errors=render_errors(errors.get("render", ())),
        is_rendered=bool(preview and is_rendered(preview.name or "")),
        modules={name: kind.__doc__ for name, kind in MODULES.items()} | {name_of(module): module_help},
        filters={name: kind.__doc__ for name, kind in FILTERS.items()},
        labels={"modules": MODULE_LABELS, "filters": FILTER_LABELS, "logins": LOGIN_LABELS},
        name_of=name_of,
        widgets_of=widgets_of,
        texts_of=texts_of,
        errors=errors,
        lost=lost,
        timing=timing,
        preview=preview,
        problem=cause_and_advice(preview.error) if preview and preview.error else None,
        shown=preview.name if preview else request.fields["shown"],
        marks=marks_of(parsed, document["filters"]) if parsed else None,
    )
