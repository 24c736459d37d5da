"""What counts as an edition, and how it is stored and served."""

import gzip
import hashlib
import threading
from datetime import UTC, datetime
from functools import partial

import pytest
import requests

from feedscout import URLData, replay
from feedscout.admin.app import handle
from feedscout.aws.bucket import PART_BYTES
from feedscout.cli.serve import running
from feedscout.errors import InputError
from feedscout.local.server import FeedServer
from feedscout.model.files import file_name

PDF = b"%PDF-1.7\n" + b"\x00" * 5000 + b"\n%%EOF\n"


def fetched(world, body, name="rates.pdf", **headers):
    """Checks a watch whose parent page links to this reply."""
    world.site.page(f'<a href="/{name}">The file</a>', "/parent")
    world.site.serve(f"/{name}", body, **{"content_type": "application/pdf"} | headers)
    world.save(path=f"/{name}", module={"file": {"parent": "/parent"}})
    return world.check_now()


@pytest.mark.parametrize(
    ("body", "headers", "cause"),
    [
        (b"<!DOCTYPE html><p>Sorry", {}, "a web page in place of the file"),
        (b"File not found", {"content_type": "text/html"}, "a web page in place of the file"),
        (b'<?xml version="1.0"?>\n<Error><Code>NoSuchKey</Code></Error>', {}, "an error message in place"),
        (b"", {}, "the reply is empty"),
        (PDF[:100], {"content_length": len(PDF), "connection": "close"}, "before the reply was complete"),
        (PDF[:4500], {"content_length": None, "connection": "close"}, "cut off"),
        (b"5\r\nfirst\r\n", {"content_length": None, "transfer_encoding": "chunked", "connection": "close"}, "closed"),
        (PDF[:100], {"status": 206, "content_range": "bytes 0-99/5016"}, "cut off"),
        (PDF * 3, {}, "size limit of 0.01 MB"),
        (gzip.compress(PDF * 3), {"content_encoding": "gzip"}, "size limit of 0.01 MB"),
    ],
    ids=range(10),
)
def test_what_is_not_the_whole_file_is_a_failure_and_never_an_edition(local, body, headers, cause):
    local.configure(max_file_mb=0.01)
    fetched(local, PDF)
    stored = local.objects("downloads/")
    assert cause in fetched(local, body, **headers).error
    assert (len(local.changes()), local.objects("downloads/"), local.objects("files/")[1:]) == (1, stored, [])
    assert local.download(local.show()["download_url"]) == PDF


@pytest.mark.parametrize(
    ("name", "body", "headers"),
    [
        ("rates.pdf", PDF, {"content_type": "text/html", "content_length": None, "connection": "close"}),
        ("export", b"day,rate\n1,2\n", {"content_type": "text/html"}),
        ("report.html", b"<!doctype html><p>Report", {"content_type": "text/html"}),
        ("kit.tar.gz", gzip.compress(b"kit"), {"content_encoding": "gzip"}),
    ],
    ids=range(4),
)
def test_a_file_with_odd_headers_is_kept_byte_for_byte(local, name, body, headers):
    assert fetched(local, body, name, **headers).error is None
    assert local.download(local.show()["download_url"]) == body


def test_a_file_of_several_parts_arrives_whole_and_is_not_stored_again_unchanged(world):
    body = bytes(range(256)) * (PART_BYTES // 256 + 99)
    fetched(world, body)
    stored = world.objects()
    assert world.check_now().news == []
    assert (world.show()["sha256"], world.objects()) == (hashlib.sha256(body).hexdigest(), stored)
    assert world.download(world.changes()[0].enclosures[0].href) == body


def test_an_abandoned_upload_leaves_no_parts(aws):
    body = b"\x00" * (PART_BYTES + 200_000)
    assert fetched(aws, body, content_length=len(body) + 1, connection="close").error
    assert (aws.objects("downloads/"), aws.s3.list_multipart_uploads(Bucket="bucket").get("Uploads", [])) == ([], [])


def test_a_download_that_stalls_is_given_up(local):
    local.configure(timeout=0.5)
    fetched(local, PDF)
    released = threading.Event()
    local.site.routes["/rates.pdf"] = lambda handler: (handler.reply(PDF, content_length=9999), released.wait(60))
    assert "timed out" in local.check_now().error
    released.set()


def test_s3_serves_a_file_as_an_attachment(aws):
    fetched(aws, b"<svg onload=alert(1)>", "plan.svg", content_type="image/svg+xml")
    for url in (aws.show()["download_url"], aws.changes()[0].enclosures[0].href):
        head = aws.s3.head_object(Bucket="bucket", Key=url.split("/", 3)[3])
        assert head["ContentType"] == "application/octet-stream"
        assert head["ContentDisposition"].startswith('attachment; filename="plan.svg"')


def test_the_local_server_serves_a_file_as_an_attachment_and_no_other_object(local):
    fetched(
        local, b"<svg>", "get", content_type="image/svg+xml", content_disposition="inline; filename*=utf-8''%C3%A1.svg"
    )
    admin = partial(handle, local.machine)
    with running(server := FeedServer("127.0.0.1", 0, local.machine.bucket, admin)), requests.Session() as session:
        session.trust_env, base = False, f"http://127.0.0.1:{server.server_address[1]}"
        local.machine.move_feeds(base)
        for url in (local.show()["download_url"], local.changes()[0].enclosures[0].href):
            reply = session.get(url)
            assert (reply.content, reply.headers["Content-Type"]) == (b"<svg>", "application/octet-stream")
            assert reply.headers["Content-Disposition"] == "attachment; filename=\"_.svg\"; filename*=UTF-8''%C3%A1.svg"
        private = local.objects("downloads/")[0]
        for path in (private, f"files/{'0' * 32}/{'0' * 16}-..%2F..%2F..%2F{private}"):
            assert session.get(f"{base}/{path}").status_code == 404


@pytest.mark.parametrize(
    ("disposition", "urls", "name"),
    [
        (None, ["https://cdn.example/7f3a", "https://example.org/M%C3%A4rz%20plan.pdf?v=2"], "März_plan.pdf"),
        ('attachment; filename="..\\\\..\\\\a;b.exe"', ["https://example.org/get"], "a_b.exe"),
        ('attachment; filename=".."', ["https://example.org/"], "file"),
        (None, ["https://example.org/" + "ż" * 300 + ".pdf"], "ż" * 58 + ".pdf"),
    ],
)
def test_a_files_name_is_safe_and_keeps_its_ending(disposition, urls, name):
    assert file_name(disposition, *urls) == name


def test_replay_reads_a_file_watchs_pages_as_its_downloads():
    url, bodies = "https://example.org/a.csv", (b"1", b"1", b"<html>Sorry", b"22")
    pages = [URLData(url=url, body=body, fetched_at=datetime(2030, 1, 1, tzinfo=UTC)) for body in bodies]
    found = [[news.title for news in each] for each in replay({"url": url, "module": "file"}, pages)]
    assert found == [["a.csv (1 byte)"], [], [], ["New edition: a.csv (2 bytes)"]]


@pytest.mark.parametrize(
    ("document", "cause"),
    [
        ({"module": {"file": {"parnet": "/"}}}, "did you mean 'parent'"),
        ({"module": {"file": {"start": "file:/x"}}}, "start: the scheme file: is not allowed"),
        ({"module": {"file": {"keep": 0}}}, "keep: input should be greater than or equal to 1"),
        ({"module": "file", "filters": [{"css": "a"}]}, "takes no filters"),
    ],
)
def test_a_bad_file_watch_is_refused_with_its_cause(local, document, cause):
    with pytest.raises(InputError, match=cause):
        local.save(**document)
