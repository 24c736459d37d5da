"""The secrets that a release left in watches' addresses and bodies are moved, at no cost to the user."""

import json
from contextlib import nullcontext
from types import SimpleNamespace

import pytest

from tests.support.keyed_site import KeyedSite, assert_no_secret, news_of
from tests.support.loopback import Site
from tests.support.reading import parsed
from tests.upgrade.deployments import DataFolder, moto_stack
from tests.upgrade.releases import CURRENT

pytestmark = pytest.mark.upgrade

NEVER = {"triggers": ["cron(0 0 1 1 ? 2099)"]}


@pytest.fixture(scope="module", params=["local", "aws"])
def moved(request, release, tmp_path_factory):
    """What the release left, and what today's code shows at each step. The watches have their default ids."""
    folder, seen = tmp_path_factory.mktemp("secrets"), SimpleNamespace()
    with (
        Site() as site,
        nullcontext(DataFolder(folder / "home")) if request.param == "local" else moto_stack() as place,
    ):
        keyed, cli, listed = KeyedSite(site), place.cli, folder / "watches.json"
        listed.write_text(json.dumps([each | NEVER | {"title": name} for name, each in keyed.documents().items()]))

        def feeds():
            return {name: place.download(watch["feed_url"]) for name, watch in seen.watches.items()}

        place.installation = release
        with place.running():
            token = cli("token", "create")
            cli("apply", listed)
            seen.watches = {each["title"]: each for each in place.api("/api/watches", token)["watches"]}
            ids = [watch["id"] for watch in seen.watches.values()]
            for edition in (0, 1):
                keyed.publish(edition)
                place.check(ids)
            seen.released, all_url = feeds(), cli("feed", "--url", "--all")

        place.installation = CURRENT
        with place.running():
            place.check(ids[:2])  # on AWS, a check sets the move off for these, and the export for the others
            seen.exports = [cli("export"), cli("export", "--format", "opml")]
            place.check(ids)
            seen.quiet = feeds()
            seen.replies = [place.api(f"/api/watches/{each}{part}", token) for each in ids for part in ("", "/history")]
            seen.applied, seen.imported = cli("apply", listed), cli("import", listed)
            seen.listed = place.api("/api/watches", token)["watches"]
            keyed.publish(2)
            place.check(ids)
            seen.changed, seen.all, seen.table = feeds(), place.download(all_url), place.table()
            cli("doctor", "--dry-run")  # it exits 1 if anything is left half done
            if request.param == "aws":
                place.installation = release
                cli("apply", listed)
                place.check(ids)
                seen.after_release = feeds()
    return seen


def ids_in(feeds):
    return {name: [entry.id for entry in parsed(data).entries] for name, data in feeds.items()}


def test_the_release_published_the_value(moved):
    assert b"sk_dummy" in moved.released["listing"]


def test_the_move_keeps_each_feeds_address_and_entries_and_makes_none(moved):
    assert ids_in(moved.quiet) == ids_in(moved.released)


def test_the_value_is_in_no_feed_export_reply_or_item(moved):
    assert_no_secret(*moved.quiet.values(), *moved.changed.values(), moved.all, *moved.exports, *moved.replies)
    assert_no_secret(*moved.table)
    assert "key=PROJ-12&api_key=${secret:auto-" in moved.exports[0]


def test_the_next_change_is_told_and_nothing_else(moved):
    for name, title in news_of(2).items():
        new = [each.title for each in parsed(moved.changed[name]).entries if each.id not in ids_in(moved.quiet)[name]]
        assert [title in each for each in new] == [True], (name, new)


def test_the_same_file_is_found_unchanged(moved):
    assert {each["id"] for each in moved.listed} == {each["id"] for each in moved.watches.values()}
    assert f"{len(moved.watches)} unchanged" in moved.applied
    assert "other settings" not in moved.imported


@pytest.mark.parametrize("moved", ["aws"], indirect=True)
def test_the_released_command_line_can_still_write_the_same_documents(moved):
    assert ids_in(moved.after_release) == ids_in(moved.changed)
    assert_no_secret(*moved.after_release.values())
