"""`defaults:` beside `watches:` in a list."""

import json

import jsonschema
import pytest

from tests.support.reading import changes_in, swaps

DEFAULTS = {"triggers": ["every 6h"], "tags": ["shop"], "headers": {"X-A": "1"}, "sensitivity": "high"}
WATCHES = [
    "https://example.org/bare",
    {"url": "https://example.org/own", "tags": ["news"], "headers": {"X-B": "2"}},
    {"url": "https://example.org/plain", "triggers": None, "tags": [], "headers": None, "sensitivity": None},
]
YAML = """\
Watches:
  - https://example.org/bare
  - {url: 'https://example.org/own', TAGS: news, headers: {X-B: 2}}
  - url: https://example.org/plain
    Triggers: null
    tags: []
    headers:
    sensitivity: ~
DEFAULTS:
  triggers: every 6h
  Tags: shop
  headers: {X-A: 1}
  sensitivity: high
"""
THREE = "\nwatches: [example.org/a, example.org/b, example.org/c]"


@pytest.fixture
def write(tmp_path):
    def written(text, name="watches.yaml"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return tmp_path / name

    return written


@pytest.mark.parametrize("command", ["apply", "import"])
@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("w.yaml", YAML),
        ("w.yml", "\ufeff" + YAML.replace("\n", "\r\n")),
        ("w.json", json.dumps({"defaults": DEFAULTS, "watches": WATCHES})),
    ],
    ids=["yaml", "windows", "json"],
)
def test_a_watchs_key_replaces_the_default_whole_and_null_undoes_it(cli, write, command, name, text):
    cli(command, write(text, name))
    assert [[each[key] for key in DEFAULTS] for each in json.loads(cli("list", "--json"))] == [
        [["every 6h"], ["shop"], {"X-A": "1"}, "high"],
        [["every 6h"], ["news"], {"X-B": "2"}, "high"],
        [["every 1h"], [], {}, "normal"],
    ]


def test_default_filters_and_tags_reach_the_feed(cli, site, write):
    url = site.page("<main>Fare 2</main><p>Advert one")
    file = write(f"defaults: {{tags: sea, filters: [css: main]}}\nwatches: ['{url}']")
    cli("apply", file)
    cli("check")
    site.page("<main>Fare 3</main><p>Advert two")
    cli("check", "--tag", "sea")
    assert swaps(changes_in(cli("feed", "--tag", "sea").encode())) == [("2", "3")]
    assert "1 unchanged" in cli("apply", file)
    cli("pause", "--tag", "sea")
    assert "resumed, as the list does not say `paused: true`" in cli("apply", file)


@pytest.mark.parametrize("command", ["apply", "import"])
@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("defaults: {triggers: every 0m}" + THREE, "defaults: triggers, item 1"),
        ("defaults: {filters: [css: 'p[']}" + THREE, "defaults: filters, item 1"),
        ("defaults: {trigger: daily}" + THREE, "defaults: unknown key 'trigger'; did you mean 'triggers'?"),
        ("defaults: {URL: example.org}" + THREE, "defaults: `url` cannot be a default"),
        ("defaults: {id: a}" + THREE, "defaults: `id` cannot be a default"),
        ("defaults: {tags: a, Tags: b}" + THREE, "defaults: a key is given twice"),
        ("defaults:\n- tags: a" + THREE, "defaults: write a watch's keys here"),
        ("defaults: {tags: a}\nDefaults: {tags: b}" + THREE, "a key is given twice"),
        ("default: {tags: a}" + THREE, "did you mean 'defaults'?"),
        ("defaults:\ntags: a" + THREE, "indent it under `defaults`"),
        ("defaults: {tags: a}\n---\n- url: example.org", "`defaults` needs the list of watches beside it"),
        ("- defaults: {tags: a}\n- url: example.org", "`defaults` is not an item of the list"),
    ],
)
def test_an_error_in_the_defaults_is_told_once_and_saves_nothing(cli, write, command, text, cause):
    printed = cli(command, write(text), status=2)
    assert (printed.count(cause), printed.count("watches.yaml")) == (1, 1), printed
    assert json.loads(cli("list", "--json")) == []


@pytest.mark.parametrize(
    ("default", "cause"),
    [
        ("login: {bearer: '${NOT_SET}'}", "NOT_SET"),
        ("login: {bearer: {secret: lost}}", "no such secret"),
        ("notify: pager", "pager"),
    ],
)
def test_so_is_a_variable_secret_or_channel_that_is_missing(cli, write, default, cause):
    (line,) = cli("apply", write(f"defaults: {{{default}}}{THREE}"), status=2).splitlines()
    assert "watches.yaml: defaults: " in line
    assert cause in line


def test_a_default_login_takes_its_variable_and_each_watchs_own_site(cli, write, monkeypatch):
    monkeypatch.setenv("WORD", "marker-1234")
    login = "{form: {url: /login, username: ann, password: '${WORD}'}}"
    cli("apply", write(f"defaults: {{login: {login}}}\nwatches: [example.com/a, example.org/b]"))
    printed = cli("list", "--json")
    urls = [each["login"]["form"]["url"] for each in json.loads(printed)]
    assert urls == ["https://example.com/login", "https://example.org/login"]
    assert "marker" not in printed


def test_a_default_that_does_not_go_with_one_watch_is_that_watchs_error(cli, write):
    file = write("defaults: {body: q=1}\nwatches: [{url: example.org/a, method: POST}, {id: b, url: example.org/b}]")
    assert "watch 2 (b): a body needs" in cli("apply", file, status=2)


def test_defaults_may_be_empty_and_hold_for_their_own_document(cli, write):
    cli("apply", write("defaults: {tags: a}\nwatches: [example.org/a]\n---\ndefaults:\nwatches: [example.org/b]"))
    assert [each["tags"] for each in json.loads(cli("list", "--json"))] == [["a"], []]


def test_the_schema_of_a_list_has_defaults(cli):
    validator = jsonschema.Draft202012Validator(json.loads(cli("schema", "--list")))
    validator.validate({"defaults": DEFAULTS, "watches": WATCHES})
    for wrong in ({"url": "https://example.org/"}, {"id": "a"}, {"paused": []}):
        assert not validator.is_valid({"defaults": wrong, "watches": WATCHES})
