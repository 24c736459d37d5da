"""A compressed body is read as a browser reads it, but one that lacks its end fails the check."""

import gzip
import random
import zlib

import brotli
import pytest

from feedscout.errors import CheckError
from feedscout.model.source import Source
from tests.fetch.test_http_fetcher import client, fetch, zstd
from tests.support.reading import swaps

CUT = "before the reply was complete"
TEXT = "".join(f"<p>Berth {n} takes {random.Random(n).random()} tonnes" for n in range(9000)).encode()
SHORT = TEXT[:300]
FORMATS = {
    "gzip": ("gzip", gzip.compress),
    "x-gzip": ("X-Gzip", gzip.compress),
    "zlib": ("deflate", zlib.compress),
    "raw deflate": ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    "brotli": ("br", lambda data: brotli.compress(data, quality=4)),
    "zstd": ("zstd", zstd.compress),
    "stacked": ("deflate, identity, br", lambda data: brotli.compress(zlib.compress(data), quality=4)),
}
CHECKSUM_BYTES = {"gzip": 8, "x-gzip": 8, "zlib": 4}
FRAMINGS = ["length", "chunked", "close"]


def serve(site, body, encoding, framing="length", path="/page", chunk_size=5000, **headers):
    if framing == "chunked":
        chunks = [*(body[n : n + chunk_size] for n in range(0, len(body), chunk_size)), b""]
        body = b"".join(b"%x\r\n%b\r\n" % (len(chunk), chunk) for chunk in chunks)
        headers |= {"content_length": None, "transfer_encoding": "chunked"}
    elif framing == "close":
        headers |= {"content_length": None, "connection": "close"}
    return site.serve(path, body, content_encoding=encoding, **headers)


def half(data):
    return data[: len(data) // 2]


def download(url):
    with client() as opened, opened.open_file(Source(url=url, is_file=True), None, 30) as stream:
        return b"".join(stream.chunks(10, "too large"))


@pytest.mark.parametrize("framing", FRAMINGS)
@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("read", [lambda url: fetch(url).page.body, download], ids=["page", "file"])
def test_a_whole_body_is_read_and_half_of_one_fails(site, read, name, framing):
    encoding, compress = FORMATS[name]
    assert read(serve(site, compress(TEXT), encoding, framing)) == TEXT
    with pytest.raises(CheckError, match=CUT):
        read(serve(site, half(compress(TEXT)), encoding, framing))


@pytest.mark.parametrize("name", FORMATS)
def test_a_cut_at_any_byte_fails_unless_only_the_checksum_is_lost(site, name):
    encoding, compress = FORMATS[name]
    body = compress(SHORT)
    whole = len(body) - CHECKSUM_BYTES.get(name, 0)
    with client() as opened:
        for size in range(1, whole):
            with pytest.raises(CheckError, match=CUT):
                opened.fetch(Source(url=serve(site, body[:size], encoding)), None)
        for size in range(whole, len(body) + 1):
            assert opened.fetch(Source(url=serve(site, body[:size], encoding)), None).page.body == SHORT


def test_a_cut_stream_within_a_whole_one_fails(site):
    with pytest.raises(CheckError, match=CUT):
        fetch(serve(site, gzip.compress(half(zlib.compress(TEXT))), "deflate, gzip"))


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize(("text", "chunk_size"), [(TEXT, 5000), (SHORT, 1), (b"a" * 900_000, 5000)], ids=range(3))
@pytest.mark.parametrize("garbage", [b"", b"\n", b"<!-- from the cache -->" * 400], ids=range(3))
def test_bytes_after_the_end_are_left_and_the_connection_is_kept(site, name, text, chunk_size, garbage):
    encoding, compress = FORMATS[name]
    source = Source(url=serve(site, compress(text) + garbage, encoding, "chunked", chunk_size=chunk_size))
    with client() as opened:
        assert [opened.fetch(source, None).page.body for _ in range(2)] == [text, text]
    assert len({request.connection for request in site.requests}) == 1


@pytest.mark.parametrize("name", ["gzip", "zstd"])
@pytest.mark.parametrize("chunk_size", [1, 5000])
def test_streams_in_a_row_are_joined_and_the_last_must_be_whole(site, name, chunk_size):
    encoding, compress = FORMATS[name]
    first, second = compress(b"<p>Tides") + compress(b""), compress(SHORT)
    url = serve(site, first + second, encoding, "chunked", chunk_size=chunk_size)
    assert fetch(url).page.body == b"<p>Tides" + SHORT
    for rest in (second[:1], second[:3], half(second)):
        with pytest.raises(CheckError, match=CUT):
            fetch(serve(site, first + rest, encoding, "chunked", chunk_size=chunk_size))


@pytest.mark.parametrize(
    ("encoding", "body"),
    [
        *((encoding, b"\xff is not compressed") for encoding in ("gzip", "deflate", "br", "zstd")),
        ("gzip", gzip.compress(SHORT)[:-8] + bytes(8)),
        ("gzip", gzip.compress(SHORT) + gzip.compress(SHORT)[:10] + b"\xff" * 20),
    ],
    ids=range(6),
)
def test_a_damaged_body_fails(site, encoding, body):
    with pytest.raises(CheckError, match="cannot be decompressed"):
        fetch(serve(site, body, encoding))


@pytest.mark.parametrize("encoding", ["gzip", "deflate", "br", "zstd", "gzip, br"])
def test_a_reply_that_has_no_body_may_name_an_encoding(site, encoding):
    assert fetch(serve(site, b"", encoding)).page.body == b""
    assert fetch(serve(site, b"", encoding, "close", status=204)).page.body == b""
    assert fetch(serve(site, b"unsent", encoding), method="HEAD").page.body == b""
    known = fetch(site.page("Text", etag='"1"')).validators
    assert fetch(serve(site, b"", encoding, status=304), known).page is None


def test_a_connection_that_closes_before_the_first_byte_gives_no_empty_page(site):
    with pytest.raises(CheckError, match=CUT):
        fetch(serve(site, b"", "gzip", "close"))


@pytest.mark.parametrize("encoding", ["identity", "none", "UTF-8", ""])
def test_a_name_that_is_no_compression_is_passed_over(site, encoding):
    assert fetch(serve(site, SHORT, encoding)).page.body == SHORT


def test_encodings_cannot_be_stacked_without_limit(site):
    with pytest.raises(CheckError, match="more than 5 times"):
        fetch(serve(site, b"", ", ".join(["gzip"] * 6)))


@pytest.mark.parametrize("name", FORMATS)
def test_reading_only_the_beginning_is_no_cut(site, name):
    encoding, compress = FORMATS[name]
    with client() as opened:
        whole = Source(url=serve(site, compress(TEXT), encoding))
        assert opened.fetch(whole, None, cut_at=5000).page.body == TEXT[:5000]
        with pytest.raises(CheckError, match=CUT):
            opened.fetch(Source(url=serve(site, half(compress(TEXT)), encoding)), None, cut_at=len(TEXT))


def test_a_range_that_was_asked_for_is_no_cut(site):
    body, asked = gzip.compress(TEXT), {"Range": "bytes=0-999"}
    url = serve(site, body[:1000], "gzip", status=206, content_range=f"bytes 0-999/{len(body)}")
    assert fetch(url, headers=asked).page.body.startswith(SHORT)
    with pytest.raises(CheckError, match=CUT):
        fetch(serve(site, body[:500], "gzip", status=206, content_range=f"bytes 0-999/{len(body)}"), headers=asked)


@pytest.mark.parametrize("framing", FRAMINGS)
def test_an_archive_that_is_saved_as_it_is_must_be_whole_too(site, framing):
    archive = gzip.compress(TEXT)
    for body in (archive, b"unpacked by a proxy"):
        assert download(serve(site, body, "gzip", framing, "/kit.tar.gz")) == body
    for body in (half(archive), archive[:-8]):
        with pytest.raises(CheckError, match=CUT):
            download(serve(site, body, "gzip", framing, "/kit.tar.gz"))


@pytest.mark.parametrize("name", ["gzip", "raw deflate", "brotli"])
def test_a_cut_page_between_two_whole_ones_is_a_failure_and_only_the_edit_is_told(local, name):
    encoding, compress = FORMATS[name]
    page = b"<h1>Harbour</h1><p>The fare is 2 euros</p>" + TEXT[:20_000]
    local.save(url=serve(local.site, compress(page), encoding))
    assert local.check_now().error is None
    serve(local.site, half(compress(page)), encoding)
    assert CUT in local.check_now().error
    assert local.show()["error_count"] == 1
    serve(local.site, compress(page.replace(b"is 2 euros", b"is 3 euros")), encoding)
    assert local.check_now().error is None
    assert (len(local.changes()), swaps(local.changes())) == (1, [("2", "3")])
    assert b"Removed" not in local.feed()
