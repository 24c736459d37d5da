"""The commands, as a user types them."""

import json
import re
import sqlite3
from contextlib import closing

import pytest

from tests.support.publisher import Publisher
from tests.support.reading import changes_in, swaps


def test_add_check_and_feed(cli, site):
    url = site.page("<main><p>Fare 2</p><p>Visitors 1</p></main>Advert 1")
    printed = cli("add", url, "--id", "ferry", "--css", "main", "--drop-lines", "^Visitors", "--tag", "sea")
    status = json.loads(cli("show", "ferry", "--json"))
    assert "Found 1 line of text" in printed
    assert status["feed_url"] in printed
    assert status["filters"] == [{"css": "main"}, {"drop_lines": "^Visitors"}]
    assert [status[key] for key in ("error_count", "last_error", "disabled_before")] == [0, None, None]

    site.page("<main><p>Fare 3</p><p>Visitors 2</p></main>Advert 2")
    assert cli("check") == "ferry: 1 change\n  Fare 2 → 3\n"
    assert cli("check", "ferry") == "ferry: no change\n"
    for choice in (["ferry"], ["ferry", "--format", "ATOM"], ["--tag", "sea"], ["--all"]):
        assert swaps(changes_in(cli("feed", *choice).encode())) == [("2", "3")]
    assert json.loads(cli("feed", "ferry", "--format", "json"))["items"][0]["title"] == "Fare 2 → 3"


def test_a_failed_check_exits_1_and_keeps_the_watch(cli, site):
    assert "HTTP 404" in cli("add", site.url + "/missing", "--id", "w", status=1)
    assert "HTTP 404" in cli("check", status=1)
    assert re.fullmatch(r"w  \[failing\] .* HTTP 404 Not Found\n", cli("list"))


def test_check_keeps_to_the_minimum_period_and_says_so(cli, site, monkeypatch):
    monkeypatch.delenv("FEEDSCOUT_MIN_PERIOD")
    cli("add", site.page("<p>Text"))
    assert "minimum period" in cli("check")
    assert len(site.requests) == 1


def test_apply_fetches_nothing_and_is_all_or_nothing(cli, site, tmp_path):
    file = tmp_path / "watches.yaml"
    file.write_text(f"- {{id: a, url: '{site.url}'}}\n- {{id: b, url: '{site.url}', triggers: every 0m}}\n")
    assert f"{file}: watch 2 (b): triggers" in cli("apply", file, status=2)
    assert json.loads(cli("list", "--json")) == []
    file.write_text(file.read_text().replace("0m", "5m"))
    assert "2 created" in cli("apply", file)
    assert "2 unchanged" in cli("apply", file)
    assert site.requests == []


def test_pause_resume_and_remove(cli, site):
    cli("add", site.page("<p>Text"), "--id", "w")
    cli("pause", "w")
    assert cli("check") == "There is no watch to check.\n"
    cli("resume", "w")
    assert "[ok]" in cli("list")
    assert "no watches" in cli("list", "--user", "other")
    cli("remove", "w")
    assert "no watches" in cli("list")


def test_a_name_and_password_alone_mean_a_sign_in_form(cli, site):
    cli("add", site.url + "/missing", "--id", "w", "--username", "ann", "--password", "marker", status=1)
    login = json.loads(cli("show", "w", "--json"))["login"]
    assert (list(login), sorted(login["form"])) == (["form"], ["password", "username"])


def test_a_user_is_known_in_any_case(cli, site):
    cli("add", site.page("<p>Text"), "--id", "w", "--user", "ann")
    assert "w: paused" in cli("pause", "w", "--user", "Ann")


def test_add_never_overwrites_another_watch(cli, site):
    cli("add", site.page("<p>Text"), "--id", "w")
    assert "exists with other settings" in cli("add", site.url + "/other", "--id", "w", status=2)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["add", "file:/notes.txt"], "the scheme file: is not allowed"),
        (["add", "example.org", "--css", "p["], "is not a CSS selector"),
        (["add", "example.org", "--header", "no colon"], "Name: value"),
        (["show", "nothing"], "there is no watch 'nothing'"),
        (["apply", "missing.yaml"], "missing.yaml: no such file"),
        (["serve", "--stack", "x"], "runs on this machine"),
    ],
)
def test_bad_input_exits_2_and_names_the_cause(cli, arguments, cause):
    assert cause in cli(*arguments, status=2)


@pytest.mark.parametrize("name", ["MIN_PERIOD", "RULES", "ALLOW_HOSTS", "MAX_PAGE_MB", "TIMEOUT"])
def test_a_bad_setting_is_named(cli, monkeypatch, name):
    monkeypatch.setenv(f"FEEDSCOUT_{name}", "a/b")
    assert f"FEEDSCOUT_{name}" in cli("list", status=2)


def test_secret_headers_and_terminal_escapes_are_not_printed(cli, site):
    cli("add", site.page("<p>One"), "--id", "w", "--header", "Authorization: Bearer marker")
    site.page("<p>\x1b[2JTwo")
    printed = cli("check") + cli("show", "w") + cli("list", "--json") + cli("feed", "w")
    assert "Two" in printed
    assert "marker" not in printed
    assert "\x1b" not in printed


def test_data_of_a_later_release_is_refused_not_misread(cli, tmp_path):
    cli("list")
    with closing(sqlite3.connect(tmp_path / "home" / "feedscout.db")) as database:
        database.execute("PRAGMA user_version = 99")
    assert "upgrade feedscout" in cli("list", status=1)


def test_a_file_watch_is_added_explained_and_pinned(cli, site):
    shop = Publisher(site)
    shop.offer("kit-1.9.zip", "kit-1.10.zip", "kit-1.10.zip.sig")
    assert "The current copy is always at" in cli("add", shop.url("kit-1.2.zip"), "--id", "kit", "--module", "file")
    shown = cli("show", "kit")
    for line in (f"parent_url: +{shop.parent}", "file_url: .*kit-1.10.zip", r"not taken: .*kit-1.9.zip\n +\(.+\)"):
        assert re.search(line, shown)
    assert "New edition: kit-1.9.zip" in cli("pin", "kit", shop.url("kit-1.9.zip"))
    assert "kit: not pinned: " in cli("pin", "kit", shop.url("kit-0.1.zip"), status=1)
    assert cli("check") == "kit: no change\n"
    assert "option of the file module" in cli("add", site.url, "--module", "diff", "--keep", "3", status=2)


def test_locate_finds_the_file_and_saves_nothing(cli, site, tmp_path):
    shop = Publisher(site)
    shop.offer("rates-2031-09.pdf")
    printed = cli("locate", shop.url("rates-2031-05.pdf"))
    assert f"Parent: {shop.parent}\nFile:   {shop.url('rates-2031-09.pdf')}\n" in printed
    assert "The crawl took 6 requests." in printed
    assert "limit of 2 pages" in cli("locate", shop.url("rates-2031-05.pdf"), "--max-pages", "2", status=1)
    assert not (tmp_path / "home").exists()
