"""Secrets within a watch's address and body."""

import json
import logging
from urllib.parse import parse_qs, unquote, urlsplit

import pytest
import yaml
from lxml import etree

from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.service.transfer import export_opml, export_yaml
from tests.support.keyed_site import KEY, QUERY, KeyedSite, assert_no_secret, news_of
from tests.support.visitors import Program

RANDOM = "9f8e7d6c5b4a39281706f5e4d3c2b1a0"
AWKWARD = 'a/b c+d&e="f"\\<é>%41#?\''


@pytest.mark.parametrize(
    ("query", "secrets"),
    [
        ("api_key=abc&q=boats", ["abc"]),
        ("X-API-Key=abc&apiKey=def&access_token=g%2Fh", ["abc", "def", "g/h"]),
        ("user%5Bpassword%5D=a+b&client_secret=c", ["a b", "c"]),
        ("user=demo&pass=word&pin=1234", ["word", "1234"]),
        (f"key={RANDOM}&token={RANDOM}&appid={RANDOM}&sig={RANDOM}", [RANDOM] * 4),
        ("key=PROJ-12&token=ETH&pass=stelvio&pin=110001&keyword=boats&author=ann", []),
        (f"pageToken={RANDOM}&next_token={RANDOM}&sort_key={RANDOM}&id={RANDOM}", []),
        (f"token=0x{RANDOM}&key=reports/{RANDOM}.pdf&key=annual-report-2026-final&key=12345678901234567", []),
        ("secret=true&password=&api_key=********&api_key=${secret:shop}&q=password", []),
        ("q=1#password=abc", []),
        (f"api_key={RANDOM};format=html&password=ab;cd=e", [RANDOM, "ab;cd=e"]),
        (f"api_key={RANDOM}&again={RANDOM}&password=12&page=12", [RANDOM, RANDOM, "12"]),
    ],
)
def test_which_values_of_a_query_are_taken_for_secrets(query, secrets):
    assert parse_watch({"url": f"https://example.org/?{query}"}, "default").written_secrets == secrets


@pytest.mark.parametrize(
    ("body", "secrets"),
    [
        ('{"q": "password", "a": [{"apiKey": "a\\/\\u00e9"}], "key": "PROJ-12"}', ["a\\/\\u00e9"]),
        ('{"email": "a@example.org", "pin": 1234, "password": null}', ["1234"]),
        ("<login><user>demo</user><Password>a&amp;b</Password></login>", ["a&b"]),
    ],
)
def test_which_values_of_a_body_are(body, secrets):
    watch = parse_watch({"url": "https://example.org/", "method": "POST", "body": body}, "default")
    assert watch.written_secrets == secrets


@pytest.mark.parametrize(
    ("path", "body", "read"),
    [
        ("/?a=1&k=${secret:s}", None, lambda sent: parse_qs(urlsplit(sent.path).query)["k"][0]),
        ("/bot${secret:s}/list", None, lambda sent: unquote(sent.path.split("/")[1][3:])),
        ("/", "a=1&k=${ secret: s }", lambda sent: parse_qs(sent.body.decode())["k"][0]),
        ("/", '{"k": "${secret:s}"}', lambda sent: json.loads(sent.body)["k"]),
        ("/", '{"k": ${secret:s}}', lambda sent: json.loads(sent.body)["k"]),
        ("/", "<k>${secret:s}</k>", lambda sent: etree.fromstring(sent.body).text),
    ],
)
def test_a_reference_is_escaped_for_its_place_and_survives_an_export(local, site, path, body, read):
    account = local.account()
    account.set_secret("s", AWKWARD)
    local.save(path=path, **({"method": "POST", "body": body} if body else {}))
    local.check_now()
    assert read(site.requests[0]) == AWKWARD
    assert account.save([*map(account.parse, yaml.safe_load(export_yaml(account)))]) == {"w": "unchanged"}
    assert account.secrets.users() == {"s": ["w"]}


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"url": "https://${secret:s}.example.org/"}, "not in the host"),
        ({"url": "https://example.org/#${secret:s}"}, "after #"),
        ({"url": "https://example.org/?k=${secret:two words}"}, "write a secret as"),
        ({"url": "https://example.org/?k=${secret:s}"}, "url: there is no such secret"),
        ({"url": "https://example.org/a.pdf?k=${secret:s}", "module": "file"}, "type the full address again"),
    ],
)
def test_a_reference_that_cannot_work_is_refused(local, document, message):
    with pytest.raises(InputError, match=message):
        local.account().parse(document)


def test_written_values_are_sent_and_reach_nothing_else(world, site, hook, caplog):
    caplog.set_level(logging.DEBUG, "urllib3")
    keyed, account, call = KeyedSite(site), world.account(), Program(world)
    world.add_channel(hook.url)
    kinds = news_of(1) if world.backend.is_local else ("notice", "json")  # moto is slow
    documents = {name: keyed.documents()[name] for name in kinds}
    documents["notice"]["title"] = documents["notice"]["url"]
    watches = {name: account.parse(document) for name, document in documents.items()}
    account.save([*watches.values()])
    for edition in (0, 1):
        keyed.publish(edition)
        results = {name: world.check_now(watch.id) for name, watch in watches.items()}
    for name in kinds:
        (news,) = results[name].news
        assert news_of(1)[name] in news.title
    world.deliver()
    assert hook.site.requests
    ids, table = account.ids(), world.backend.table
    assert_no_secret(
        *(world.feed(watch_id, form) for watch_id in ids for form in ("rss", "atom", "json")),
        *(call("GET", f"/api/watches/{watch_id}{part}") for watch_id in ids for part in ("", "/history")),
        *(each.body for each in hook.site.requests),
        *(export(account) for export in (export_yaml, export_opml)),
        table.get_many(table.keys()),
        caplog.text,
    )
    assert "key=PROJ-12&api_key=${secret:auto-" in account.watch(watches["notice"].id).url
    again = [*map(account.parse, documents.values())]
    assert set(account.save(again).values()) == {"unchanged"}
    account.remove(ids)
    assert account.secrets.users() == {}


def test_a_default_id_cannot_be_used_to_guess_the_value(local):
    document = {"url": "https://example.org/list?password=guessable"}
    assert local.account("ann").parse(document).id != local.account().parse(document).id


def test_different_secrets_share_no_fetch_and_equal_ones_do(local, site):
    for name, key in {"a": "first-key", "b": "other-key", "c": "other-key"}.items():
        local.save(name, f"/page?api_key={key}")
    local.fire("a", "b", "c")
    assert site.paths == ["/page?api_key=first-key", "/page?api_key=other-key"]


def test_a_short_value_is_masked_after_its_name_and_nowhere_else(local, site):
    local.save(path="/page?api_key=42")
    for berth in (41, 42):
        site.page(f'<p>The ferry is at <a href="/b?api_key=42">berth {berth}</a> today', "/page?api_key=42")
        local.check_now()
    (change,) = local.changes()
    assert "41 → 42" in change.title
    assert b"api_key=42" not in local.feed()


def test_a_redirect_keeps_the_secret_on_the_watchs_origin(local, site):
    site.serve(f"/page?{QUERY}", status=302, location=f"/moved?k={QUERY[8:].lower().replace('harbour', 'Harbour')}")
    local.save(path=f"/page?{QUERY}")
    local.check_now()
    assert parse_qs(urlsplit(site.paths[1]).query) == {"k": [KEY]}


def test_a_redirect_in_which_the_site_passes_the_secret_on_is_followed_as_written(local, site, other_site):
    site.serve(f"/page?{QUERY}", status=302, location=other_site.page("<p>Fare 4", f"/page?{QUERY}"))
    local.save(path=f"/page?{QUERY}")
    local.check_now()
    other_site.page("<p>Fare 5", f"/page?{QUERY}")
    assert len(local.check_now().news) == 1
    assert QUERY.encode() not in local.feed()


def test_another_origin_gets_it_neither_by_a_mask_nor_in_the_body(local, site, other_site):
    site.serve(f"/page?{QUERY}", status=302, location=f"{other_site.url}/page?api_key=********")
    site.serve("/form", status=307, location=f"{other_site.url}/form")
    local.save(path=f"/page?{QUERY}")
    local.save("form", "/form", method="POST", body=QUERY)
    assert all("if you trust it, watch that address" in local.check_now(name).error for name in ("w", "form"))
    assert other_site.paths == ["/page?api_key=********"]


def test_a_conditional_request_is_made_with_the_secret(local, site):
    site.page("<p>Calm seas today", f"/page?{QUERY}", etag='"1"')
    local.save(path=f"/page?{QUERY}")
    local.check_now()
    assert local.check_now().error is None
    assert site.requests[-1].headers["If-None-Match"] == '"1"'


def test_a_new_key_or_a_name_for_it_keeps_the_baseline(local, site):
    site.page("<p>Parcels leave on Tuesday", "/page?api_key=the-first-key")
    local.save(path="/page?api_key=the-first-key")
    local.check_now()
    site.page("<p>Parcels leave on Friday", "/page?api_key=the-second-key")
    local.account().set_secret("shop", "the-second-key")
    local.save(path="/page?api_key=${secret:shop}")
    assert [news.title for news in local.check_now().news] == ["Parcels leave on Tuesday → Friday"]
    assert local.account().secrets.users() == {"shop": ["w"]}


def test_a_value_that_the_user_moves_by_hand_leaves_the_feed_and_the_baseline_stays(world, site):
    def publish(day):
        site.page(f"<p>Parcels leave on {day}<p>Served for dummy-in-path", "/v1/dummy-in-path/page")

    world.save(path="/v1/dummy-in-path/page")
    publish("Tuesday")
    world.check_now()
    world.account().set_secret("s", "dummy-in-path")
    world.save(path="/v1/${secret:s}/page")
    assert_no_secret(world.feed())
    publish("Friday")
    assert [news.title for news in world.check_now().news] == ["Parcels leave on Tuesday → Friday"]


def test_a_file_watchs_address_stays_as_it_is_and_the_export_says_so(local):
    local.save(path=f"/tides.pdf?{QUERY}", module="file")
    assert local.account().watch("w").url.endswith(QUERY)
    assert export_yaml(local.account()).startswith(b"# The address of w seems to hold a secret.")
    assert_no_secret(export_opml(local.account()))


@pytest.mark.browser
def test_a_rendered_page_has_the_value_in_its_address_and_the_feed_has_not(local, site):
    local.save(path=f"/page?{QUERY}", render="always")
    for day in ("Tuesday", "Friday"):
        key = "new URLSearchParams(location.search).get('api_key')"
        draw = f"document.querySelector('p').append('Parcels leave on {day} for ', {key}, ' of ', {key}.length)"
        site.page(f"<p></p><script>{draw}</script>", f"/page?{QUERY}")
        assert local.check_now().error is None
    (change,) = local.changes()
    assert f"for ******** of {len(KEY)}" in change.summary
    assert_no_secret(local.feed(), local.backend.table.get_many(local.rows()))
