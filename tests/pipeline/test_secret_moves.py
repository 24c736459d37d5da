"""Watches that were stored before the secrets of addresses and bodies were moved. tests/upgrade has a real release."""

import shutil
from contextlib import closing, contextmanager
from dataclasses import replace
from itertools import count

import pytest

from feedscout.model import inline_secrets
from feedscout.model.records import decompressed, fingerprint
from feedscout.model.watch import WatchRef
from feedscout.pipeline.store import document_key
from feedscout.pipeline.sync import sync
from feedscout.service.transfer import export_opml, export_yaml
from tests.support.keyed_site import QUERY, KeyedSite, assert_no_secret, news_of
from tests.support.members import Members
from tests.support.reading import parsed
from tests.support.worlds import LocalWorld

WATCH = WatchRef("default", "w")


@pytest.fixture
def as_before(monkeypatch):
    @contextmanager
    def unrecognised():
        with monkeypatch.context() as patch:
            patch.setattr(inline_secrets, "is_secret_value", lambda *_, **__: False)
            yield

    return unrecognised


@pytest.fixture
def stored(site, as_before):
    """Gives a world the watch `w` of that kind, which has seen two editions."""

    def build(world, kind):
        keyed = KeyedSite(site)
        with as_before():
            world.save(**keyed.documents()[kind])
            for edition in (0, 1):
                keyed.publish(edition)
                assert world.check_now().error is None
        return keyed

    return build


def entry_ids(world):
    return [entry.id for entry in parsed(world.feed()).entries]


def assert_moved(world):
    backend = world.backend
    state = backend.store.state(WATCH).get()
    pages = [backend.archive.baseline(state.uid, each).body for each in (state.baseline, *state.versions)]
    assert_no_secret(world.feed(), world.feed(None), backend.table.get_many(backend.table.keys()), *pages)


@pytest.mark.parametrize("kind", news_of(0))
def test_a_change_that_comes_with_the_first_check_is_told_and_nothing_else(local, stored, kind):
    keyed = stored(local, kind)
    before = entry_ids(local)
    sync(local.backend, WATCH)
    assert_moved(local)
    assert entry_ids(local) == before
    keyed.publish(2)
    (news,) = local.check_now().news
    assert news_of(2)[kind] in news.title
    assert_moved(local)


def test_the_unmasked_pages_are_deleted(local, stored):
    stored(local, "notice")
    sync(local.backend, WATCH)
    keys = [*local.objects("baselines/"), *local.objects("snapshots/")]
    assert keys
    assert_no_secret(*(decompressed(local.backend.bucket.get(key)) for key in keys))


def test_an_item_that_had_gone_is_not_told_again_when_it_returns(local, stored):
    keyed = stored(local, "listing")
    sync(local.backend, WATCH)
    assert local.check_now().news == []
    keyed.publish(1, with_old_ship=True)
    assert local.check_now().news == []


def test_nothing_that_is_read_before_the_move_has_the_value(world, stored):
    stored(world, "notice")
    account = world.account()
    assert_no_secret(world.show()["url"], export_yaml(account), export_opml(account))
    world.settle(lambda: True)
    assert_moved(world)


def test_a_check_alone_sets_the_move_off(world, stored):
    stored(world, "form")
    world.fire()
    world.settle(lambda: True)
    assert_moved(world)


def test_a_fetch_whose_job_the_move_drops_is_made_again_soon(local, stored):
    stored(local, "notice").publish(2)
    local.fire(settle=False)
    sync(local.backend, WATCH)
    local.wait(seconds=10)
    local.fire(cause="retry")
    assert [news_of(2)["notice"] in each.title for each in local.changes()] == [True, False]


def test_pausing_moves_it_too(world, stored):
    stored(world, "json")
    world.account().set_paused(["w"], True)
    assert_moved(world)


def test_the_session_of_its_login_goes_on(local, site, as_before):
    members = Members(site)
    site.page("<p>Parcels leave on Tuesday", f"/page?{QUERY}")
    members.protect(f"/page?{QUERY}")
    with as_before():
        local.save(path=f"/page?{QUERY}", login=members.login())
        assert local.check_now().error is None
    sync(local.backend, WATCH)
    assert (local.check_now().error, local.changes()) == (None, [])
    assert sum(each.method == "POST" for each in site.requests) == 1


def test_a_program_that_writes_a_value_into_the_table_gets_its_receipt_and_a_working_watch(world, site):
    keyed = KeyedSite(site)
    keyed.publish(0)
    document = keyed.documents()["form"]
    for _ in range(2):
        world.backend.table.delete([world.backend.store.receipt(WATCH).key])
        world.backend.table.put_all({document_key(WATCH): document})
        world.settle(lambda: True)
        receipt = world.backend.store.receipt(WATCH).get()
        assert (receipt.document, receipt.error) == (fingerprint(document), None)
        assert world.check_now().error is None
    assert world.notices() == ["Now watching"]
    assert_no_secret(export_yaml(world.account()))
    assert_moved(world)


class CrashError(Exception):
    pass


class Dying:
    """A table, bucket or vault that stops at one of the writes that `writes` counts."""

    def __init__(self, real, writes, last):
        self._real, self._writes, self._last = real, writes, last

    def __getattr__(self, name):
        if name.startswith(("put", "swap", "delete", "discard")) and next(self._writes) >= self._last:
            raise CrashError
        return getattr(self._real, name)


def test_a_move_that_is_cut_short_at_any_write_makes_no_entry_and_is_finished_by_a_repeat(tmp_path, site, stored):
    with closing(LocalWorld(tmp_path / "before", site)) as before:
        keyed = stored(before, "notice")
    for last in count():
        with closing(LocalWorld(shutil.copytree(before.machine.home, tmp_path / str(last)), site)) as world:
            keyed.publish(1)
            world.now, backend, writes = before.now, world.backend, count()
            parts = {name: Dying(getattr(backend, name), writes, last) for name in ("table", "bucket", "vault")}
            try:
                sync(replace(backend, **parts), WATCH)
            except CrashError:
                pass
            else:
                break
            assert world.check_now().news == [], last
            sync(backend, WATCH)
            assert_moved(world)
            keyed.publish(2)
            assert [news_of(2)["notice"] in news.title for news in world.check_now().news] == [True], last
    assert last > 15
