"""Records that a host answered 429, and keeps requests away from it until that limit ends."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

from feedscout.errors import CheckError, platform_faults
from feedscout.fetch.fetcher import StatusError
from feedscout.model.source import RateLimit
from feedscout.pipeline.backend import Backend
from feedscout.text.address import host_of
from feedscout.text.strings import moment

WAITERS_GO_FIRST = timedelta(minutes=3)
"""How long failing sources stand back after a limit that kept others waiting. A schedule fires within a minute."""
DEFAULT_RATE_LIMIT = timedelta(minutes=5)
"""How long a host is left alone after a 429 with no Retry-After."""


class RateLimitedError(CheckError):
    """No request was made, because the host's rate limit has not ended."""


@contextmanager
def respecting_rate_limits(backend: Backend, url: str) -> Iterator[None]:
    """Wraps a request for a linked page or a picture: refuses it during a limit, and records a new one."""
    with platform_faults():
        limit = backend.store.rate_limit(host_of(url)).get()
    if limit and backend.now() < limit.until:
        raise RateLimitedError(f"{host_of(url)} answered 429, so it rests until {moment(limit.until)}")
    try:
        yield
    except StatusError as error:
        if error.is_rate_limit:
            with platform_faults():
                record_rate_limit(backend, {host_of(url), error.host}, error)
        raise


def record_rate_limit(backend: Backend, hosts: set[str], rate_limit: StatusError) -> None:
    now, asked = backend.now(), rate_limit.retry_after
    limit = RateLimit(since=now, until=asked or now + DEFAULT_RATE_LIMIT, asked=asked is not None)
    for host in hosts:  # a later end that the site itself named stands
        backend.store.rate_limit(host).update(
            lambda old: old if old and old.asked and old.until > limit.until else limit
        )
