"""Reads a page's forms: what a browser would send, and which field asks for what."""

import re
import warnings
from dataclasses import dataclass, field
from itertools import takewhile

from bs4 import BeautifulSoup, Tag, UnusualUsageWarning
from soupsieve import SelectorSyntaxError

from feedscout.cpu_limit import check_cpu_limit, cpu_limit
from feedscout.errors import InputError
from feedscout.model.credentials import FieldNames
from feedscout.model.urldata import URLData
from feedscout.text.address import resolve
from feedscout.text.sign_in_words import (
    FOR_SIGNING_IN,
    LIKELY_CODE,
    OTHER_PURPOSE,
    OTHER_WAY,
    REMEMBER,
    SURE_CODE,
    USER_NAME,
)
from feedscout.text.strings import decoded

MAX_PAGE_BYTES = 2_000_000
READING_SECONDS = 3.0
_MAX_FORMS = 30

_CONTROLS = ["input", "select", "textarea", "button"]

warnings.filterwarnings("ignore", category=UnusualUsageWarning)
_NOT_TYPED = {"hidden", "checkbox", "radio", "submit", "image", "button", "reset", "file"}
_SCRIPTED = re.compile(
    r"onsubmit=(?:(?!.*\b(?:if|submit)\b).*(?:return false|preventDefault))|(?:@|v-on:|x-on:)submit\.prevent"
    r"|(?:data-)?ng-submit|\(ngsubmit\)|wire:submit|phx-submit|hx-post"
)
_HIDDEN_STYLE = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|left\s*:\s*-\d{3}", re.IGNORECASE)


@dataclass(frozen=True, kw_only=True)
class PageForm:
    action: str
    is_post: bool
    encoding: str
    values: list[tuple[str, str]] = field(repr=False)
    """What it would send untouched, hidden and CSRF values included."""
    username: str | None
    password: str | None
    """None for a form that sets a new password."""
    code: str | None
    is_code_sure: bool
    score: int
    """Above 0 if its wording says "sign in", and below if it says something else."""
    has_action: bool
    stops_its_submission: bool
    """Its markup says that a script sends it instead of the browser."""


class _TimeLimitedSoup(BeautifulSoup):
    """Checks the CPU limit, since Python's parser is quadratic in unfinished tags, and BeautifulSoup in depth."""

    def handle_data(self, data: str) -> None:
        check_cpu_limit()
        super().handle_data(data)

    def pushTag(self, tag: Tag) -> None:  # noqa: N802
        check_cpu_limit()
        super().pushTag(tag)


def forms_of(page: URLData, names: FieldNames) -> list[PageForm]:
    """Reads the forms, the likeliest sign-in form first. Raises CheckError if that takes too long."""
    with cpu_limit(READING_SECONDS):
        return _forms_of(page, names)


def _forms_of(page: URLData, names: FieldNames) -> list[PageForm]:
    """Uses Python's parser, which leaves a form inside a table around its fields."""
    encoding, text = decoded(page.header("content-type"), page.body[:MAX_PAGE_BYTES], page.url)
    # It rejects a whole page for a `<![` that it does not know. To a browser, each begins a comment.
    soup = _TimeLimitedSoup(text.replace("<![", "<! ["), "html.parser")
    base = resolve(page.url, _attribute(soup.find("base"), "href")) or page.url
    chosen: list[Tag] = []
    for match in soup.select(names.form, limit=_MAX_FORMS) if names.form else ():
        chosen += [match] if match.name == "form" else match.find_all("form", limit=_MAX_FORMS)
    outside = soup.find_all(_CONTROLS, attrs={"form": True})
    forms = []
    for form in chosen or soup.find_all("form", limit=_MAX_FORMS):
        controls = [tag for tag in form.find_all(_CONTROLS) if not tag.has_attr("form")]
        controls += [tag for tag in outside if tag["form"] == form.get("id")]
        enabled = [tag for tag in controls if not tag.has_attr("disabled")]
        forms.append(_read(form, enabled, names, page, base, encoding))
    return sorted(forms, key=lambda form: (form.score < 0, not form.password, -form.score))


def checked_selector(selector: str) -> str:
    try:
        BeautifulSoup("", "html.parser").select(selector)
    except (SelectorSyntaxError, NotImplementedError):
        raise InputError("this is not a CSS selector") from None
    return selector


def _read(form: Tag, controls: list[Tag], names: FieldNames, page: URLData, base: str, encoding: str) -> PageForm:
    button = _button_among(controls)
    action = _attribute(button, "formaction") or _attribute(form, "action")
    present = {_attribute(tag, "name") for tag in controls}
    typed = [tag for tag in controls if tag.name == "input" and _is_typed_in(tag)]
    sure_code = _first(typed, SURE_CODE)
    passwords = [tag for tag in typed if _kind_of(tag) == "password" and tag is not sure_code]
    texts = [tag for tag in typed if _kind_of(tag) not in ("password", "search") and tag is not sure_code]
    score = _score(form, action, button)
    # Some sign-in forms say new-password only to keep browsers from filling them in.
    is_new = score <= 0 and any("new-password" in _attribute(tag, "autocomplete") for tag in passwords)
    password = passwords[0] if len(passwords) == 1 and not is_new and score >= 0 else None
    code = sure_code or (_first(typed, LIKELY_CODE) if len(typed) == 1 else None)
    above = [tag for tag in _before(typed, password) if any(tag is text for text in texts)] or texts
    username = (
        _first(above, USER_NAME) or _first(texts, USER_NAME) or (above[-1] if above and code is not above[-1] else None)
    )
    is_only_a_name = not passwords and len(texts) == 1

    def named(own: str | None, guess: Tag | None) -> str | None:
        return own if own and own in present else _attribute(guess, "name") or None

    return PageForm(
        action=(resolve(base, action) or "") if action else page.url,
        is_post=(_attribute(button, "formmethod") or _attribute(form, "method")).lower() == "post",
        encoding=encoding,
        values=[pair for tag in controls for pair in _sent_by(tag, button)],
        username=named(names.username, username if password or is_only_a_name else None),
        password=named(names.password, password),
        code=named(names.code, code),
        is_code_sure=sure_code is not None or names.code in present,
        score=1 if names.form and form in form.find_parents()[-1].select(names.form) else score,
        has_action=action not in ("", "#"),
        stops_its_submission=any(_SCRIPTED.match(f"{name}={_attribute(form, name)}") for name in form.attrs),
    )


def _button_among(controls: list[Tag]) -> Tag | None:
    """Chooses the button that signs in. One form may hold a whole page, with a search button or other ways in."""
    early = {id(tag) for tag in _before(controls, next((tag for tag in controls if _kind_of(tag) == "password"), None))}

    def rank(button: Tag) -> tuple[bool, ...]:
        label = _label_of(button)
        is_other = OTHER_WAY.search(label) or (OTHER_PURPOSE.search(label) and not FOR_SIGNING_IN.search(label))
        return bool(is_other), id(button) in early, not FOR_SIGNING_IN.search(label)

    return min((tag for tag in controls if _kind_of(tag) in ("submit", "image")), key=rank, default=None)


def _score(form: Tag, action: str, button: Tag | None) -> int:
    """Scores a form's wording. The button and the end of the address say most: /subscriber/login is no newsletter."""
    path = re.sub(r"(?i)sessions?/create", "session", action.partition("?")[0].rstrip("/"))
    whole = " ".join([path, _attribute(form, "id"), _attribute(form, "class"), _label_of(button)])
    scores = [
        2 * bool(FOR_SIGNING_IN.search(wording)) - 3 * bool(OTHER_PURPOSE.search(wording))
        for wording in (_label_of(button), path.rpartition("/")[2], whole)
    ]
    return next((score for score in scores if score in (2, -3)), scores[-1])


def _before(tags: list[Tag], end: Tag | None) -> list[Tag]:
    """The tags before `end`. Tags are equal if they are written alike, so `index` will not do."""
    return list(takewhile(lambda tag: tag is not end, tags))


def _first(tags: list[Tag], wording: re.Pattern[str]) -> Tag | None:
    hints = ("name", "id", "autocomplete", "type")
    return next((tag for tag in tags if wording.search(" ".join(_attribute(tag, hint) for hint in hints))), None)


def _sent_by(tag: Tag, button: Tag | None) -> list[tuple[str, str]]:
    """The pairs that a browser sends for a control."""
    name, kind, value = _attribute(tag, "name"), _kind_of(tag), str(tag.get("value", ""))
    if kind == "image":
        return [(f"{name}.{axis}".lstrip("."), "0") for axis in "xy"] if tag is button else []
    if not name or kind in ("button", "reset", "file") or (kind == "submit" and tag is not button):
        return []
    if kind in ("checkbox", "radio"):
        # "Remember me" means fewer sign-ins.
        is_ticked = tag.has_attr("checked") or (kind == "checkbox" and REMEMBER.search(name))
        return [(name, value if tag.has_attr("value") else "on")] if is_ticked else []
    if tag.name == "select":
        option = tag.find("option", selected=True) or tag.find("option")
        return [(name, str(option.get("value", option.get_text().strip())))] if option else []
    return [(name, tag.get_text() if tag.name == "textarea" else value)]


def _is_typed_in(tag: Tag) -> bool:
    """Whether a person would type in this field. A hidden one is a honeypot for robots, or a decoy for autofill."""
    is_honeypot = tag.get("tabindex") == "-1" or any(
        box.has_attr("hidden") or _HIDDEN_STYLE.search(_attribute(box, "style"))
        for box in (tag, tag.parent)
        if box and box.name != "form"
    )
    return _kind_of(tag) not in _NOT_TYPED and bool(_attribute(tag, "name")) and not is_honeypot


def _kind_of(tag: Tag) -> str:
    check_cpu_limit()
    return _attribute(tag, "type").lower() or ("submit" if tag.name == "button" else "text")


def _label_of(button: Tag | None) -> str:
    return f"{_attribute(button, 'value')} {button.get_text()}" if button else ""


def _attribute(tag: Tag | None, name: str) -> str:
    return " ".join(filter(None, tag.get_attribute_list(name))).strip() if tag else ""
