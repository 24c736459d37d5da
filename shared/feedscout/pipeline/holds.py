"""Leaving a host alone after it has answered 429."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from datetime import timedelta

from feedscout.errors import CheckError, platform_faults
from feedscout.fetch.replies import StatusError
from feedscout.model.backoff import UNTIMED_HOLD
from feedscout.model.source import HostHold
from feedscout.pipeline.backend import Backend
from feedscout.text.address import host_of
from feedscout.text.strings import moment

TURN = timedelta(minutes=3)
"""How long failing sources stand back after a hold that kept others waiting. A schedule fires within a minute."""


class RestingError(CheckError):
    """No request was made."""


@contextmanager
def minding_holds(backend: Backend, url: str) -> Iterator[None]:
    """Around a request that is no source's own: a further page or a picture."""
    with platform_faults():
        hold = backend.store.hold(host_of(url)).get()
    if hold and backend.now() < hold.until:
        raise RestingError(f"{host_of(url)} answered 429, so it rests until {moment(hold.until)}")
    try:
        yield
    except StatusError as error:
        if error.is_rate_limit:
            with platform_faults():
                hold_hosts(backend, {host_of(url), error.host}, error)
        raise


def hold_hosts(backend: Backend, hosts: set[str], rate_limit: StatusError) -> None:
    now, asked = backend.now(), rate_limit.retry_after
    hold = HostHold(since=now, until=asked or now + UNTIMED_HOLD, asked=asked is not None)
    for host in hosts:
        backend.store.hold(host).update(lambda old: old if old and _outranks(old, hold) else hold)


def wait_in_line(backend: Backend, host: str) -> None:
    backend.store.hold(host).update(lambda hold: hold and replace(hold, has_waiters=True))


def _outranks(old: HostHold, new: HostHold) -> bool:
    return old.asked and old.until > new.until
