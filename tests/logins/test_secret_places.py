"""A secret of the address or body goes out as it was written, only where it belongs, and costs no change."""

import json
import random

import pytest

from feedscout.document import parse_watch
from feedscout.fetch.http_request import HttpAuth, cookie_jar, prepared
from feedscout.fetch.masking import Masker
from feedscout.logins.secrets import credentials_of
from feedscout.model.credentials import InlineSecret
from feedscout.model.source import Source
from feedscout.pipeline.secret_moves import holds_secrets, with_references
from feedscout.pipeline.store import document_key
from feedscout.pipeline.sync import record_of
from feedscout.service.transfer import export_yaml

KEY, OTHER = "Zq81xTk40PvLm93Rb7Aw", "0BpR4d8Hs6Kj1Mx9Qe3Wu7Gz"
ORIGIN = "https://example.org"
PIECES = [
    *"aZ7+/=;~*:@,!$()'|[]{}^`?%é €\\\t",
    "%2f",
    "%2F",
    "%20",
    "%41",
    "%C3%A9",
    "%FF",
    ";format=html",
    KEY,
    "4711",
]
NAMES = ["api_key", "password", "user%5Bpassword%5D", "token", "key", "pin", "user", "q"]


def odd_document(chance):
    def value(*more):
        return "".join(chance.choices([*PIECES, *more], k=chance.randint(1, 5)))

    def pairs(*more):
        return [(name, value(*more)) for name in chance.choices(NAMES, k=chance.randint(1, 4))]

    def as_json(text):
        spelt = json.dumps(text, ensure_ascii=chance.random() < 0.5)
        return chance.choice([spelt, spelt.replace("/", "\\/"), "4711", "-0", "007"])

    bodies = [
        "&".join(map("=".join, pairs("\n", "#", '"'))) + chance.choice(["", "\n", "\r\n"]),
        "{" + ", ".join(f'"{name}": {as_json(text)}' for name, text in pairs("\n", '"', "&")) + "}\n",
        "<a>" + "".join(f"<{n[:8]}>{text}</{n[:8]}>" for n, text in pairs("&amp;", "&#38;", '"', ">", "\n")) + "</a>",
    ]
    url = f"{ORIGIN}/list?{'&'.join(map('='.join, pairs('<')))}"
    return {"url": url, "method": "POST", "body": chance.choice(bodies)}


def moved(local, watch):
    """The watch as the sync stage reads it after the move, and what adds its secrets to a request."""
    values = {}
    record = record_of(with_references(local.backend.secret_store, watch, values))
    assert not holds_secrets(record)
    stored = parse_watch({key: value for key, value in record.items() if key != "format"}, "default")
    credentials = credentials_of(stored, values.get)
    return stored, credentials and HttpAuth(credentials)


def raw(source):
    request = prepared(source, cookie_jar(), None)
    return request.url, request.body, dict(request.headers)


def test_the_move_changes_no_byte_of_a_request(local):
    chance, with_secrets = random.Random(15), 0
    for _ in range(600):
        watch = parse_watch(odd_document(chance), "default")
        stored, auth = moved(local, watch)
        sent = auth.with_values(stored.source) if auth else stored.source
        assert raw(sent) == raw(Source(url=watch.url, method="POST", body=watch.body))
        with_secrets += auth is not None
    assert with_secrets > 400


@pytest.mark.parametrize(
    "query", [f"api_key={KEY};format=html", f"token=exp=19~acl=/*~hmac={KEY}", f"api_key={KEY}+%2F="]
)
def test_an_odd_value_reaches_the_site_as_written_and_not_the_feed(local, site, query):
    local.save(path=f"/page?{query}")
    for day in ("Tuesday", "Friday"):
        site.page(f"<p>Parcels for {query} leave on {day}", f"/page?{query}")
        local.check_now()
    assert site.paths == [f"/page?{query}"] * 2
    assert len(local.changes()) == 1
    assert KEY.encode() not in local.feed() + export_yaml(local.account())


@pytest.mark.parametrize(
    ("link", "sent"),
    [
        ("/list?page=2&api_key=********", f"/list?page=2&api_key={KEY}"),
        ("/out?to=********", None),
        ("/out?password=********", None),
        ("/out?to=//example.net/?api_key=********", None),
        ("/out?to=//example.net/;api_key=********", None),
        ("/********", None),
    ],
)
def test_a_link_gets_a_secret_only_in_the_field_that_the_watch_has_it_in(local, link, sent):
    document = {"url": f"{ORIGIN}/list?api_key={KEY}", "method": "POST", "body": f"password={KEY}"}
    _, auth = moved(local, parse_watch(document, "default"))
    assert auth.with_values(Source(url=ORIGIN + link)).url == ORIGIN + (sent or link)


def test_a_secret_of_the_path_goes_only_after_the_same_start():
    watch = parse_watch({"url": ORIGIN + "/v1/${secret:s}/list"}, "default")
    auth = HttpAuth(credentials_of(watch, lambda _: KEY))
    links = ["/v1/********/list/2", "/out/********", "/out?/v1/********"]
    sent = [auth.with_values(Source(url=ORIGIN + link)).url.removeprefix(ORIGIN) for link in links]
    assert sent == [f"/v1/{KEY}/list/2", *links[1:]]


def test_a_picture_gets_neither_the_bodys_password_nor_a_key_in_the_place_of_a_token(local, site):
    site.page(f'<p>Hello, members<img src="/out?to=********"><img src="/chart.png?auth={OTHER}">', f"/p?api_key={KEY}")
    site.page('<p>Hello, members<img src="/out?to=********">', "/form")
    local.save(path=f"/p?api_key={KEY}", login={"bearer": OTHER}, check_embedded_resources=True)
    local.save("form", "/form", method="POST", body=f"password={KEY}", check_embedded_resources=True)
    for name in ("w", "form"):
        local.check_now(name)
    assert "/out?to=********" in site.paths
    assert [path for path in site.paths if KEY in path] == [f"/p?api_key={KEY}"]


def test_another_origin_gets_only_the_secret_that_the_site_handed_it(local):
    _, auth = moved(local, parse_watch({"url": f"{ORIGIN}/?api_key={KEY}&password={OTHER}"}, "default"))
    auth.without_values(Source(url=f"https://example.net/?api_key={KEY}"))
    link = "https://example.net/2?api_key={}&password=********"
    assert auth.with_values(Source(url=link.format("********"))).url == link.format(KEY)


@pytest.mark.parametrize(
    ("page", "masked"),
    [
        ('{"a":48151623,"pin": 4711}', '{"a":"********","pin": "********"}'),
        ("\ufeff[48151623, 48151623 ,-48151623]", '\ufeff["********", "********" ,"-********"]'),
        ('{"a":"ids: 48151623, 2","b":"\\"","c":48151623}', '{"a":"ids: ********, 2","b":"\\"","c":"********"}'),
        ('<p>Key: 48151623, "<script>{"a":48151623}</script>', '<p>Key: ********, "<script>{"a":"********"}</script>'),
        ("?a=%2248151623%22 \\u002248151623. pin=4711.", "?a=%22********%22 \\u0022********. pin=********."),
        ('{"a":[148151623,481516230,0.48151623,48151623.5],"pin":4711.5,"b":{"pin":47110}}', None),
    ],
)
def test_a_number_is_masked_whole_and_json_stays_valid(page, masked):
    masker = Masker(["48151623"], [InlineSecret(value="4711", escaping="form", name="pin")])
    assert masker.text(page) == masker.text(masked or page) == (masked or page)


def test_a_change_beside_a_repeated_number_is_told(local, site):
    local.save(path="/page?api_key=48151623", filters=[{"json": "price"}])
    for price in (10, 11):
        reply = json.dumps({"api_key": 48151623, "price": price})
        site.serve("/page?api_key=48151623", reply, content_type="application/json")
        local.check_now()
    assert [each.title for each in local.changes()] == ["10 → 11"]


@pytest.mark.parametrize(
    ("before", "after", "is_same_page"),
    [
        (f"?key={KEY}", f"?key={OTHER}", False),
        ("/${secret:x}", "/${secret:y}", False),
        ("/password/${secret:x}", "/password/${secret:y}", False),
        (f"?api_key={KEY}", f"?api_key={OTHER}", True),
        (f"?user=demo&pass={KEY}", f"?user=demo&pass={OTHER}", True),
        (f"?key={KEY}", "?key=${secret:x}", True),
        ("?key=${secret:x}", f"?key={KEY}", True),
    ],
)
def test_an_edit_keeps_the_baseline_only_if_it_surely_asks_for_the_same_page(local, site, before, after, is_same_page):
    local.account().set_secret("x", KEY)
    local.account().set_secret("y", OTHER)
    for path, day in ((before, "Tuesday"), (after, "Friday")):
        site.page(
            f"<p>Parcels leave on {day}", "/page" + path.replace("${secret:x}", KEY).replace("${secret:y}", OTHER)
        )
        local.save(path=f"/page{path}")
        assert local.check_now().error is None
    assert len(local.changes()) == is_same_page


def test_a_new_value_of_the_same_secret_keeps_the_baseline(local, site):
    for value, day in ((KEY, "Tuesday"), (OTHER, "Friday")):
        site.page(f"<p>Parcels leave on {day}", f"/page?key={value}")
        local.account().set_secret("x", value)
        local.save(path="/page?key=${secret:x}")
        local.check_now()
    assert len(local.changes()) == 1


@pytest.mark.parametrize(
    "body", [f"password={KEY}\n", f"<password>\n  {KEY}\n</password>", f'{{"password": "{KEY}\\n"}}', "p=${secret:x}"]
)
def test_a_value_is_masked_without_the_white_space_around_it(local, site, body):
    local.account().set_secret("x", f"{KEY}\n")
    local.save(method="POST", body=body)
    for day in ("Tuesday", "Friday"):
        site.page(f"<p>Parcels for {KEY}, as ever, leave on {day}")
        local.check_now()
    assert len(local.changes()) == 1
    assert KEY.encode() not in local.feed()


def test_a_header_that_repeats_the_key_is_sent_and_kept_secret(local, site):
    path = f"/page?api_key={KEY}&page=1"
    local.save(path=path, headers={"Referer": site.url + path, "Accept-Language": "de"})
    for day in ("Tuesday", "Friday"):
        site.page(f'<p>Parcels leave on <a href="{site.url}{path}2">{day}</a>', path)
        local.check_now()
    assert site.requests[-1].headers["Referer"] == site.url + path
    assert b"api_key=********&amp;page=12" in local.feed(form="json")
    export = export_yaml(local.account()).decode()
    assert "Accept-Language: de" in export
    assert KEY not in export + str(local.backend.table.get_many(local.rows()))


def test_a_public_field_gives_links_that_open_and_the_edit_is_no_change(local, site):
    path = f"/sheet?key={OTHER}&api_key={KEY}"
    for day, public in (("Tuesday", []), ("Tuesday", ["key"]), ("Friday", ["key"])):
        site.page(f"<p>Parcels of sheet {OTHER} leave on {day}", path)
        local.save(path=path, public_fields=public)
        local.check_now()
    (change,) = local.changes()
    assert change.link == f"{site.url}/sheet?key={OTHER}&api_key=********"
    assert not holds_secrets(local.backend.store.documents("default")[0].record)


def test_a_secret_stays_while_a_watch_that_was_written_into_the_table_uses_it(aws, site):
    watch = parse_watch({"id": "w", "url": f"{site.url}/page?api_key={KEY}"}, "default")
    aws.backend.table.put_all({document_key(watch.ref): {"url": watch.url}})
    aws.settle(lambda: True)
    aws.save("other", f"/page?api_key={KEY}")
    aws.account().remove(["other"])
    assert list(aws.account().secrets.users().values()) == [["w"]]
    aws.account().remove(["w"])
    assert aws.account().secrets.names() == []
