"""The API, on both back ends. Every reply is checked against the API's own description."""

import json
import re
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import jsonschema
import pytest
import yaml

from feedscout.admin.routing import MAX_JSON_BYTES
from feedscout.document import WatchDocument, document_of, parse_watch
from feedscout.model.watch import WatchRef
from feedscout.pipeline.store import document_key
from feedscout.service.access import Access
from tests.support.members import PASSWORD, Members
from tests.support.publisher import Publisher
from tests.support.visitors import Program, Stranger
from tests.test_manual import BLOCKS


class Described(Program):
    def __call__(self, method, path, document=None, status=None):
        reply = super().__call__(method, path, document, status)
        description = Stranger(self.world).send("GET", "/api/openapi.json").json
        paths = sorted(description["paths"].items(), key=lambda pair: "{" in pair[0])
        own = path.partition("?")[0]
        replies = next(found for name, found in paths if re.fullmatch(re.sub(r"{\w+}", "[^/]+", name), own))
        replies = replies[method.lower()]["responses"]
        if content := replies["4XX" if (status or 0) >= 400 else min(replies)].get("content"):
            jsonschema.validate(
                reply, content["application/json"]["schema"] | {"components": description["components"]}
            )
        return reply


@pytest.fixture
def api(world):
    return Described(world)


def test_a_watch_from_creation_to_deletion(api, world, site):
    made = api("POST", "/api/watches", {"url": site.page("<p>Fare 2"), "id": "révi"}, 201)
    path = "/api/watches/r%C3%A9vi"
    assert (made["status"], made["triggers"], api("GET", path)) == ("new", ["every 1h"], world.show("révi"))
    assert [entry["is_status"] for entry in api("POST", f"{path}/check")["entries"]] == [True]
    site.page("<p>Fare 3")
    assert [entry["title"] for entry in api("POST", f"{path}/check")["entries"]] == ["Fare 2 → 3"]
    assert (api("POST", f"{path}/pause")["status"], world.schedules()) == ("paused", [])
    assert api("POST", f"{path}/resume")["status"] == "ok"
    rotated = api("POST", f"{path}/rotate")["feed_url"]
    assert (world.download(made["feed_url"]), b"Fare 2" in world.download(rotated)) == (None, True)
    assert api("DELETE", path, status=204) is None
    assert "there is no watch" in api("GET", path, status=404)["error"]


def test_patch_keeps_the_other_keys_and_put_does_not(api, world):
    world.save(title="Fares", tags=["a"], triggers=["every 2h"])
    patched = api("PATCH", "/api/watches/w", {"Tags": ["b"], "title": None})
    assert (patched["tags"], patched["title"], patched["triggers"]) == (["b"], None, ["every 2h"])
    assert api("PUT", "/api/watches/w", patched | {"title": "Read and sent back"})["tags"] == ["b"]
    assert api("PUT", "/api/watches/w", {"url": patched["url"]})["triggers"] == ["every 1h"]
    api("PUT", "/api/watches/other", {"url": patched["url"]}, 404)
    assert api("PATCH", "/api/watches/w", {"id": "other"}, 422)["detail"][0]["field"] == "id"


def test_creating_never_overwrites(api, site):
    document = {"url": f"{site.url}/page"}
    first = api("POST", "/api/watches", document)["id"]
    api("POST", "/api/watches", document, 409)
    api("POST", "/api/watches", document | {"id": first, "title": "Other"}, 409)
    assert api("POST", "/api/watches", document | {"title": "Other"})["id"] == f"{first}-2"
    api("POST", "/api/watches", document | {"title": "Other"}, 409)


@pytest.mark.parametrize(
    ("keys", "field"),
    [
        ({"url": None}, "url"),
        ({"url": "file:///etc/passwd"}, "url"),
        ({"trigers": []}, "trigers"),
        ({"triggers": ["often"]}, "triggers"),
        ({"filters": [{"css": "<"}]}, "filters"),
        ({"module": {"diff": {"only": "x"}}}, "module"),
        ({"body": "a=1"}, "body"),
        ({"title": "\ud800"}, "title"),
        ({"login": {"bearer": {"secret": "missing"}}}, "login"),
        ({"headers": {"X-Api-Key": {"secret": "missing"}}}, "headers"),
    ],
)
def test_a_bad_document_gives_422_with_the_field(local, keys, field):
    reply = Described(local)("POST", "/api/watches", {"url": "https://example.org/"} | keys, 422)
    assert ([problem["field"] for problem in reply["detail"]], local.account().ids()) == ([field], [])


@pytest.mark.parametrize(
    ("body", "status"),
    [(b"", 400), (b"{", 400), (b"\xff", 400), (b"[" * 50_000, 400), (b"[]", 422), (b" " * MAX_JSON_BYTES + b"{}", 413)],
    ids=range(6),
)
def test_a_body_that_is_no_document_is_refused(local, body, status):
    answer = Program(local).send("POST", "/api/watches", body)
    assert (answer.status, bool(answer.json["error"])) == (status, True)


def test_the_servers_environment_is_never_read(local, site, monkeypatch):
    monkeypatch.setenv("SERVER_SECRET", PASSWORD)
    Program(local)("POST", "/api/watches/preview", {"url": site.page("<p>A"), "headers": {"X-Key": "${SERVER_SECRET}"}})
    assert site.requests[0].headers["X-Key"] == "${SERVER_SECRET}"


def test_lists_are_paged_and_searched(api, world):
    for name in "edcba":
        world.save(name, tags=["vowel"] if name in "ae" else [], title=f"Pier {name}, north", paused=name == "c")

    def pages(path):
        while path:
            page = api("GET", path)
            yield "".join(watch["id"] for watch in page["watches"])
            path = page["next"]

    assert list(pages("/api/watches?limit=2")) == ["ab", "cd", "e"]
    assert list(pages("/api/watches?limit=1&tag=Vowel")) == ["a", "e"]
    assert list(pages("/api/watches?q=NORTH+d,")) == ["d"]
    assert list(pages("/api/watches?status=paused")) == ["c"]
    for query, field in (("limit=0", "limit"), ("limit=x", "limit"), ("status=pasued", "status")):
        assert api("GET", f"/api/watches?{query}", status=422)["detail"][0]["field"] == field


def test_history_is_paged_and_any_two_versions_can_be_compared(api, world, site):
    world.save(filters=[{"if_lacks": "Sold out"}])
    for fare, minutes in ((2, 1), (3, 2), (3, 3), (4, 4)):
        site.page(f"<p>Fare {fare}<p>Updated {minutes} minutes ago")
        world.check_now()
    first = api("GET", "/api/watches/w/history?limit=2")
    titles = [entry["title"] for page in (first, api("GET", first["next"])) for entry in page["entries"]]
    assert titles == ["Fare 3 → 4", "Fare 2 → 3", "Now watching"]
    newest, _, oldest = (version["number"] for version in first["versions"])
    difference = api("GET", f"/api/watches/w/diff?from={oldest}&to={newest}")
    assert (difference["entry"]["title"], len(difference["ignored"])) == ("Fare 2 → 4", 1)
    assert api("GET", f"/api/watches/w/diff?from={newest}&to={oldest}&strict=true")["ignored"] == []
    assert api("GET", f"/api/watches/w/diff?from={newest}&to={newest}")["entry"] is None
    api("GET", f"/api/watches/w/diff?from=1&to={newest}", status=404)


def test_a_preview_saves_no_watch_and_keeps_to_the_minimum_period(api, world, site):
    world.configure(min_period=60)
    url = site.page("<p>Fare 2<p>Visitors")
    assert api("POST", "/api/watches/preview", {"url": url})["watched"] == ["Fare 2", "Visitors"]
    assert api("POST", "/api/watches/preview", {"url": url, "filters": [{"drop_lines": "Vis"}]})["watched"] == [
        "Fare 2"
    ]
    assert (len(site.requests), api("GET", "/api/watches")["total"]) == (1, 0)
    world.wait(minutes=2)
    world.save()
    world.check_now()
    assert "matches nothing" in api("POST", "/api/watches/preview", {"url": url, "filters": [{"css": "h1"}]})["error"]
    assert len(site.requests) == 2


def test_a_file_watch_is_previewed_checked_in_the_background_and_pinned(api, world, site):
    shop = Publisher(site)
    shop.offer("terms.pdf", "rates-2031-08.pdf")
    document = {"id": "w", "url": shop.url("rates-2031-05.pdf"), "module": "file"}
    assert api("POST", "/api/watches/preview", document)["file_url"] == shop.url("rates-2031-08.pdf")
    api("POST", "/api/watches", document)
    assert api("POST", "/api/watches/w/check")["outcome"] == "running"
    api("POST", "/api/watches/w/pin", {"url": shop.url("terms.pdf")})
    world.check_now()
    assert api("GET", "/api/watches/w")["file_url"] == shop.url("terms.pdf")


def test_a_secret_goes_in_and_never_comes_out(api, world, site):
    members = Members(site)
    members.page("<p>Dues 5")
    replies = [
        api("PUT", "/api/secrets/club", {"value": PASSWORD}),
        api("POST", "/api/watches/preview", {"url": f"{site.url}/page", "login": members.login()}),
        api("POST", "/api/watches", {"id": "v", "url": f"{site.url}/page", "login": members.login()}),
        api(
            "POST",
            "/api/watches",
            {"id": "w", "url": f"{site.url}/page", "login": members.login(password={"secret": "club"})},
        ),
        api("POST", "/api/watches/w/check"),
        api("GET", "/api/watches"),
        api("GET", "/api/secrets"),
        api("DELETE", "/api/secrets/club", status=409),
    ]
    assert PASSWORD not in json.dumps(replies)
    assert (replies[1]["watched"], replies[4]["outcome"]) == (["Dues 5"], "checked")
    assert {"name": "club", "watches": ["w"]} in replies[6]["secrets"]


def test_an_unforeseen_fault_gives_500_and_no_detail(local, monkeypatch):
    monkeypatch.setattr("feedscout.admin.api.summaries_of", lambda *_: {}[PASSWORD])
    assert PASSWORD not in Program(local)("GET", "/api/watches", status=500)["error"]


def test_a_fault_of_the_vault_is_not_repeated_to_the_user(local, site, monkeypatch):
    def denied(_, key):
        if key.startswith("sessions/"):
            raise PermissionError("the role arn:aws:iam::1:role/admin may not")
        return "0" * 64

    monkeypatch.setattr("feedscout.local.vault.FileVault.get", denied)
    document = {"url": site.page("<p>Text"), "login": {"bearer": PASSWORD}}
    assert "arn:" not in Program(local)("POST", "/api/watches/preview", document, 500)["error"]


def test_the_schema_takes_every_watch_in_the_manual_and_refuses_a_typo(cli):
    one, many = json.loads(cli("schema")), json.loads(cli("schema", "--list"))
    jsonschema.Draft202012Validator.check_schema(many)
    assert list(one["properties"]) == list(WatchDocument.model_fields)
    for block in (block for block in BLOCKS if block.kind == "yaml"):
        written = yaml.safe_load(block.text)
        is_part = block.text.startswith(("filters:", "module:"))
        jsonschema.validate([{"url": "example.org"} | written] if is_part else written, many)
    jsonschema.validate(document_of(parse_watch({"url": "example.org"}, "ann")), one)
    for wrong in ({"titel": "x"}, {"filters": [{"css": {"selectr": "p"}}]}, {"module": {"diff": {"only": "x"}}}):
        assert not jsonschema.Draft202012Validator(one).is_valid({"url": "example.org"} | wrong)


def test_patch_fixes_an_invalid_item_and_loses_none_of_it(api, world, site):
    item = {"url": site.url, "tags": ["a"], "paused": True, "triggers": "often", "titel": "x"}
    world.backend.table.put_all({document_key(WatchRef("default", "w")): item})
    world.settle(lambda: True)
    assert api("PATCH", "/api/watches/w", {"title": "x"}, 422)["detail"][0]["field"] == "titel"
    assert api("PATCH", "/api/watches/w", {"titel": None}, 422)["detail"][0]["field"] == "triggers"
    watch = api("PATCH", "/api/watches/w", {"titel": None, "triggers": None})
    assert (watch["tags"], watch["status"]) == (["a"], "paused")


def test_parallel_requests_lose_nothing_and_keep_to_the_quota(local, site):
    local.backend = replace(local.backend, sleep=time.sleep)
    program = Program(local)

    def at_once(method, path, documents):
        with ThreadPoolExecutor(len(documents)) as pool:
            answers = pool.map(lambda each: program.send(method, path, json.dumps(each).encode()), documents)
            return sorted(answer.status for answer in answers)

    documents = [{"url": f"{site.url}/{n}", "paused": True} for n in range(4)]
    assert at_once("POST", "/api/watches", [each | {"id": "w"} for each in documents]) == [201, 409, 409, 409]
    changes = {"title": "T", "tags": ["a"], "timezone": "Asia/Tokyo", "always_refresh": True}
    assert at_once("PATCH", "/api/watches/w", [{key: value} for key, value in changes.items()]) == [200] * 4
    assert {key: local.show()[key] for key in changes} == changes
    Access(local.backend).set_quota("default", 2)
    assert at_once("POST", "/api/watches", documents).count(201) <= 1
