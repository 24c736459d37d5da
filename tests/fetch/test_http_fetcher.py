"""Fetching works as in a browser, within limits."""

import gzip
import socket
import ssl
import threading
import zlib
from contextlib import closing
from datetime import UTC, datetime, timedelta

import brotli
import pytest
import trustme

from feedscout.errors import CheckError
from feedscout.fetch.fetcher import StatusError
from feedscout.fetch.http_fetcher import HttpFetcher
from feedscout.model.settings import Settings
from feedscout.model.source import Source
from feedscout.text.address import normalise
from tests.support.loopback import Site

try:
    from compression import zstd
except ImportError:
    from backports import zstd

NOW = datetime(2030, 1, 1, tzinfo=UTC)


def client(**settings):
    return closing(HttpFetcher(Settings(**{"allow_hosts": frozenset({"127.0.0.1"})} | settings), lambda: NOW))


def fetch(url, known=None, settings=None, **request):
    with client(**settings or {}) as opened:
        return opened.fetch(Source(url=normalise(url), **request), known)


@pytest.mark.parametrize(
    ("name", "squeeze"),
    [("gzip", gzip.compress), ("deflate", zlib.compress), ("br", brotli.compress), ("zstd", zstd.compress)],
)
def test_every_content_encoding_that_we_ask_for_is_read_and_capped(site, name, squeeze):
    assert fetch(site.serve("/", squeeze(b"text"), content_encoding=name)).page.body == b"text"
    assert name in site.requests[0].headers["Accept-Encoding"]
    with pytest.raises(CheckError, match="size limit"):
        fetch(site.serve("/", squeeze(b"a" * 20_000), content_encoding=name), settings={"max_page_mb": 0.01})


def test_the_user_agent_is_honest(site):
    fetch(site.page("Text"))
    assert site.requests[0].headers["User-Agent"].startswith("feedscout/")


def test_redirects_carry_cookies_and_end_at_the_final_address(site):
    site.serve("/a", status=302, location="b?x=1", set_cookie="consent=yes")
    site.serve("/b?x=1", '<meta http-equiv="refresh" content="0; url=/c">')
    site.page("Text", "/c", set_cookie="session=1")
    page = fetch(site.url + "/a").page
    assert (page.url, page.header("set-cookie")) == (site.url + "/c", None)
    assert site.requests[-1].headers["Cookie"] == "consent=yes"


@pytest.mark.parametrize(("status", "method", "body"), [(302, "GET", b""), (303, "GET", b""), (307, "POST", b"{}")])
def test_a_redirected_post_keeps_its_body_only_where_a_browser_would(site, status, method, body):
    site.page("Text")
    fetch(site.serve("/form", status=status, location="/page"), method="POST", body="{}")
    assert site.requests[0].headers["Content-Type"] == "application/json"
    assert (site.requests[1].method, site.requests[1].body) == (method, body)


def test_the_guard_judges_every_redirect(site, other_site):
    url = site.serve("/", status=302, location=other_site.page("Text"))
    with pytest.raises(CheckError, match="not a public address"):
        fetch(url, settings={"allow_hosts": frozenset({site.host})})
    assert other_site.requests == []


@pytest.mark.parametrize(("location", "reason"), [("file:/notes.txt", "scheme file:"), ("/", "more than 20 times")])
def test_a_bad_redirect_is_named(site, location, reason):
    with pytest.raises(CheckError, match=reason):
        fetch(site.serve("/", status=302, location=location))


@pytest.mark.parametrize("address", ["bücher.example:{}/nächste/", "xn--bcher-kva.example:{}/n%C3%A4chste/"])
def test_an_international_address_is_encoded_once(site, monkeypatch, address):
    resolve = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, port, **options: resolve("127.0.0.1", port, **options))
    site.serve("/n%C3%A4chste/", status=301, location="März".encode().decode("latin-1"))
    site.page("Text", "/n%C3%A4chste/M%C3%A4rz")
    assert fetch("http://" + address.format(site.server_address[1])).page.url.endswith("/M%C3%A4rz")
    assert site.requests[0].headers["Host"].startswith("xn--bcher-kva.example:")


def test_validators_make_the_next_request_conditional(site):
    url = site.page("Text", etag='W/"1"', last_modified="Mon, 01 Jan 2024 00:00:00 GMT")
    assert fetch(url, fetch(url).validators).page is None
    assert site.requests[1].headers["If-Modified-Since"] == "Mon, 01 Jan 2024 00:00:00 GMT"


def test_a_modification_time_that_is_not_yet_past_is_not_trusted(site):
    assert fetch(site.page("Text", last_modified="Fri, 01 Jan 2100 00:00:00 GMT")).validators is None


@pytest.mark.parametrize(
    ("header", "wait"),
    [("120", timedelta(minutes=2)), ("Tue, 01 Jan 2030 01:00:00 GMT", timedelta(hours=1)), ("9" * 30, timedelta(30))],
)
def test_retry_after_is_read_in_both_forms_and_capped(site, header, wait):
    with pytest.raises(StatusError) as raised:
        fetch(site.page("", status=503, retry_after=header))
    assert raised.value.retry_after == NOW + wait


@pytest.mark.parametrize("beginning", [b"HTTP/1.1 200 OK\r\nX-Slow: ", b"HTTP/1.1 200 OK\r\n\r\n"])
def test_a_server_that_trickles_for_ever_is_cut_off(site, beginning):
    def trickle(handler):
        handler.wfile.write(beginning)
        while not threading.Event().wait(0.02):
            handler.wfile.write(b"a")

    site.routes["/"] = trickle
    with pytest.raises(CheckError, match="timed out"):
        fetch(site.url, settings={"timeout": 0.3})


def test_a_reply_that_is_cut_short_is_a_failure(site):
    with pytest.raises(CheckError, match="before the reply was complete"):
        fetch(site.serve("/", "half", content_length=8, connection="close"))


def test_a_connection_that_the_server_dropped_while_idle_is_replaced(site):
    def answer_and_hang_up(handler):
        handler.reply("Text")
        handler.close_connection = True

    site.routes["/"] = answer_and_hang_up
    with client() as opened:
        assert [opened.fetch(Source(url=site.url + "/"), None).page.body for _ in range(3)] == [b"Text"] * 3


def test_certificates_are_verified(tmp_path):
    authority, tls = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    with Site(tls) as site:
        url = site.serve("/", "Text")
        assert fetch(url, settings={"ca_bundle": str(tmp_path / "ca.pem")}).page.body == b"Text"
        with pytest.raises(CheckError, match=r"certificate of .* is not valid"):
            fetch(url)


def test_interim_replies_are_passed_over(site):
    def hint(handler):
        handler.wfile.write(b"HTTP/1.1 103 Early Hints\r\nLink: </a.css>\r\n\r\nHTTP/1.1 102 Processing\r\n\r\n")
        handler.reply("The page")

    site.routes["/"] = hint
    assert fetch(site.url).page.body == b"The page"


def test_a_part_is_no_page_unless_it_was_asked_for(site):
    url = site.serve("/", "The be", 206, content_range="bytes 0-5/900")
    with pytest.raises(CheckError, match="only a part"):
        fetch(url)
    assert fetch(url, headers={"Range": "bytes=0-5"}).page.body == b"The be"


def test_gzip_shows_whether_a_reply_with_no_length_is_whole(site):
    text = "".join(f"<p>Line {n}" for n in range(2000)).encode()
    headers = {"content_encoding": "gzip", "content_length": None, "connection": "close"}
    assert fetch(site.serve("/", gzip.compress(text), **headers)).page.body == text
    with pytest.raises(CheckError, match="before the reply was complete"):
        fetch(site.serve("/", gzip.compress(text)[:2000], **headers))
