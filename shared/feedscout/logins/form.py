"""Signs in through a site's own form, with a one-time code if it asks for one."""

import hmac
import re
from base64 import b32decode
from collections.abc import Callable
from dataclasses import dataclass, field
from datetime import datetime
from html import unescape
from typing import TYPE_CHECKING, Self
from urllib.parse import parse_qsl, urlencode, urlsplit

from feedscout.errors import CheckError, InputError
from feedscout.logins.base import Browse, LoginModule, LoginRefusedError, ScriptedFormError, UnhandledFormError, Way
from feedscout.logins.detect import LoginStatus, has_script_tag, is_shell, login_status_of, offers_sign_out
from feedscout.model.credentials import NO_PASSWORD_FORM, WRONG_PASSWORD, FieldNames, password_would_leave, why_refused
from feedscout.model.source import Source
from feedscout.model.urldata import URLData
from feedscout.text.address import WEB_SCHEMES, fragment_of, host_of, is_same_origin, origin_of, without_fragment
from feedscout.text.sign_in_words import RETURN_PARAMETERS, is_sign_in_url, route_of
from feedscout.text.strings import decoded

if TYPE_CHECKING:
    from feedscout.logins.html_forms import PageForm

_SENT_BY_SCRIPT = "the sign-in form is sent by a script"
_ADVICE = "totp: give the key that the site shows beside its QR code, or the otpauth:// address; not a six-digit code"


@dataclass(frozen=True)
class Totp:
    """A generator of one-time codes, by RFC 6238."""

    key: bytes = field(repr=False)
    digits: int
    period: int
    algorithm: str

    @classmethod
    def read(cls, text: str) -> Self:
        is_address = text.strip().lower().startswith("otpauth://")
        try:
            given = {name.lower(): value for name, value in parse_qsl(urlsplit(text).query)} if is_address else {}
            letters = re.sub(r"[\s=-]", "", given.get("secret", "") if is_address else text)
            key = b32decode(letters + "=" * (-len(letters) % 8), casefold=True)
            totp = cls(key, int(given.get("digits", 6)), int(given.get("period", 30)), given.get("algorithm", "sha1"))
        except ValueError:
            raise InputError(_ADVICE) from None
        is_usual = 6 <= totp.digits <= 10 and totp.period > 0 and totp.algorithm.lower() in ("sha1", "sha256", "sha512")
        if len(key) < 10 or not is_usual:
            raise InputError(_ADVICE)
        return totp

    def at(self, time: datetime) -> str:
        step = int(time.timestamp()) // self.period
        mac = hmac.digest(self.key, step.to_bytes(8), self.algorithm.lower())
        start = mac[-1] & 15
        return str(int.from_bytes(mac[start : start + 4]) & 0x7FFFFFFF).zfill(self.digits)[-self.digits :]


@dataclass(frozen=True, kw_only=True, repr=False)
class FormLogin(LoginModule):
    """A sign-in form. It and its fields are found unaided."""

    name = "form"
    secrets = ("password", "totp")
    refusal = WRONG_PASSWORD
    has_password = keeps_cookies = signs_in = True

    url: str | None = None
    """The sign-in page. Needed only if the watched page does not lead there, or it is on another origin."""
    username: str
    password: str
    totp: str | None = None
    selector: str | None = None
    username_field: str | None = None
    password_field: str | None = None
    totp_field: str | None = None
    fields: dict[str, str] = field(default_factory=dict)
    signed_in: str | None = None

    def __post_init__(self) -> None:
        if self.totp:
            Totp.read(self.totp)

    @property
    def addresses(self) -> tuple[str, ...]:
        return (self.url,) if self.url else ()

    @property
    def finds_its_form(self) -> bool:
        return not self.url

    @property
    def has_proof(self) -> bool:
        return bool(self.signed_in)

    def leads_to_sign_in(self, url: str) -> bool:
        """Also true of the form's own address. Its parameters count (?page=login), but not `next` and the like."""
        if not self.url:
            return is_sign_in_url(url)
        own, other = urlsplit(self.url), urlsplit(url)
        needed = {pair for pair in parse_qsl(own.query) if not pair[0].lower().startswith(RETURN_PARAMETERS)}
        is_same_path = (own.netloc, own.path.rstrip("/")) == (other.netloc, other.path.partition(";")[0].rstrip("/"))
        is_same_path = is_same_path and route_of(self.url) in ("", route_of(url))
        return (is_same_path and needed <= set(parse_qsl(other.query))) or is_sign_in_url(url)

    def status(self, page: URLData, *, is_watched: bool) -> LoginStatus:
        if self.signed_in and self._shows_proof(page):
            return LoginStatus.IN
        return LoginStatus.OUT if self.signed_in and is_watched else login_status_of(page, self.leads_to_sign_in)

    def sign_in(self, browse: Browse, wanted: str, now: Callable[[], datetime], way: Way = Way.EITHER) -> bool:
        from feedscout.logins.form_search import opened, sign_in_page_for  # its parsers are slow to import

        address = self.url or wanted
        try:
            if self.url:
                page = opened(browse, without_fragment(self.url), self.names)
            else:
                page, address = sign_in_page_for(browse, wanted, self.names)
            return self._sign_in_at(page, address, browse, origin_of(wanted), now, way)
        except ScriptedFormError as need:
            need.fragment = fragment_of(address)
            raise

    def _sign_in_at(
        self, first: URLData, address: str, browse: Browse, origin: str, now: Callable[[], datetime], way: Way
    ) -> bool:
        """`first` is the page that the sign-in `address` led to."""
        page = first
        form = next((form for form in self._forms(page) if form.password or (form.username and form.score >= 0)), None)
        has_left = not self.leads_to_sign_in(page.url) and is_same_origin(origin, page.url)
        has_left = has_left and bool(self.url) and page.url != without_fragment(address)
        if has_script_tag(page) and (way is Way.BROWSER or (form is None and not has_left and is_shell(page))):
            raise ScriptedFormError("the sign-in page needs JavaScript", page)
        if not (form and form.password) and (offers_sign_out(page) or (has_left and not form)):
            return offers_sign_out(page)  # the site still knows us
        if form is None:
            raise _for_a_browser(f"there is no sign-in form at {address}", first, page)
        sent: set[str] = set()
        while form:  # each round sends something new or raises
            answers = self._answers(form, sent, now())
            if "password" not in sent and _is_sent_by_script(form, page, way):
                raise ScriptedFormError(_SENT_BY_SCRIPT, first, is_posted=form.is_post)
            try:
                page, last = browse(self._request(form, answers, page.url, origin)), form
            except UnhandledFormError as error:
                raise (error if "password" in sent else _for_a_browser(str(error), first, page)) from None
            sent.update(role for role in ("username", "password", "code") if getattr(form, role) in answers)
            form = self._next_form(page, last, sent)
        if "password" not in sent and not (self.signed_in and self._shows_proof(page)):
            raise _for_a_browser(NO_PASSWORD_FORM, first, page)
        return offers_sign_out(page) or (bool(self.signed_in) and self._shows_proof(page))

    @property
    def names(self) -> FieldNames:
        return FieldNames(
            form=self.selector, username=self.username_field, password=self.password_field, code=self.totp_field
        )

    def _forms(self, page: URLData) -> list["PageForm"]:
        from feedscout.logins.html_forms import forms_of  # BeautifulSoup is slow to import

        return forms_of(page, self.names)

    def _next_form(self, page: URLData, last: "PageForm", sent: set[str]) -> "PageForm | None":
        """The form that the site still wants filled in, if any."""
        if self.signed_in and self._shows_proof(page) and not self.totp:
            return None
        is_in = offers_sign_out(page)
        for form in self._forms(page):
            is_same = urlsplit(form.action).path == urlsplit(last.action).path
            if form.password and ("password" not in sent or (not is_in and (is_same or form.username))):
                return form
            # The page that asks for a code often has a sign-out link already.
            if form.code and (is_same or "code" not in sent) and (self.totp or (form.is_code_sure and not is_in)):
                return form
            if form.username and is_same and "password" not in sent:
                return form
        return None

    def _answers(self, form: "PageForm", sent: set[str], now: datetime) -> dict[str, str]:
        asked = [role for role in ("username", "password", "code") if getattr(form, role)]
        if refusal := why_refused(asked, sent, has_totp=bool(self.totp)):
            raise LoginRefusedError(refusal)
        if form.code and self.totp and not form.password and sent:
            return {form.code: Totp.read(self.totp).at(now)}
        code = Totp.read(self.totp).at(now) if self.totp and form.password else None
        answers = ((form.username, self.username), (form.password, self.password), (form.code, code))
        return {name: value for name, value in answers if name and value} | self.fields

    def _request(self, form: "PageForm", answers: dict[str, str], page_url: str, origin: str) -> Source:
        action = without_fragment(form.action)
        if not action.startswith(WEB_SCHEMES):
            raise CheckError(_SENT_BY_SCRIPT)
        if not any(is_same_origin(given, action) for given in (origin, *self.addresses)):
            raise CheckError(password_would_leave(host_of(action)))
        pairs = [*((name, value) for name, value in form.values if name not in answers), *answers.items()]
        data = urlencode(pairs, encoding=form.encoding, errors="xmlcharrefreplace")
        headers = {"Referer": page_url}  # Django and others refuse a form without these
        if form.is_post:
            return Source(url=action, method="POST", headers=headers | {"Origin": origin_of(page_url)}, body=data)
        return Source(url=f"{action.partition('?')[0]}?{data}", headers=headers)

    def _shows_proof(self, page: URLData) -> bool:
        _, text = decoded(page.header("content-type"), page.body, page.url)
        return _folded(self.signed_in or "") in _folded(unescape(text))


def _is_sent_by_script(form: "PageForm", page: URLData, way: Way) -> bool:
    """With no method and no address, a form would put the password in the address bar, which no site means to."""
    if not form.action.startswith(WEB_SCHEMES):
        return True
    is_likely = not form.has_action and has_script_tag(page) and (form.stops_its_submission or not form.is_post)
    return is_likely and way is not Way.PLAIN


def _for_a_browser(message: str, first: URLData, latest: URLData) -> CheckError:
    """The error for a sign-in that cannot go on, which a browser may do better from the `first` page."""
    return ScriptedFormError(message, first) if has_script_tag(latest) else CheckError(message)


def _folded(text: str) -> str:
    return " ".join(text.split()).casefold()
