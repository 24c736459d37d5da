"""The watch document: what is accepted, what it means, and how a mistake is named."""

import json

import pytest

from feedscout.document import document_of, parse_watch
from feedscout.errors import InputError
from feedscout.model.headers import is_secret

URL = "https://example.org/prices"


def watch(**keys):
    return parse_watch({"url": URL, **keys}, "ann")


def test_only_the_url_is_required():
    found = watch()
    assert (found.owner, found.title, found.tags, found.filters, found.module) == ("ann", None, (), (), "auto")
    assert (found.triggers, found.timezone) == (("every 1h",), "UTC")
    assert (found.always_refresh, found.paused, found.trusted) == (False, False, False)
    assert (found.method, found.headers, found.body) == ("GET", {}, None)


@pytest.mark.parametrize("document", [{}, {"url": " "}, {"url": None, "title": "Prices"}])
def test_a_watch_without_a_url_is_refused(document):
    with pytest.raises(InputError, match="url: this is required"):
        parse_watch(document, "ann")


@pytest.mark.parametrize("document", [None, 7, [URL]])
def test_a_watch_is_a_mapping(document):
    with pytest.raises(InputError, match="a watch is a mapping"):
        parse_watch(document, "ann")


def test_the_default_id_is_readable_and_differs_between_addresses():
    assert watch().id.startswith("example-org-prices-")
    assert len({watch(url=URL + ending).id for ending in ("", "/", "?page=2", "#top")}) == 4


def test_a_watch_survives_being_written_out_and_read_again():
    full = watch(
        title="Prices",
        tags=["shop"],
        triggers=["0 8 * * MON", "every 6h"],
        timezone="Europe/Budapest",
        method="POST",
        headers={"Accept": "text/html"},
        body="q=1",
        filters=[{"css": "main"}, {"drop_lines": ["a", "b"]}],
    )
    assert parse_watch(json.loads(json.dumps(document_of(full))), "ann") == full


@pytest.mark.parametrize(
    ("keys", "advice"),
    [
        ({"trigger": "every 1h"}, "unknown key 'trigger'; did you mean 'triggers'"),
        ({"time_zone": "UTC"}, "did you mean 'timezone'"),
        ({"zzz": 1}, "choose from id, url"),
        ({"trusted": True}, "unknown key 'trusted'"),
        ({"owner": "bob"}, "unknown key 'owner'"),
        ({"filters": [{"css": "p"}, {"drop_line": "a"}]}, "filters, item 2: .* did you mean 'drop_lines'"),
        ({"filters": [{"css": {"selecter": "p"}}]}, "did you mean 'selector'"),
        ({"module": "dif"}, "did you mean 'diff'"),
    ],
)
def test_an_unknown_name_is_refused_with_the_nearest_valid_one(keys, advice):
    with pytest.raises(InputError, match=advice):
        watch(**keys)


@pytest.mark.parametrize(
    ("sloppy", "clean"),
    [
        ({" Always-Refresh ": " Yes "}, {"always_refresh": True}),
        ({"paused": "FALSE"}, {}),
        ({"title": None, "tags": "", "module": " "}, {}),
        ({"id": 2027}, {"id": "2027"}),
        ({"title": " Two\n words "}, {"title": "Two words"}),
        ({"tags": "shop, food,, shop"}, {"tags": ["shop", "food"]}),
        ({"triggers": " every  6h "}, {"triggers": ["every 6h"]}),
        ({"timezone": " america/new york"}, {"timezone": "America/New_York"}),
        ({"method": "post "}, {"method": "POST"}),
        ({"headers": {" Accept ": " text/html "}}, {"headers": {"Accept": "text/html"}}),
        ({"filters": {"Drop Lines": "a"}}, {"filters": [{"drop_lines": "a"}]}),
        ({"module": "Diff "}, {"module": "diff"}),
    ],
)
def test_a_sloppy_spelling_means_the_same(sloppy, clean):
    assert watch(**sloppy) == watch(**clean)


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"id": "a/b"}, "id: .* 1 to 64 letters"),
        ({"id": "a" * 65}, "id: .* 1 to 64 letters"),
        ({"url": URL + "a" * 4000}, "url: .* at most 4000"),
        ({"title": "a" * 201}, "title: .* at most 200"),
        ({"tags": list("abcdefghijk")}, "tags: .* at most 10"),
        ({"tags": ["a" * 61]}, "tags, item 1: .* at most 60"),
        ({"triggers": []}, "triggers: .* at least 1"),
        ({"triggers": [f"every {n}h" for n in range(1, 12)]}, "triggers: .* at most 10"),
        ({"triggers": [f"{n} 8 1,L * MON" for n in range(7)]}, "over 20 schedules"),
        ({"timezone": "Mars/Olympus"}, "unknown time zone"),
        ({"timezone": "../UTC"}, "unknown time zone"),
        ({"paused": "maybe"}, "paused: .* boolean"),
        ({"method": "DELETE"}, "method: "),
        ({"body": "q=1"}, "needs `method: POST`"),
        ({"method": "POST", "body": "a" * 16_001}, "body: .* at most 16000"),
        ({"headers": {f"X-{n}": "a" for n in range(31)}}, "headers: .* up to 30"),
        ({"headers": {f"X-{n}": "a" * 8000 for n in range(5)}}, "at most 32,000 bytes"),
        ({"headers": {"X-A": "one\r\nX-B: two"}}, "must be one line"),
        ({"headers": {"X A": "a"}}, "not a header name"),
        ({"headers": {"host": "example.net"}}, "sets host itself"),
        ({"headers": {"Accept": "a", "accept": "b"}}, "given twice"),
        ({"URL": URL}, "given twice"),
        ({"filters": [{"css": "p"}] * 31}, "filters: .* at most 30"),
        ({"filters": [{"css": None}]}, "css: it has no value"),
        ({"filters": [{"drop_lines": None}]}, "it has no value"),
        ({"filters": [{"css": "p", "remove": "b"}]}, "each filter is its own list item"),
        ({"filters": [{"keep_lines": "a"}, {"css": "p"}]}, "must come before keep_lines"),
    ],
)
def test_a_value_that_is_wrong_or_over_its_limit_is_named(keys, reason):
    with pytest.raises(InputError, match=reason):
        watch(**keys)


def test_several_mistakes_are_told_at_once():
    with pytest.raises(InputError, match=r"triggers, item 1: 'often'.*; timezone: "):
        watch(triggers="often", timezone="here")


@pytest.mark.parametrize(
    ("typed", "address"),
    [
        ("https://münchen.example/straße/", "https://xn--mnchen-3ya.example/stra%C3%9Fe/"),
        ("https://xn--mnchen-3ya.example/stra%C3%9Fe/", "https://xn--mnchen-3ya.example/stra%C3%9Fe/"),
        (" HTTPS://Example.ORG:443/a/../B c ", "https://example.org/B%20c"),
        ("example.org:8443/a?b=100%", "https://example.org:8443/a?b=100%"),
        ("http://example.org", "http://example.org/"),
        ("https://example.org/out?to=https://example.net/", "https://example.org/out?to=https://example.net/"),
    ],
)
def test_an_address_is_spelt_as_a_browser_would_send_it(typed, address):
    assert watch(url=typed).url == address
    assert watch(url=typed) == watch(url=address)


@pytest.mark.parametrize("spelling", ["file:{}", "FILE://{}", " file://{}", "fi\tle://{}", "view-source:file://{}"])
def test_a_file_address_is_refused_in_any_spelling(spelling, tmp_path):
    with pytest.raises(InputError, match=r"scheme .* is not allowed"):
        watch(url=spelling.format(tmp_path / "notes.txt"))


@pytest.mark.parametrize("typed", [f"{URL} {URL}", f"{URL}\nexample.net/jobs"])
def test_two_addresses_are_not_joined_into_one(typed):
    with pytest.raises(InputError, match="write one address"):
        watch(url=typed)


def test_a_password_in_the_address_is_refused_and_not_repeated():
    with pytest.raises(InputError, match="user name or password") as refusal:
        watch(url="https://ann:hunter2@example.org/")
    assert "hunter2" not in str(refusal.value)


def test_headers_that_look_like_secrets_are_told_from_others():
    secret = ["Authorization", "cookie", "X-Auth", "X-Api-Key", "api_key", "apikey", "X-Access-Key", "X-Session-Id"]
    plain = ["Accept", "Accept-Language", "User-Agent", "Referer", "X-Author", "X-Keyword"]
    assert [name for name in secret + plain if is_secret(name)] == secret
