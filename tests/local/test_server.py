"""The local HTTP server, over a socket."""

from contextlib import closing
from functools import partial
from http.client import HTTPConnection
from urllib.parse import urlsplit

import pytest

from feedscout.admin.app import handle
from feedscout.cli.serve import running
from feedscout.local.server import MAX_PAYLOAD_BYTES, FeedServer


@pytest.fixture
def send(local):
    """Sends one request, and gives the reply and its body."""

    def send(method, path, **headers):
        with closing(HTTPConnection(*server.server_address, timeout=30)) as connection:
            connection.request(method, path, headers={name.replace("_", "-"): value for name, value in headers.items()})
            reply = connection.getresponse()
            return reply, reply.read()

    with running(server := FeedServer("127.0.0.1", 0, local.machine.bucket, partial(handle, local.machine))):
        yield send


@pytest.fixture
def feed(local):
    """The path of a published feed."""
    local.save()
    return urlsplit(local.show()["feed_url"]).path


def test_a_feed_answers_head_and_a_conditional_get(send, feed, local):
    head, body = send("HEAD", feed)
    assert (head.status, int(head.headers["Content-Length"]), body) == (200, len(local.feed()), b"")
    assert len(head.headers.get_all("Date")) == 1
    etag = head.headers["ETag"]
    for known in (etag, f"W/{etag}", f'"other", {etag}'):
        reply, body = send("GET", feed, if_none_match=known, range="bytes=0-4")
        assert (reply.status, body) == (304, b"")
    assert send("GET", f"{feed}?reader=1", if_none_match='"other"')[1] == local.feed()


def test_one_range_of_the_current_version_is_served_and_any_other_is_ignored(send, feed, local):
    reply, body = send("GET", feed, range="bytes=2-4")
    assert (reply.status, body) == (206, local.feed()[2:5])
    for headers in ({"range": "bytes=2-4", "if_range": '"old"'}, {"range": "bytes=0-1,4-5"}, {"range": "nonsense"}):
        reply, body = send("GET", feed, **headers)
        assert (reply.status, body) == (200, local.feed())


def test_a_feed_can_only_be_read(send, feed):
    reply, _ = send("DELETE", feed)
    assert (reply.status, reply.headers["Allow"]) == (405, "GET, HEAD")


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"content_length": str(MAX_PAYLOAD_BYTES + 1)}, 413),
        ({"content_length": "-1"}, 411),
        ({"transfer_encoding": "chunked"}, 411),
    ],
)
def test_a_body_that_is_too_long_or_of_unknown_length_is_refused_unread(send, headers, status):
    assert send("POST", "/sign-in", **headers)[0].status == status


def test_no_request_is_logged(send, feed, capfd, caplog):
    caplog.set_level("INFO")
    statuses = [send("GET", path)[0].status for path in (feed, f"{feed}x", "/sign-in?key=marker")]
    assert (statuses, tuple(capfd.readouterr()), caplog.text) == ([200, 404, 401], ("", ""), "")


@pytest.mark.parametrize("name", ["if_modified_since", "if_range"])
def test_an_absurd_date_is_ignored(send, feed, local, name):
    reply, body = send("GET", feed, range="bytes=2-4" * (name == "if_range"), **{name: f"1 Jan {'9' * 30} 00:00 GMT"})
    assert (reply.status, body) == (200, local.feed())


def test_a_target_that_is_no_address_is_refused(send):
    assert send("GET", "http://[x/", host="localhost")[0].status == 400
