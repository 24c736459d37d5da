"""Leaving a host alone after it has answered 429."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from feedscout.errors import CheckError, platform_faults
from feedscout.fetch.fetcher import StatusError
from feedscout.model.source import RateLimit
from feedscout.pipeline.backend import Backend
from feedscout.text.address import host_of
from feedscout.text.strings import moment

WAITERS_GO_FIRST = timedelta(minutes=3)
"""How long failing sources stand back after a hold that kept others waiting. A schedule fires within a minute."""
DEFAULT_RATE_LIMIT = timedelta(minutes=5)
"""How long a 429 with no Retry-After holds its host."""


class RateLimitedError(CheckError):
    """No request was made."""


@contextmanager
def respecting_rate_limits(backend: Backend, url: str) -> Iterator[None]:
    """Around a request that is no source's own: a further page or a picture."""
    with platform_faults():
        hold = backend.store.rate_limit(host_of(url)).get()
    if hold and backend.now() < hold.until:
        raise RateLimitedError(f"{host_of(url)} answered 429, so it rests until {moment(hold.until)}")
    try:
        yield
    except StatusError as error:
        if error.is_rate_limit:
            with platform_faults():
                record_rate_limit(backend, {host_of(url), error.host}, error)
        raise


def record_rate_limit(backend: Backend, hosts: set[str], rate_limit: StatusError) -> None:
    now, asked = backend.now(), rate_limit.retry_after
    hold = RateLimit(since=now, until=asked or now + DEFAULT_RATE_LIMIT, asked=asked is not None)
    for host in hosts:
        backend.store.rate_limit(host).update(lambda old: old if old and _outranks(old, hold) else hold)


def note_waiter(backend: Backend, host: str) -> None:
    backend.store.rate_limit(host).update(lambda hold: hold and replace(hold, has_waiters=True))


def _outranks(old: RateLimit, new: RateLimit) -> bool:
    return old.asked and old.until > new.until
