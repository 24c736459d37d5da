"""`feedscout serve`: runs the timer loop and the HTTP server, until a signal ends them."""

import signal
import socketserver
import threading
from argparse import Namespace
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import timedelta
from wsgiref.types import StartResponse, WSGIEnvironment

from filelock import FileLock, Timeout

from feedscout.admin.app import handle
from feedscout.cli.printing import say
from feedscout.cli.users import link
from feedscout.errors import InputError, MissingError
from feedscout.local import loop
from feedscout.local.machine import Machine
from feedscout.local.server import FeedServer
from feedscout.service.access import Access
from feedscout.service.account import Account, FeedChoice
from feedscout.text.address import normalise

_MOST_LISTED = 10


def serve(machine: Machine, owner: str, arguments: Namespace) -> int:
    account, host, port, base_url = Account(machine, owner), arguments.host, arguments.port, arguments.base_url
    with stop_signal() as stop, feed_server(machine, host, port, base_url), sign_in_link(machine, account) as link:
        machine.drain(None)
        announce(machine, account, link)
        loop.run(machine, stop)
    return 0


@contextmanager
def sign_in_link(machine: Machine, account: Account) -> Iterator[str]:
    """Gives a sign-in link. It ends with the server, or after a day, since a service's output is often logged."""
    access = Access(machine.backend)
    grant, key = access.issue(account.owner, "link", "printed by serve", timedelta(days=1))
    try:
        yield link(machine.backend.feed_base(), key)
    finally:
        with suppress(MissingError):
            access.revoke(grant.id)


def announce(machine: Machine, account: Account, sign_in: str) -> None:
    say(f"Serving on {machine.backend.feed_base()} (Ctrl-C stops)")
    ids = account.ids()
    statuses = [status for status in map(account.show, ids[:_MOST_LISTED]) if status["feed_url"]]
    for status in statuses:
        say(f"  {status['id']}: {status['feed_url']}")
    if len(ids) > _MOST_LISTED:
        say("  `feedscout list` gives the others.")
    if statuses:
        say(f"  All watches: {account.feed_url(FeedChoice())}")
    say(f"Sign in to the web app: {sign_in}")


@contextmanager
def feed_server(machine: Machine, host: str, port: int, base_url: str | None = None) -> Iterator[None]:
    base_url = base_url and normalise(base_url).rstrip("/")

    def admin(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        return handle(machine, environ, start_response, machine.backend.feed_base())

    with ExitStack() as stack:
        try:
            stack.enter_context(FileLock(machine.home / "serve.lock", blocking=False))
            server = FeedServer(host, port, machine.bucket, admin)
        except Timeout:
            raise InputError(f"`feedscout serve` is already running on {machine.home}") from None
        except OSError as error:
            raise InputError(f"cannot listen on {host} port {port}: {error.strerror}; try another --port") from None
        stack.enter_context(running(server))
        name = "127.0.0.1" if host in ("", "0.0.0.0") else f"[{host}]" if ":" in host else host
        machine.move_feeds(base_url or f"http://{name}:{server.server_address[1]}")
        yield


@contextmanager
def running(server: socketserver.BaseServer) -> Iterator[None]:
    with server:
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.1}, daemon=True).start()
        try:
            yield
        finally:
            server.shutdown()


@contextmanager
def stop_signal() -> Iterator[threading.Event]:
    """Gives an event that SIGINT or SIGTERM sets, so that running checks can finish.

    A second signal ends the process, which loses nothing either.
    """
    stop = threading.Event()

    def on_signal(number: int, _: object) -> None:
        signal.signal(number, signal.SIG_DFL)
        # In a thread: the interrupted code may hold the event's lock.
        threading.Thread(target=stop.set).start()

    earlier = {number: signal.signal(number, on_signal) for number in (signal.SIGINT, signal.SIGTERM)}
    try:
        yield stop
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)
