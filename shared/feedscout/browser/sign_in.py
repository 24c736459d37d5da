"""Signs in through a form that scripts draw or send. It sends a name, a password and a code at most once each."""

import asyncio
import re
import time
from contextlib import suppress
from dataclasses import dataclass, field
from urllib.parse import urldefrag

from playwright.async_api import Error

from feedscout.blocked import vendors
from feedscout.browser.forms import Control, ShownForm, controls_of, forms_among, way_to_sign_in, ways_to_sign_out
from feedscout.browser.job import Failure, RenderError, SignIn, short_address
from feedscout.browser.settling import paused
from feedscout.browser.tab import Tab
from feedscout.browser.traffic import Call
from feedscout.model.credentials import NO_PASSWORD_FORM, REFUSING_STATUSES, password_would_leave, why_refused
from feedscout.text.address import WEB_SCHEMES, host_of, is_same_origin
from feedscout.text.sign_in_words import REMEMBER

FORM_SECONDS = 5
"""How long a quiet page is given to draw a form, or to take away one that was sent."""

_ACTION_MS = 5000
_LOOK_SECONDS = 0.2
_SCRIPT_TEXT = re.compile(r"(<(?:script|style)\b[^<>]*+>).*?(?:</(?:script|style)|\Z)", re.IGNORECASE | re.DOTALL)
_CAPTCHA = "the sign-in form has a captcha, which feedscout never tries to pass; use a cookies login"


async def sign_in(tab: Tab, login: SignIn) -> bool:
    """Returns whether the site confirmed it, rather than just not refusing. Raises RenderError."""
    attempt = _Attempt(tab, login)
    form = await attempt.first_form()
    while form:  # each round sends something new or raises
        await attempt.send(form)
        form = await attempt.next_form(form)
    return attempt.is_confirmed


@dataclass
class _Attempt:
    tab: Tab
    login: SignIn
    sent: set[str] = field(default_factory=set)
    _signs: set[str] = field(default_factory=set)
    """Of being signed in, as the page shows them now."""
    _false_signs: set[str] = field(default_factory=set)
    """Those that it showed beside its sign-in form."""
    _controls: list[Control] = field(default_factory=list)
    _sent_at: float = 0
    _first_url: str = ""

    @property
    def is_confirmed(self) -> bool:
        return bool(self._signs - self._false_signs)

    async def first_form(self) -> ShownForm | None:
        """None if the site still knows us."""
        tab, may_press = self.tab, True
        await paused(tab, 2 * FORM_SECONDS)
        began = time.monotonic()
        while (waited := time.monotonic() - began) < FORM_SECONDS and tab.seconds_left > 0:
            if await tab.dismiss_consent(may_accept=waited > FORM_SECONDS / 2):
                await paused(tab, FORM_SECONDS)
            forms = [form for form in await self._forms() if form.password or form.username]
            is_sure = bool(forms and (forms[0].password or forms[0].score > 0))
            if self._signs - {"hidden sign-out"} and not is_sure:
                return None
            way_in = way_to_sign_in(self._controls) if may_press else None
            if is_sure or (forms and not way_in):
                self._first_url, self._false_signs = tab.page.url, self._signs
                return forms[0]
            if way_in:
                with suppress(Error):
                    await (await way_in.element()).click(timeout=_ACTION_MS)
                await paused(tab, FORM_SECONDS)
                began, may_press = time.monotonic(), False
            await asyncio.sleep(_LOOK_SECONDS)
        if self._signs:
            return None
        if await self._has_captcha():
            raise RenderError(_CAPTCHA)
        raise RenderError(f"there is no sign-in form at {short_address(tab.page.url)}, in a browser either")

    async def send(self, form: ShownForm) -> None:
        login = self.login
        if refusal := why_refused(form.asked, self.sent, has_totp=bool(login.codes)):
            raise RenderError(Failure(message=refusal, is_refusal=True))
        if await self._has_captcha():
            raise RenderError(Failure(message=_CAPTCHA, is_refusal="password" in self.sent))
        pairs = ((form.username, login.username), (form.password, login.password))
        answers = [(control, text) for control, text in pairs if control]
        if form.code and login.codes and (form.password or self.sent):
            code = login.code_at(time.time())
            answers += zip(form.code, code if len(form.code) > 1 else [code], strict=False)
        self._require_own(form)
        await self.tab.dismiss_consent(may_accept=False)
        await self._fill_the_rest(form)
        self.tab.traffic.begin_step()
        for control, text in answers:
            element, self._sent_at = await control.element(), time.monotonic()
            await element.fill(text, timeout=_ACTION_MS)
        self.sent |= form.asked - (set() if login.codes else {"code"})
        if form.code and login.codes:  # the last digit may send the form
            await asyncio.sleep(2 * _LOOK_SECONDS)
            if self._reply or not await self._shows(form):
                return
        self._sent_at = time.monotonic()
        if form.button:
            await (await form.button.element()).click(timeout=_ACTION_MS, no_wait_after=True)
        else:
            await element.press("Enter", timeout=_ACTION_MS, no_wait_after=True)

    async def next_form(self, last: ShownForm) -> ShownForm | None:
        """The form that the site still wants filled in, if any."""
        began = None
        while True:
            try:
                await paused(self.tab, FORM_SECONDS)
                forms, view = await self._forms(), await self.tab.view()
            except RenderError as error:
                return self._after_error_page(error.failure, last)
            if (reply := self._reply) and not (reply.ended or reply.status) and self.tab.seconds_left > 0:
                continue
            self._require_an_answer()
            form, began = next((each for each in forms if self._is_wanted(each, last)), None), began or time.monotonic()
            is_new = form is not None and bool(form.asked - self.sent)
            is_over = time.monotonic() - began > FORM_SECONDS or self.tab.seconds_left <= 0
            has_password = "password" in self.sent
            if self._is_denied and not is_new:
                return form or last
            is_in = form is None and has_password and (self.is_confirmed or (view.size and not view.has_timers))
            if is_new or is_in or is_over:
                if form is None and not has_password:
                    raise RenderError(NO_PASSWORD_FORM)
                return form

    async def _forms(self) -> list[ShownForm]:
        self._controls = await controls_of(self.tab.frames, self.login.names.form)
        shown, proof = " ".join((await self.tab.view()).lines), " ".join((self.login.signed_in or "").split())
        self._signs = {"sign-out" if each.is_shown else "hidden sign-out" for each in ways_to_sign_out(self._controls)}
        self._signs |= {"proof"} if proof and proof.casefold() in shown.casefold() else set()
        return forms_among(self._controls, self.login.names)

    async def _shows(self, form: ShownForm) -> bool:
        with suppress(Error):
            return await (await form.code[0].element()).is_visible()
        return False

    def _is_wanted(self, form: ShownForm, last: ShownForm) -> bool:
        is_same = self.tab.page.url == self._first_url
        if form.password:
            return "password" not in self.sent or (not self.is_confirmed and bool(form.username or is_same))
        if form.code:  # the page that asks for one often has a sign-out link already
            if "code" in self.sent:
                return [each.words for each in form.code] == [each.words for each in last.code]
            return (form.is_code_sure and not self.is_confirmed) or (
                bool(self.login.codes) and (form.is_code_sure or not self.is_confirmed)
            )
        return is_same and not self.is_confirmed and ("password" not in self.sent or form.score > 0)

    @property
    def _reply(self) -> Call | None:
        """The request that carried the form: the first since it was sent that holds an answer, or else opens a page."""
        calls = [call for call in self.tab.traffic.calls if call.began >= self._sent_at]
        answers = [self.login.password, *self.login.codes, self.login.username]
        posted = [call for call in calls if call.request.method not in ("GET", "OPTIONS")]
        bodies = [(call, (call.request.post_data_buffer or b"").decode(errors="replace")) for call in posted]
        likely = [call for answer in answers for call, body in bodies if answer in body]
        likely += (call for call in posted if call.is_own)
        likely += (call for call in calls if call.request.is_navigation_request() and call.is_own)
        return next(iter(likely), None)

    @property
    def _is_denied(self) -> bool:
        return self._reply is not None and self._reply.status in REFUSING_STATUSES and not self.is_confirmed

    def _require_an_answer(self) -> None:
        """A form that stays because the site is down is no refusal."""
        reply = self._reply
        if reply is None or self.is_confirmed:
            return
        url, status = reply.request.url, reply.status
        if reply.is_lost or not (reply.ended or status):
            raise RenderError(Failure(message=f"{short_address(url)} did not answer the sign-in form", url=url))
        if reply.response and status and (status == 429 or status >= 500):
            wait = reply.response.headers.get("retry-after", "")
            raise RenderError(
                Failure(message="the sign-in form was not taken", url=url, status=status, retry_after=wait)
            )

    def _after_error_page(self, failure: Failure, last: ShownForm) -> ShownForm | None:
        reply = self._reply
        if failure.is_bot_check or not failure.status or failure.status == 429 or reply is None:
            raise RenderError(failure)
        is_its_reply = urldefrag(reply.request.url).url == failure.url and not 300 <= (reply.status or 0) < 400
        if is_its_reply and failure.status in REFUSING_STATUSES:
            return last
        if is_its_reply or "password" not in self.sent:
            raise RenderError(failure)
        return None  # the form was taken, and the page that it leads to is broken. The watched page will tell.

    async def _has_captcha(self) -> bool:
        """An invisible one counts too, since sending the form would be a try at it."""
        markup = [f"src={each.url}" for each in self.tab.page.frames if each.parent_frame]
        for frame in self.tab.frames:
            with suppress(Error):
                markup.append(_SCRIPT_TEXT.sub(r"\1", await frame.content()))
        markup += (f"name={name}" for each in self._controls if each.is_shown for name in each.names)
        return vendors.has_captcha(" ".join(markup).lower())

    def _require_own(self, form: ShownForm) -> None:
        actions = (each.action for each in (form.username, form.password, *form.code, form.button) if each)
        for url in (form.controls[0].frame.url, *(each for each in actions if each.startswith(WEB_SCHEMES))):
            if not any(is_same_origin(origin, url) for origin in self.login.origins):
                raise RenderError(password_would_leave(host_of(url) or "another site"))

    async def _fill_the_rest(self, form: ShownForm) -> None:
        for control in form.controls:
            given = next((self.login.fields[name] for name in control.names if name in self.login.fields), None)
            # "Remember me" means fewer sign-ins.
            if control.kind == "checkbox" and (given is not None or REMEMBER.search(control.words)):
                is_ticked = given is None or given.lower() not in ("", "0", "false", "no", "off")
                await (await control.element()).evaluate("(box, on) => box.checked === on || box.click()", is_ticked)
            elif given is not None and control.kind not in ("link", "submit", "button", "image"):
                await _put(control, given)


async def _put(control: Control, value: str) -> None:
    element = await control.element()
    if control.kind.startswith("select"):
        await element.select_option(value, force=True, timeout=_ACTION_MS)
    elif control.kind == "radio":
        await element.evaluate("(radio, value) => radio.value === value && radio.click()", value)
    elif control.is_shown and not control.is_locked:
        await element.fill(value, timeout=_ACTION_MS)
    else:
        await element.evaluate("(field, value) => void (field.value = value)", value)
