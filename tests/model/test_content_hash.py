"""A page that differs only in its tokens is not stored or parsed again, and that never hides a change."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from feedscout import URLData
from feedscout.document import parse_watch
from feedscout.model.content_hash import content_hash
from feedscout.model.watch import DEFAULT_OWNER, WatchRef
from feedscout.page.content_types import as_lines, read
from feedscout.page.pictures import embedded_in
from tests.support.reading import swaps

TOKENS = [
    "<input type=hidden name=csrf value=@>",
    "<INPUT value='@' TYPE=\"Hidden\"/>",
    "<!-- made in @ ms -->",
    "<script nonce='@'>if (a<b) id = '@'</script>",
    '<script type="application/json">{"id": "@"}</SCRIPT >',
    '<meta name="csrf-token" content="@">',
    '<style nonce="@">p { color: red }</style>',
    "<svg><title>Icon</title><path/></svg><script>@</script>",
]
TRAPS = [
    "<input type=submit value=@>",
    "<input type=submit type=hidden value=@>",
    "<input title='type=hidden' type=submit value=@>",
    "<textarea><!-- @ --></textarea>",
    "<xmp><script>@</script></xmp>",
    "<plaintext><input type=hidden value=@>",
    "<a href='/<!-- @ -->'>Link</a>",
    "<a title='<script>'>@</a><a title='</script>'>b</a>",
    "<!--> @ -->",
    "<!-- a --!> @ -->",
    "<script><!--<script></script><!--</script>@-->",
    "<svg><script><p>@</p></script></svg>",
    "<math></svg><script><p>@</p></script>",
    "<svg><![CDATA[<!-- @ -->]]></svg>",
    "<script-x>@</script-x><script></script>",
    '<script type="application/ld+json">{"price": "@"}</script>',
    "<?php <!-- ?>@ -->",
]
_TAGS = ("script", "svg", "math", "textarea", "title", "style", "xmp", "select", "table", "td", "template", "noscript")
PIECES = [
    *(f"<{slash}{tag}>" for tag in (*_TAGS, "foreignObject", "desc", "iframe", "p") for slash in ("", "/")),
    *("<!--", "-->", "--!>", "<svg/>", "<![CDATA[", "]]>", "<", ">", "</", "'", '"', " ", "=", "/", "word", "@"),
    *("<a href=", "<img src=", "<input type=hidden value=", "<input value="),
]


def versions(markup):
    headers = {"Content-Type": "text/html; charset=utf-8"}
    bodies = (f"<!doctype html><p>Fares</p>{markup.replace('@', word)}<p>End".encode() for word in ("one", "two"))
    return [
        URLData(url="https://example.org/", body=body, headers=headers, fetched_at=datetime.now(UTC)) for body in bodies
    ]


def has_one_content_hash(markup):
    first, second = map(content_hash, versions(markup))
    return first is not None and first == second


@pytest.mark.parametrize("markup", TOKENS)
def test_tokens_are_left_out(markup):
    assert has_one_content_hash(markup)


@pytest.mark.parametrize("markup", TRAPS)
def test_what_only_looks_like_a_token_counts(markup):
    assert not has_one_content_hash(markup)


def test_pages_with_one_content_hash_read_alike_however_their_markup_is_mangled():
    chance, alike = random.Random(1), 0
    for _ in range(3000):
        pieces = chance.choices(PIECES, k=chance.randint(1, 7))
        pieces.insert(chance.randint(0, len(pieces)), chance.choice(TOKENS))
        if has_one_content_hash(markup := "".join(pieces)):
            first, second = (read(page) for page in versions(markup))
            assert (as_lines(first), embedded_in(first)) == (as_lines(second), embedded_in(second)), markup
            alike += 1
    assert alike > 500


@pytest.mark.parametrize(
    ("media_type", "body"),
    [
        ("text/plain", b"<html><!-- a -->"),
        ("text/html", b'{"a": "<html><!-- a -->"}'),
        ("text/html", b"<html>\x1b$B<!--"),
    ],
)
def test_only_plain_html_has_a_content_hash(media_type, body):
    assert (
        content_hash(URLData(url="u", body=body, headers={"content-type": media_type}, fetched_at=datetime.now(UTC)))
        is None
    )


def load(world, token, fare=2, *names, **headers):
    world.site.page(f"<p>Fare {fare}</p><script id=data>{token}</script>", **headers)
    world.fire(*names)
    return len(world.objects("snapshots/"))


def test_new_tokens_are_not_stored_but_a_change_among_them_is(world):
    world.save(filters=[{"remove": ".advert"}, {"drop_lines": "x"}])
    assert [load(world, "a"), load(world, "b"), load(world, "c", 3), load(world, "d", 3)] == [1, 1, 2, 2]
    assert swaps(world.changes()) == [("2", "3")]


def test_a_watch_that_may_read_hidden_markup_gets_every_version_whoever_fetches(world):
    world.save()
    world.save("data", filters=[{"css": "#data"}], always_refresh=True)
    for token in ("alpha", "beta", "gamma"):
        load(world, token)
    assert (swaps(world.changes("data")), world.changes()) == ([("alpha", "beta"), ("beta", "gamma")], [])


def test_new_tokens_are_not_stored_for_a_state_that_lacks_reads_only_text(local):
    local.save()
    cell = local.backend.store.state(WatchRef(DEFAULT_OWNER, "w"))
    cell.update(lambda state: replace(state, watch=replace(state.watch, reads_only_text=None)))
    assert [load(local, "a"), load(local, "b")] == [1, 1]
    local.configure(min_period=60)
    assert local.fire() == ["reused"]


@pytest.mark.parametrize(
    ("settings", "expected"),
    [
        ({}, True),
        ({"module": "items", "filters": [{"remove": "div.ad > p"}, {"if_lacks": "x"}, {"drop_lines": "y"}]}, True),
        ({"module": {"diff": {"strict": True}}, "filters": ["sort", "unique", "strip", {"if_above": 3}]}, True),
        ({"module": {"items": {"item": "li"}}}, False),
        ({"module": "value"}, False),
        ({"filters": [{"remove": "input[value=a] + p"}]}, False),
        ({"filters": [{"css": "main"}, "sort"]}, False),
    ],
)
def test_a_watch_reads_only_text_if_every_step_does(settings, expected):
    assert parse_watch({"url": "example.org", **settings}, "default").reads_only_text is expected


def test_an_edit_to_such_a_watch_is_heeded_at_once(local):
    local.save()
    load(local, "alpha")
    local.save(filters=[{"css": "#data"}])
    load(local, "beta")
    assert swaps(local.changes()) == [("alpha", "beta")]


def test_a_new_watch_of_scripts_waits_for_a_fetch_of_its_own(local):
    local.save()
    load(local, "alpha")
    load(local, "beta")
    local.configure(min_period=60)
    local.save("data", filters=[{"css": "#data"}])
    assert local.fire("data") == ["postponed"]
    local.wait(minutes=2)
    local.fire("data")
    assert (local.notices("data"), local.changes("data")) == (["Now watching"], [])


def test_bytes_that_stay_are_stored_for_their_etag_and_any_are_after_a_day(local, site):
    local.save()
    assert [load(local, token, etag=f'"{token}"') for token in "abbb"] == [1, 1, 2, 2]
    assert [request.headers["If-None-Match"] for request in site.requests] == [None, '"a"', '"a"', '"b"']
    stored = local.objects("snapshots/")
    local.wait(days=1)
    load(local, "c")
    assert local.objects("snapshots/")[-1] not in stored
