"""The browser's proxy, as a hostile page and its server would meet it. No browser is needed."""

import socket
import struct
import threading
import time
from contextlib import ExitStack, suppress

import pytest

from feedscout.browser import proxy as proxy_module
from feedscout.browser.proxy import Proxy
from feedscout.fetch.guard import Guard
from tests.support.renders import own_resources

GET = b"GET http://harbour.example/a?b=1 HTTP/1.1\r\nHost: harbour.example\r\n\r\n"
CONNECT = b"CONNECT harbour.example:443 HTTP/1.1\r\n\r\n"


class Bench:
    """A proxy whose every dial leads to one listener. The test plays both the browser and the server."""

    def __init__(self, stack):
        self._stack, self.asked = stack, []
        self.listener = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.listener.settimeout(10)
        self.proxy = Proxy(self._connect, time.monotonic() + 60)

    def _connect(self, host, port, _):
        self.asked.append((host, port))
        return socket.create_connection(self.listener.getsockname())

    def ask(self, request):
        return self._stack.enter_context(sent_to(self.proxy, request))

    def open(self, request):
        """The browser's end and the server's, once the request's head has passed."""
        browser, server = self.ask(request), self._stack.enter_context(self.listener.accept()[0])
        server.settimeout(10)
        self.head = head_from(browser if request.startswith(b"CONNECT") else server)
        return browser, server


@pytest.fixture
def idle_bench():
    with ExitStack() as stack:
        yield Bench(stack)


@pytest.fixture
def bench(idle_bench):
    with idle_bench.proxy:
        yield idle_bench


def sent_to(proxy, request):
    browser = socket.create_connection(("127.0.0.1", int(proxy.url.rpartition(":")[2])), timeout=10)
    with suppress(ConnectionError):
        browser.sendall(request)
    return browser


def head_from(sender):
    head = b""
    while not head.endswith(b"\r\n\r\n") and (byte := sender.recv(1)):
        head += byte
    return head


def all_from(sender):
    return b"".join(iter(lambda: sender.recv(65_536), b""))


def is_dropped(browser):
    with suppress(ConnectionResetError):
        return all_from(browser) == b""
    return True


def stall(sender):
    """Sends until every buffer on the way is full."""
    sender.settimeout(0.2)
    with suppress(TimeoutError):
        while True:
            sender.send(b"x" * 65_536)
    sender.settimeout(10)


def test_a_plain_request_is_passed_on_without_what_was_meant_for_the_proxy(bench):
    headers = b"Host: harbour.example\r\nProxy-Connection: keep-alive\r\nContent-Length: 4\r\n\r\n"
    _, server = bench.open(b"POST http://harbour.example?to=/quay HTTP/1.1\r\n" + headers + b"body")

    assert bench.head.split(b"\r\n")[:3] == [
        b"POST /?to=/quay HTTP/1.1",
        b"Connection: close",
        b"Host: harbour.example",
    ]
    assert b"Proxy" not in bench.head
    assert (server.recv(9), bench.asked) == (b"body", [("harbour.example", 80)])


@pytest.mark.parametrize("interim", [b"", b"HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 103 Early Hints\nLink: </a>\n\n"])
@pytest.mark.parametrize("piece", [1, 1000])
def test_the_final_reply_tells_the_browser_not_to_use_the_connection_again(bench, interim, piece):
    browser, server = bench.open(GET)
    reply = interim + b"HTTP/1.1 200 OK\r\nConnection: keep-alive\r\nProxy-Connection: keep-alive\r\nA: b\r\n\r\nhi\n\n"
    for start in range(0, len(reply), piece):
        server.sendall(reply[start : start + piece])
    server.close()

    assert all_from(browser) == b"HTTP/1.1 200 OK\r\nConnection: close\r\nA: b\r\n\r\nhi\n\n"


def test_a_second_request_never_reaches_the_first_ones_server(bench):
    browser, server = bench.open(GET)
    browser.sendall(b"GET http://bank.example/ HTTP/1.1\r\nCookie: session=1\r\n\r\n")
    assert all_from(server) == b""


@pytest.mark.parametrize(
    ("target", "destination"),
    [
        (b"CONNECT [2001:db8::1]:8443", ("2001:db8::1", 8443)),
        (b"GET http://[2001:db8::1]/", ("2001:db8::1", 80)),
        (b"M-SEARCH http://Harbour.Example:81/@other.example", ("harbour.example", 81)),
    ],
)
def test_the_guard_is_asked_for_the_host_and_port_that_were_named(bench, target, destination):
    bench.open(target + b" HTTP/1.1\r\n\r\n")
    assert bench.asked == [destination]


@pytest.mark.parametrize(
    "line",
    [
        b"",
        b"GET / HTTP/1.1",
        b"GET ftp://harbour.example/ HTTP/1.1",
        b"GET http://harbour.example/ a HTTP/1.1",
        b"GET http://a@harbour.example/ HTTP/1.1",
        b"GET http://:80/ HTTP/1.1",
        b"GET http://h\xe4fen.example/ HTTP/1.1",
        b"GET http://[2001:db8::1/ HTTP/1.1",
        b"CONNECT harbour.example HTTP/1.1",
        b"CONNECT harbour.example:0 HTTP/1.1",
        b"CONNECT harbour.example:65536 HTTP/1.1",
        b"CONNECT harbour.example:443/a:1 HTTP/1.1",
        pytest.param(b"GET http://harbour.example/" + b"a" * 400_000 + b" HTTP/1.1", id="too long"),
    ],
)
def test_an_odd_request_is_dropped_without_a_dial(bench, line):
    assert is_dropped(bench.ask(line + b"\r\n\r\n"))
    assert bench.asked == []


@pytest.mark.parametrize("reply", [b"SSH-2.0\r\n\r\n", b"HTTP/1.1 200 OK\r\nA: " + b"b" * 400_000], ids=["odd", "long"])
def test_an_odd_reply_is_dropped(bench, reply):
    browser, server = bench.open(GET)
    with suppress(ConnectionError):
        server.sendall(reply)
    assert is_dropped(browser)


def test_a_reply_that_is_cut_short_does_not_look_whole(bench):
    browser, server = bench.open(GET)
    server.sendall(b"HTTP/1.1 200 OK\r\n\r\n")
    head_from(browser)
    server.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
    server.close()

    with pytest.raises(ConnectionResetError):
        all_from(browser)


def test_a_tunnel_stays_open_one_way_after_the_server_has_closed_the_other(bench):
    browser, server = bench.open(CONNECT + b"early")
    server.sendall(b"last")
    server.shutdown(socket.SHUT_WR)
    assert all_from(browser) == b"last"

    browser.sendall(b", late")
    browser.close()
    assert all_from(server) == b"early, late"


def test_a_server_that_does_not_read_can_still_answer(bench):
    browser, server = bench.open(CONNECT)
    stall(browser)
    server.sendall(b"no")
    assert browser.recv(2) == b"no"


def test_a_refusal_is_recorded_and_the_listener_is_not_reached(site):
    with Proxy(Guard(frozenset()).connect, time.monotonic() + 60) as proxy:
        for request in (f"GET {site.url}/ HTTP/1.1", f"CONNECT {site.host} HTTP/1.1"):
            with sent_to(proxy, f"{request}\r\n\r\n".encode()) as browser:
                assert is_dropped(browser)

    assert "FEEDSCOUT_ALLOW_HOSTS" in str(proxy.fault_at(f"{site.url}/api"))
    assert proxy.fault_at("http://harbour.example/") is proxy.fault_at("http://a:b/") is None
    assert site.requests == []


def test_a_proxy_with_no_way_out_refuses_everything():
    with Proxy(None, 0) as proxy, sent_to(proxy, CONNECT) as browser:
        assert is_dropped(browser)


def test_the_bytes_of_both_ways_and_all_connections_count_together(bench, monkeypatch):
    monkeypatch.setattr(proxy_module, "MAX_TRANSFER_MB", 0.01)
    browser, server = bench.open(CONNECT)
    browser.sendall(b"x" * 6000)
    assert (len(server.recv(6000, socket.MSG_WAITALL)) > 0, bench.proxy.excess) == (True, None)

    browser, server = bench.open(CONNECT)
    server.sendall(b"x" * 6000)
    assert is_dropped(browser)
    assert bench.proxy.excess == "the page loads over 0.01 MB, which is the limit"


def test_too_many_connections_at_once_are_an_excess(bench, monkeypatch):
    monkeypatch.setattr(proxy_module, "MAX_OPEN_CONNECTIONS", 8)
    for _ in range(20):
        browser, server = bench.open(CONNECT)
        browser.close()
        assert all_from(server) == b""  # and the server keeps its end open
    assert bench.proxy.excess is None

    browsers = [bench.ask(b"") for _ in range(9)]
    assert is_dropped(browsers[-1])
    assert bench.proxy.excess == "the page opens over 8 connections at once, which is the limit"


def test_no_thread_or_socket_outlives_the_render_however_its_peers_stall():
    before = own_resources()
    with ExitStack() as stack:
        bench = Bench(stack)
        with bench.proxy:
            bench.ask(b"GET http://harbour.exa")
            bench.open(GET)
            bench.open(CONNECT)
            for end in bench.open(CONNECT):
                stall(end)
        assert own_resources()["threads"] <= before["threads"]
    assert own_resources()["descriptors"] <= before["descriptors"]


def test_a_dial_that_ends_after_the_render_sends_nothing():
    is_dialling, may_end = threading.Event(), threading.Event()
    ours, server = socket.socketpair()
    server.settimeout(10)

    def connect(*_):
        is_dialling.set()
        may_end.wait(10)
        return ours

    with server:
        with Proxy(connect, time.monotonic() + 60) as proxy, sent_to(proxy, GET):
            assert is_dialling.wait(10)
        may_end.set()
        assert all_from(server) == b""
