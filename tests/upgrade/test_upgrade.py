"""Today's code carries on from the data of every release, in a data folder and on AWS.

The `upgrade` fixture has the release build the data, takes today's code through it once, and notes what users would
see at each step. The tests read those notes.
"""

import json
import re
import shutil
import subprocess
from contextlib import nullcontext
from dataclasses import dataclass
from types import SimpleNamespace

import pytest

from tests.support.loopback import Site
from tests.support.reading import is_status, parsed
from tests.support.receivers import Hook
from tests.upgrade.deployments import DataFolder, moto_stack
from tests.upgrade.releases import CURRENT, RELEASES
from tests.upgrade.watched_site import SECRET, WATCHES, WatchedSite, picture, tide_table

pytestmark = pytest.mark.upgrade

ON_AWS = ["diff", "text", "auto-shop", "items", "value", "file", "members", "pictures", "healed", "paused", "broken"]
"""One watch of each kind. The others differ only in how their pages are read, and moto is slow."""

NO_NEWS = {
    "nothing changed": {},
    "a new token": {"token": "e81d07"},
    "time passes and old content comes back": {"hours": 1, "with_old_content": True},
}
ADDRESSES = ("feed_url", "atom_url", "json_url")
MOVED_BY_RETRIES = ("last_fetch", "next_check", "disabled_before", "error_count")
"""`serve` may try the broken watch again at any time."""


@dataclass
class Check:
    """What one check of the default user's watches led to. The titles of new entries are by watch."""

    watches: dict
    changes: dict
    notices: dict
    requests: list


class Scenario:
    """The default user has the watches `ids`. Ann has one, whose last change is queued on AWS at the upgrade."""

    def __init__(self, deployment, site, ids):
        self.deployment, self.site, self.cli = deployment, site, deployment.cli
        self.ids, self.active = ids, [watch_id for watch_id in ids if watch_id != "paused"]

    def build(self, folder):
        """Returns all that the default user can read afterwards."""
        with self.deployment.running():
            self.cli("user", "add", "ann", "--quota", 7)
            self.tokens = {user: self.cli("--user", user, "token", "create") for user in ("default", "ann")}
            self.cli("secret", "set", "harbour", typed=SECRET)
            self.site.publish(0)
            for user, ids in {"default": self.ids, "ann": ["queued"]}.items():
                (folder / "watches.json").write_text(json.dumps([*map(self.site.document, ids)]))
                self.cli("--user", user, "apply", folder / "watches.json")
                self.deployment.check(ids, user)
            self.cli("pause", "paused")
            if "flicker" in self.ids:
                self.site.publish(0, with_old_content=True)
                self.deployment.check(["flicker"])
            self.site.publish(1)
            for ids in (self.active, ["broken"], ["broken"]):  # three failures running make it broken
                self.deployment.check(ids)
            self.tag_feed = self.cli("feed", "--url", "--tag", "port")
            self.user_feed = self.cli("--user", "ann", "feed", "--url", "--all")
            seen = self.everything()
            self.deployment.start_check(["queued"], "ann")
        return seen

    def watches(self, user="default"):
        listed = self.deployment.api("/api/watches", self.tokens[user])["watches"]
        return {watch["id"]: {key: watch[key] for key in watch if key not in MOVED_BY_RETRIES} for watch in listed}

    def entries(self, url):
        """By id, in the feed's order."""
        data = self.deployment.download(url)
        entries = json.loads(data)["items"] if data.startswith(b"{") else parsed(data).entries
        return {entry["id"]: entry for entry in entries}

    def everything(self):
        """All that the default user can read."""
        api, token, watches = self.deployment.api, self.tokens["default"], self.watches()
        urls = [watch[key] for watch in watches.values() for key in ADDRESSES]
        feeds = {url: self.entries(url) for url in (*urls, self.tag_feed)}
        assert watches["file"]["download_url"], "the file watch has lost its file"
        of_pictures, of_file = (feeds[watches[watch_id]["feed_url"]].values() for watch_id in ("pictures", "file"))
        pictures = [url for entry in of_pictures for url in re.findall(r'src="([^"]+)"', entry.summary)]
        editions = [each.href for entry in of_file for each in entry.enclosures]
        return {
            "watches": watches,
            "histories": {watch_id: api(f"/api/watches/{watch_id}/history", token) for watch_id in watches},
            "feeds": feeds,
            "files": {url: self.deployment.download(url) for url in (*pictures, *editions)},
            "current file": self.deployment.download(watches["file"]["download_url"]),
            "secrets": api("/api/secrets", token),
        }

    def check(self, since, resuming=False):
        """`since` is a result of `everything`, whose entries are not new."""
        start = len(self.site.site.requests)
        if resuming:
            self.cli("resume", "paused")
        self.deployment.check(self.ids if resuming else self.active)
        check = Check(self.watches(), {}, {}, self.site.site.requests[start:])
        for watch_id, watch in since["watches"].items():
            for entry_id, entry in self.entries(watch["feed_url"]).items():
                if entry_id not in since["feeds"][watch["feed_url"]]:
                    (check.notices if is_status(entry) else check.changes).setdefault(watch_id, []).append(entry.title)
        return check

    def check_next_edition(self, since):
        self.site.publish(2)
        self.site.members.sign_out()
        return self.check(since, resuming=True)

    def jobs_for_a_new_token(self, token):
        """On AWS, how often the process function runs for a page with a new token and for an unchanged text."""
        self.site.publish(1, token=token)
        self.deployment.invocations.clear()
        self.deployment.check(["diff", "text"])
        return self.deployment.invocations["process"]

    def drift(self):
        return self.cli("doctor", "--dry-run", statuses=(0, 1))


@pytest.fixture(scope="module", params=["local", "aws"])
def upgrade(request, release, tmp_path_factory):
    folder, is_local = tmp_path_factory.mktemp("upgrade"), request.param == "local"
    seen = SimpleNamespace(ids=list(WATCHES) if is_local else ON_AWS)
    with Site() as site, nullcontext(DataFolder(folder / "home")) if is_local else moto_stack() as deployment:
        scenario = Scenario(deployment, WatchedSite(site), seen.ids)
        deployment.installation = release
        seen.released = scenario.build(folder)
        if is_local:
            shutil.copytree(deployment.home, folder / "copy")

        deployment.installation = CURRENT
        with deployment.running():
            seen.opened, seen.drift = scenario.everything(), [scenario.drift()]
            seen.users = scenario.cli("user", "list")
            seen.watches_of_ann, seen.feed_of_ann = scenario.watches("ann"), scenario.entries(scenario.user_feed)
            if not is_local:
                seen.jobs_for_new_tokens = [scenario.jobs_for_a_new_token(each) for each in ("77a0c4", "e31d08")]
            seen.quiet = {}
            for name, variation in NO_NEWS.items():
                scenario.site.publish(1, **variation)
                seen.quiet[name] = scenario.check(seen.released)
            seen.changed = scenario.check_next_edition(seen.released)
            seen.last = scenario.everything()
            seen.drift.append(scenario.drift())

        if is_local:
            deployment.home = folder / "copy"
            with deployment.running():
                seen.changed_at_once = scenario.check_next_edition(seen.released)
    return seen


def without_additions(old, new):
    """`new` without the keys that `old` lacks, since a later version may add fields to a reply."""
    if isinstance(old, dict) and isinstance(new, dict):
        return {key: without_additions(old[key], new[key]) for key in old if key in new}
    if isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        return [*map(without_additions, old, new)]
    return new


def assert_one_right_entry_each(check):
    found = {watch_id: check.changes.get(watch_id, []) for watch_id in check.watches}
    wrong = {key: titles for key, titles in found.items() if len(titles) != 1 or WATCHES[key][1] not in titles[0]}
    assert wrong == {}


@pytest.mark.parametrize("release", RELEASES[:1], indirect=True)
def test_todays_commands_work_on_a_stack_without_channels_and_a_channel_does_once_it_is_deployed(release, tmp_path):
    with Site() as site, moto_stack() as stack:
        hook = Hook(site)
        stack.installation = release
        with stack.running():
            stack.installation = CURRENT  # the command line alone
            watches = tmp_path / "watches.json"
            watches.write_text(json.dumps([{"id": "ferry", "url": site.page("<p>Fare 2")}]))
            stack.cli("apply", watches)
            stack.check(["ferry"])
            for command in (("add", "hook", hook.url), ("edit", "hook"), ("test", "hook"), ("remove", "hook")):
                assert "deploy again" in stack.cli("channel", *command, statuses=(1,), stderr=subprocess.STDOUT)
            assert json.loads(stack.cli("show", "ferry", "--json"))["status"] == "ok"
            stack.cli("user", "add", "ann")
            stack.cli("user", "remove", "ann")
            assert stack.cli("doctor", "--dry-run") == "No drift."
        with stack.running():
            stack.cli("channel", "add", "hook", hook.url)
            site.page("<p>Fare 3")
            stack.check(["ferry"])
    assert hook.titles == [["Fare 2 → 3"]]


def test_the_release_left_every_kind_of_state(upgrade):
    """Or the other tests would pass with nothing to compare."""
    watches, histories = upgrade.released["watches"], upgrade.released["histories"]
    statuses = {watch_id: watch["status"] for watch_id, watch in watches.items()}
    assert statuses == dict.fromkeys(upgrade.ids, "ok") | {"paused": "paused", "broken": "broken"}
    assert [each["original"] for each in watches["healed"]["healed"]] == ["#notice"]
    assert watches["file"]["parent_url"].endswith("/downloads")
    assert len(histories["value"]["values"]) == len(histories["diff"]["versions"]) == 2
    assert set(upgrade.released["files"].values()) == {tide_table(0), tide_table(1), picture(0), picture(1)}


@pytest.mark.parametrize("upgrade", ["local"], indirect=True)
def test_the_release_told_listings_from_other_pages_and_saw_the_flicker(upgrade):
    watches = upgrade.released["watches"]
    listings = {key for key in watches if key.startswith("auto-") and watches[key]["chosen_module"] == "items"}
    assert listings == {"auto-feed", "auto-jobs", "auto-listing", "auto-shop"}
    assert "Our new app" in str(upgrade.released["histories"]["flicker"]["entries"])


@pytest.mark.parametrize("part", ["watches", "histories", "feeds", "files", "current file", "secrets"])
def test_users_read_the_same_at_the_same_addresses(upgrade, part):
    old = upgrade.released[part]
    assert without_additions(old, upgrade.opened[part]) == old


def test_users_keep_their_quotas_and_each_old_token_opens_its_own_account(upgrade):
    assert re.search(r"ann +1 of 7", upgrade.users)
    assert set(upgrade.opened["watches"]) == set(upgrade.ids)
    assert set(upgrade.watches_of_ann) == {"queued"}


def test_the_last_change_that_the_release_fetched_reaches_the_feed(upgrade):
    (change,) = (entry for entry in upgrade.feed_of_ann.values() if not is_status(entry))
    assert "Tuesday → Friday" in change.title


def test_doctor_finds_no_drift_before_or_after_the_checks(upgrade):
    assert upgrade.drift == ["No drift.", "No drift."]


@pytest.mark.parametrize("variation", NO_NEWS)
def test_a_page_without_news_gives_no_entry(upgrade, variation):
    check = upgrade.quiet[variation]
    assert check.changes == {}
    assert check.notices == {}
    assert [watch_id for watch_id, watch in check.watches.items() if watch["last_error"]] == ["broken"]
    fetched = {each.path for each in check.requests}
    assert [watch_id for watch_id in upgrade.ids if f"/{watch_id}" not in fetched] == ["file", "paused"]


def test_the_first_check_asks_whether_the_page_that_the_release_saw_has_changed(upgrade):
    conditional = {each.path for each in upgrade.quiet["nothing changed"].requests if each.headers["If-None-Match"]}
    assert {"/diff", "/items", "/members", "/files/tides-2026-02.pdf"} <= conditional


@pytest.mark.parametrize("upgrade", ["aws"], indirect=True)
def test_each_watch_costs_one_job_after_the_upgrade_and_then_new_tokens_cost_none(upgrade):
    """That job writes the feed's web page, which the release lacked."""
    assert upgrade.jobs_for_new_tokens == [2, 0]


def test_the_session_is_reused_and_the_password_is_sent_once_it_has_ended(upgrade):
    def sign_ins(check):
        return sum(each.method == "POST" for each in check.requests)

    assert sum(map(sign_ins, upgrade.quiet.values())) == 0
    assert sign_ins(upgrade.changed) == 1


def test_the_next_change_gives_one_entry_and_the_right_one(upgrade):
    assert_one_right_entry_each(upgrade.changed)


@pytest.mark.parametrize("upgrade", ["local"], indirect=True)
def test_a_change_that_comes_with_the_first_check_is_not_lost(upgrade):
    """Above, a baseline that could not be read might be replaced unnoticed by one of the checks without news."""
    assert_one_right_entry_each(upgrade.changed_at_once)


def test_the_only_notice_is_that_the_broken_watch_is_back(upgrade):
    """The healed selector, above all, is not announced again."""
    assert {watch_id: len(titles) for watch_id, titles in upgrade.changed.notices.items()} == {"broken": 1}
    assert {watch["status"] for watch in upgrade.changed.watches.values()} == {"ok"}


@pytest.mark.parametrize("key", [*ADDRESSES, "chosen_module", "healed", "parent_url", "download_url"])
def test_what_was_chosen_for_a_watch_stands(upgrade, key):
    old, new = (
        {each["id"]: each.get(key) for each in seen["watches"].values()} for seen in (upgrade.released, upgrade.last)
    )
    if key == "chosen_module":
        better = {"auto-product": "value", "auto-csv": "items", "auto-sitemap": "items", "auto-calendar": "items"}
        old = {watch_id: better.get(watch_id, module) for watch_id, module in old.items()}
    assert without_additions(old, new) == old


def test_feeds_that_are_written_again_keep_the_old_entries_with_their_ids_and_order(upgrade):
    for url, old in upgrade.released["feeds"].items():
        new = upgrade.last["feeds"][url]
        assert len(new) > len(old), url
        assert [entry_id for entry_id in new if entry_id in old] == list(old), url
        assert without_additions(old, new) == old, url


def test_histories_go_on_from_where_the_release_left_them(upgrade):
    for watch_id, history in upgrade.released["histories"].items():
        for part in ("entries", "versions"):
            old, new = history[part], upgrade.last["histories"][watch_id][part]
            lost = [each for each in old if all(without_additions(each, other) != each for other in new)]
            assert lost == [], (watch_id, part)
    assert [each["number"] for each in upgrade.last["histories"]["value"]["values"]] == ["9600", "8400", "7600"]
    assert set(upgrade.last["files"].values()) == {*map(tide_table, range(3)), *map(picture, range(3))}
    assert upgrade.last["current file"] == tide_table(2)
