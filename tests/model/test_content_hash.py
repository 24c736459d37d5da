"""A page that differs only in its tokens is not stored or parsed again, and that never hides a change."""

import random
from dataclasses import replace
from datetime import UTC, datetime

import pytest

from feedscout import URLData
from feedscout.document import parse_watch
from feedscout.model.content_hash import content_hash
from feedscout.model.watch import DEFAULT_OWNER, WatchRef
from feedscout.page.content_types import read
from feedscout.page.pictures import embedded_in
from tests.support.fuzz_targets import as_read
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
    "<svg/><svg><svg><!-- a --></svg></svg\n><math><mi>x</mi></math><!-- @ -->",
    "<input type=hidden name=@ value=1>",
    "<![if !IE]><?php a ?></ b></><!-- @ -->",
    '<div data-build="@" class=a></div>',
    "<div data-@ DATA-ID='@>'\nwire:key=@ _ngcontent-@></div>",
    '<a href=/a onclick="count(@)" ping=/@ jsaction=@>Link</a>',
    '<img src="/a.png" data-view="@"/>',
    '<form action="/find;session=@"><input data-id=@ name=q></form>',
    '<p style="--wait: @; width: 15px; margin: 0; border: none">',
    '<link href="/site.css?v=@" rel="stylesheet" integrity="@"><script src="/site.js?v=@"></script>',
    '<iframe src="/map" data-id="@"></iframe>',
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
    '<pre>a data-id="@"</pre>',
    '<pre>&lt;p data-id="@"&gt;</pre>',
    '<textarea><p data-id="@"></textarea>',
    '<!-- a --> data-id="@">',
    '<script></script> style="@">',
    """<a title='<p data-id="@">'>Link</a>""",
    '<a href= data-id="@">Link</a>',
    '<p data-id="a>b"c="d"href="@">',
    '<p><b data-id="@"><b data-id="one"><b data-id="one"><b data-id="one"><p>',
    '<link rel=next rel=stylesheet href="/@">',
    '<link rel="stylesheet next" href="/@">',
    '<link rel=stylesheet itemprop=availability href="/@">',
    """<link title=' rel="icon" ' href="/@">""",
    '<link rel=icon style="background: url(/@.png)">',
    '<p style="background: URL(/@.png)">',
    '<p style="background: ur&#108;(/@.png)">',
]
READ_ATTRIBUTES = [
    *("href", "class", "id", "role", "hidden", "aria-label", "alt", "title", "download", "type", "value", "disabled"),
    *("selected", "lang", "datetime", "rel", "itemprop", "content", "data-testid", "DATA-TESTID", "xml:lang"),
    *("src", "srcset", "data-src", "data-srcset", "data-lazy-src", "data-original", "poster", "data", "xlink:href"),
    *("width", "height"),
]
_TAGS = ("script", "svg", "math", "textarea", "title", "style", "xmp", "select", "table", "td", "template", "noscript")
PIECES = [
    *(f"<{slash}{tag}>" for tag in (*_TAGS, "foreignObject", "desc", "iframe", "p") for slash in ("", "/")),
    *("<!--", "-->", "--!>", "<svg/>", "<![CDATA[", "]]>", "<", ">", "</", "'", '"', " ", "=", "/", "word", "@"),
    *("<a href=", "<img src=", "<input type=hidden value=", "<input value="),
    *("<p", "<b", "<img", "<a href=a", "<svg", " data-id=", ' data-id="@"', ' style="@"', " src=@", " class=", "\n"),
    *("<link rel=icon", "</script", "<!", "<?", ' style="background: url(@)"'),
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


@pytest.mark.parametrize("name", READ_ATTRIBUTES)
@pytest.mark.parametrize("tag", ["a", "base", "img", "input", "meta", "iframe", "svg"])
def test_an_attribute_that_a_watch_reads_counts(tag, name):
    assert not has_one_content_hash(f'<{tag} data-id=1 {name}="@" onload=a()></{tag}>')


@pytest.mark.parametrize("style", ["display: none", "VISIBILITY :hidden", "width:1px", "height: 0", "width:\xa00"])
def test_a_style_that_hides_a_picture_counts(style):
    shown, hidden = (versions(f'<img src=/a.png style="{each}">')[0] for each in ("color: red", style))
    assert len(embedded_in(read(shown))) > len(embedded_in(read(hidden)))
    assert content_hash(shown) != content_hash(hidden)


@pytest.mark.parametrize(
    ("one", "other", "is_same"),
    [
        ("<p class=a>", "<p data-new class=a onclick=b()>", True),
        ("<a href=a/>", '<a href=a data-id="1"/>', False),
        ("<a href=ab>", '<a href=a data-id="1"b>', False),
        ("<a title =b>", '<a title data-id="1" =b>', False),
        ('<p style="background: url(a)">', '<p style="" style="background: url(a)">', False),
        ('<p data-id=a">', '<p data-id=">', False),
        ("&amp;", "&am<!---->p;", False),
    ],
)
def test_an_attribute_may_come_and_go_unless_that_changes_its_neighbours(one, other, is_same):
    assert (content_hash(versions(one)[0]) == content_hash(versions(other)[0])) is is_same


def test_pages_with_one_content_hash_read_alike_however_their_markup_is_mangled():
    chance, alike = random.Random(1), 0
    for _ in range(3000):
        pieces = chance.choices(PIECES, k=chance.randint(1, 7))
        pieces.insert(chance.randint(0, len(pieces)), chance.choice(TOKENS))
        if has_one_content_hash(markup := "".join(pieces)):
            first, second = versions(markup)
            assert as_read(first) == as_read(second), markup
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


def test_a_page_on_which_only_unread_attributes_differ_is_not_stored(local):
    local.save()
    for build in range(3):
        local.site.page(f'<p data-build={build} style="order: {build}">Fare 2')
        local.fire()
    assert len(local.objects("snapshots/")) == 1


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
