"""Watch lists and config files as people type them: each reads like a clean file, or the message names the cause."""

import json
from functools import partial

import pytest

from feedscout.cli.transfer import read_watches
from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.importing.syntax import MAX_LIST_BYTES

parse = partial(parse_watch, owner="ann")

DOCUMENTS = [
    {"id": "menu", "url": "https://example.org/menu", "title": "Café", "paused": True, "filters": [{"css": "#day"}]},
    {"url": "https://example.org/jobs"},
]
WATCHES = [parse(document) for document in DOCUMENTS]
JSON = json.dumps(DOCUMENTS, indent=2, ensure_ascii=False)
YAML = """\
- id: menu
  url: https://example.org/menu
  title: Café
  paused: true
  filters:
    - css: "#day"
- url: https://example.org/jobs
"""
ONE = "- url: https://example.org/\n"


@pytest.fixture
def read(tmp_path):
    def read(content, name="watches.yaml"):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_watches(path, parse)

    return read


@pytest.mark.parametrize(("name", "text"), [("watches.yaml", YAML), ("WATCHES.JSON", JSON), ("list.txt", JSON)])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_byte_order_mark_and_line_endings_make_no_difference(read, name, text, encoding, newline):
    assert read(("\ufeff" + text.replace("\n", newline)).encode(encoding), name) == WATCHES


@pytest.mark.parametrize(
    "text",
    [
        pytest.param(YAML, id="clean"),
        pytest.param(YAML.replace("url", "URL").replace("css", "CSS").replace("true", "YES"), id="letter case"),
        pytest.param(YAML.replace(": ", " :   ").replace("\n", "  \n"), id="stray spaces"),
        pytest.param("\n" + YAML.replace("\n", "\n\n") + "-\n- ''\n- {}\n", id="empty rows"),
        pytest.param("# My watches\n---\n" + YAML.replace("true", "true #for now"), id="comments"),
        pytest.param("Watches:\n" + YAML, id="under a key"),
        pytest.param(YAML.replace("- url: https://", "- "), id="a bare address"),
        pytest.param(YAML.replace("- url:", "---\nurl:"), id="two documents"),
    ],
)
def test_a_list_typed_another_way_reads_the_same(read, text):
    assert read(text) == WATCHES


def test_json_may_be_indented_with_tabs(read):
    assert read(json.dumps(DOCUMENTS, indent="\t"), "watches.json") == WATCHES


def test_values_stay_as_typed(read):
    (watch,) = read(ONE + "  id: 010\n  title: 2027-01-01\n  tags: [no, 1.10, 12:30]")
    assert (watch.id, watch.title, watch.tags) == ("010", "2027-01-01", ("no", "1.10", "12:30"))
    assert read('{"id": 1.10, "url": "example.org"}', "watches.json")[0].id == "1.10"


def test_watches_can_share_settings_by_an_anchor(read):
    watches = read("- &shop {url: example.org/a, tags: [shop]}\n- <<: *shop\n  url: example.org/b")
    assert [(watch.url, watch.tags) for watch in watches] == [(f"https://example.org/{n}", ("shop",)) for n in "ab"]


@pytest.mark.parametrize(("name", "text"), [("a.yaml", ""), ("a.yaml", "# none"), ("a.json", "\n"), ("a.json", "[]")])
def test_an_empty_file_holds_no_watches(read, name, text):
    assert read(text, name) == []


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("My watches\n\n" + YAML, "line 1: .* take out the title"),
        ("\ufeff# 2027\r\nWatches\r\n" + YAML, "line 2: .* take out the title"),
        ("My watches:\n" + YAML, "'My watches' stands above the list"),
        ("example.org/a\nexample.org/b\n", "begin each one with `- url: `"),
        (YAML.replace("  ", "\t"), "line 2: .* not tabs"),
        (YAML.replace("title: ", "title:\t"), "line 3: .* not tabs"),
        (YAML.replace("id: ", "id:\u00a0"), "no-break space"),
        (f"```yaml\n{YAML}```", "line 1: .* take out the ``` lines"),
        (YAML.encode("cp1252"), "save it as UTF-8"),
        (b"PK\x03\x04\x00", "not UTF-8 text"),
        (ONE + "  url: https://example.net/", "line 1: the key 'url' is given twice"),
        (ONE + "  triggers: */5 * * * *", "line 2: .* in quotes"),
        (ONE + "  triggers: [@daily]", "line 2: .* in quotes"),
        (ONE + "  title: Menu: today", "line 2: .* in single quotes"),
        (ONE + "  title: !!bool maybe", "line 2: .* begins with ! needs quotes"),
        (ONE + "  filters:\n    - css: #day", "line 3: .* put the value in quotes"),
        (ONE + "  filters:\n    - css: main #day", "line 3: .* put the value in quotes"),
        (ONE + "  filters:\n    - drop_lines: Order #\\d+", "line 3: .* put the value in quotes"),
        (ONE + "  filters:\n    - drop_lines: [0-9]+ views", "line 3: .* in single quotes"),
        (ONE + '  filters:\n    - drop_lines: "\\d views"', "line 3: .* backslash in single quotes"),
    ],
)
def test_a_syntax_error_in_yaml_is_named_with_its_file(read, content, cause):
    with pytest.raises(InputError, match=rf"watches\.yaml: .*{cause}"):
        read(content)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("My watches\n" + JSON, "line 1: .* take out the title"),
        ("// mine\n" + JSON, "JSON has no comments"),
        ('[{"url": "example.org"},\n]', "take out the comma"),
        ('[{"url": "example.org",}]', "take out the comma"),
        ("[{'url': 'example.org'}]", "straight double quotes"),
        ("[{“url”: “example.org”}]", "straight double quotes"),
        ('[{"url": "example.org", "url": "example.net"}]', "the key 'url' is given twice"),
        ('[{"url": "example.org"}, 0]', "watch 2: a watch is a mapping"),
        (JSON[:-1], "not valid JSON"),
        (JSON.encode("cp1252"), "save it as UTF-8"),
    ],
)
def test_a_syntax_error_in_json_is_named_with_its_file(read, content, cause):
    with pytest.raises(InputError, match=rf"watches\.json: .*{cause}"):
        read(content, "watches.json")


def test_every_wrong_watch_is_named_and_none_is_returned(read):
    with pytest.raises(InputError) as refusal:
        read(YAML + "- {id: late, url: example.net, timezone: Moon}\n- {id: menu, url: example.com}")
    first, second, last = str(refusal.value).splitlines()
    assert "watches.yaml: watch 3 (late): timezone: unknown time zone" in first
    assert "watches.yaml: watch 4 (menu): an earlier watch has the id 'menu'" in second
    assert last == "Nothing was saved."


def test_only_the_first_ten_mistakes_are_listed(read):
    with pytest.raises(InputError, match=r"watch 10: .*\nand 15 more"):
        read("- title: lost\n" * 25)


def test_a_password_in_an_address_is_not_repeated(read):
    with pytest.raises(InputError, match="watch 1: url: ") as refusal:
        read("- url: https://ann:hunter2@example.org/")
    assert "hunter2" not in str(refusal.value)


def test_a_missing_file_is_named(tmp_path):
    with pytest.raises(InputError, match=r"gone\.yaml: no such file"):
        read_watches(tmp_path / "gone.yaml", parse)


@pytest.mark.parametrize(
    ("content", "limit"),
    [
        pytest.param("#" * (MAX_LIST_BYTES + 1), "at most 1,000,000 bytes", id="size"),
        pytest.param("- " * 2000, "nested too deeply", id="depth"),
        pytest.param("&self [*self]", "over 500,000 values", id="aliases"),
    ],
)
def test_a_list_over_a_limit_is_refused(read, content, limit):
    with pytest.raises(InputError, match=limit):
        read(content)


CONFIG = """\
report:
  email: {enabled: true, to: ann.hunter@example.org, smtp: {insecure_password: hunter2}}
  webhook: {enabled: true, webhook_url: "https://hooks.example.org/hunter3"}
  run_command: {enabled: true, command: echo hunter4}
"""


def test_a_config_file_gives_channels_that_need_no_confirming(cli, tmp_path):
    (path := tmp_path / "settings.txt").write_text(CONFIG)
    dry, real, again = cli("import", path, "--dry-run"), cli("import", path), cli("import", path)
    assert dry.splitlines() == [*real.splitlines()[:-1], "2 channels would be added. Nothing was saved."]
    assert "2 channels added. `feedscout channel test NAME`" in real
    assert "2 channels already there. Nothing was saved." in again
    for said in ("a webchanges config file", "FEEDSCOUT_SMTP_URL", "run_command in the reporters: it runs a command"):
        assert said in real
    assert "hunter" not in real + again
    assert "confirm" not in real + cli("channel", "list")


def test_a_config_file_that_gives_no_channel_fails(cli, tmp_path):
    (path := tmp_path / "urlwatch.yaml").write_text("report:\n  shell: {enabled: true, command: [date]}\n")
    assert "No channel can be added. Nothing was saved." in cli("import", path, status=1)
    path.write_text("report:\n  telegram:\n    bot_token: hunter2\n")
    assert "no reporter under `report` that sends anything is enabled" in cli("import", path, status=2)


def test_each_command_that_saves_or_exports_a_secret_in_a_files_address_warns(cli, site, tmp_path):
    warning, url = "seems to hold a secret, and a file's", site.page("<p>Text", "/rates.csv?api_key=hunter2-long")
    assert warning not in cli("add", url, "--id", "page") + cli("export")
    assert f"feedscout: rates: its address {warning}" in cli("add", url, "--id", "rates", "--module", "file", status=1)
    exported, _, said = cli("export").partition("feedscout: rates: ")
    assert (warning in said, "hunter2" in said, warning in cli("export", "--format", "opml")) == (True, False, False)
    (path := tmp_path / "watches.yaml").write_text(exported)
    assert (cli("apply", path).count(warning), cli("import", path, "--user", "ann").count(warning)) == (1, 1)
