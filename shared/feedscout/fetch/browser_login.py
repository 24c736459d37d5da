"""A login's side of a render: what the browser is given, what is kept of it, and which requests may not be stored."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from feedscout.browser.job import Exchange, RenderJob, SignIn, Visit
from feedscout.fetch.http_request import HttpAuth
from feedscout.fetch.session import LoginSession
from feedscout.logins.base import DigestLogin
from feedscout.logins.form import FormLogin, Totp
from feedscout.logins.tokens import belongs_to_session, possible_tokens_of, tokens_in, tokens_of
from feedscout.model.credentials import ScriptValue
from feedscout.model.headers import is_header_value, is_secret
from feedscout.model.render import DataRequest
from feedscout.text.address import origin_of

_CODE_SECONDS = 180
"""For how long one-time codes are worked out ahead. A render may wait for its turn, or for a cold start."""


def with_login(job: RenderJob, session: LoginSession[HttpAuth]) -> RenderJob:
    auth, login, origin = session.auth, session.auth.login, origin_of(job.url)
    return replace(
        job,
        secrets=auth.typed,
        storage=tuple(each for each in session.script_values if each.origin == origin and each.place != "header"),
        digest=(login.username, login.password) if isinstance(login, DigestLogin) else (),
        hidden=tuple(sorted(auth.secrets)) if job.options.screenshot else (),
        has_session=True,
    )


def signing_in(job: RenderJob, auth: HttpAuth, now: datetime) -> RenderJob:
    """The job for a sign-in page. It has no storage, whose dead tokens could keep the app from showing its form."""
    login = auth.login
    assert isinstance(login, FormLogin), "no other kind signs in"
    sign_in = SignIn(
        origins=(auth.origin, *map(origin_of, login.addresses)),
        username=login.username,
        password=login.password,
        names=login.names,
        fields=login.fields,
        signed_in=login.signed_in,
    )
    if login.totp:
        totp = Totp.read(login.totp)
        times = (now + timedelta(seconds=ahead) for ahead in range(0, _CODE_SECONDS + totp.period, totp.period))
        since = time.time() - now.timestamp() % totp.period
        sign_in = replace(sign_in, codes=tuple(map(totp.at, times)), codes_since=since, code_seconds=totp.period)
    return replace(job, sign_in=sign_in, storage=(), secrets={})


def keep_visit(session: LoginSession[HttpAuth], job: RenderJob, visit: Visit) -> None:
    """Takes over the cookies and tokens that the browser ended with."""
    auth, origin = session.auth, origin_of(visit.url)
    auth.take_from_browser(visit.cookies, job.cookies)
    if visit.storage is not None and auth.covers(visit.url):
        own = [each for each in visit.storage if belongs_to_session(each)]
        auth.hide(token for each in own for token in tokens_of(each))
        others = [each for each in session.script_values if each.origin != origin or each.place == "header"]
        session.keep([*others, *own])


def hide_tokens_sent(auth: HttpAuth, exchanges: Iterable[Exchange]) -> None:
    auth.hide(token for each in _secret_headers(exchanges) for token in tokens_of(each))


def headers_for_poll(session: LoginSession[HttpAuth], url: str) -> dict[str, str]:
    kept = (each for each in session.script_values if each.place == "header")
    return {each.name: each.value for each in kept if each.origin == origin_of(url)}


class PollSecrets:
    """The secrets of a rendered page's requests, while those are tried as polls.

    A poll stands in the table. So the session takes the secret headers that the scripts sent, and a request that holds
    a secret anywhere else is no use.
    """

    def __init__(self, session: LoginSession[HttpAuth], exchanges: Sequence[Exchange]) -> None:
        earlier, sent = session.script_values, _secret_headers(exchanges)
        renewed = {(each.origin, each.place) for each in sent}
        session.keep([*(each for each in earlier if (each.origin, each.place) not in renewed), *sent])
        self._session = session
        self._polled = {each.origin for each in earlier if each.place == "header"}
        self._tokens = {token for each in (*earlier, *sent) for token in possible_tokens_of(each)}
        self._tokens.update(*(tokens_in(each.reply or "") for each in exchanges))  # some are held in memory alone

    def are_in(self, request: DataRequest) -> bool:
        text = "\n".join([request.url, request.body or "", *request.headers.values(), *request.volatile])
        return bool(tokens_in(text)) or self._session.auth.is_given_away_by(text, self._tokens)

    def keep_for(self, requests: Iterable[DataRequest]) -> None:
        """Drops the headers that neither these polls need, nor those of the login's other watches."""
        needed, session = self._polled | {origin_of(each.url) for each in requests}, self._session
        session.keep(each for each in session.script_values if each.place != "header" or each.origin in needed)


def _secret_headers(exchanges: Iterable[Exchange]) -> list[ScriptValue]:
    latest = {
        (origin_of(each.url), name.lower()): value
        for each in exchanges
        for name, value in each.headers.items()
        if is_secret(name) and name.lower() != "cookie" and is_header_value(value)
    }
    return [ScriptValue(origin, "header", name, value) for (origin, name), value in latest.items()]
