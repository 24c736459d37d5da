"""Entries reach channels: who hears what, retries, digests, quiet hours and the cap. The receiver is a real webhook."""

import json
from datetime import UTC, datetime, timedelta
from itertools import count

import pytest

from feedscout.model.watch import WatchRef
from feedscout.notify.sender import Sender
from feedscout.pipeline import cleanup, commit, outbox, publish
from feedscout.pipeline.outbox import Outbox
from feedscout.service.doctor import examine, repair
from tests.support.listings import TITLES, cards
from tests.support.listings import site as listing
from tests.support.publisher import Publisher
from tests.support.reading import parsed
from tests.support.receivers import Hook
from tests.support.whole_pages import whole_page


class Fares:
    """Watches of pages whose fare rises by one with each change."""

    def __init__(self, world, *names, **document):
        self.world, self._fares = world, {}
        for name in names or ["w"]:
            self.add(name, **document)

    def add(self, name, **document):
        self._fares[name] = count(1)
        self.world.save(name, f"/{name}", **document)
        self.change(name)

    def change(self, name="w", *, deliver=True):
        self.world.site.page(f"<p>Fare {next(self._fares[name])}", f"/{name}")
        self.world.fire(name)
        if deliver:
            self.world.deliver()


def later(world, **time):
    world.wait(**time)
    world.deliver()


def channel_notices(world):
    return [each.title for each in parsed(world.feed(None)).entries if "Channel" in each.title]


def at(world, hour, minute=0):
    """Sets the clock to a time of a later day."""
    world.now = (world.now + timedelta(days=2)).replace(hour=hour, minute=minute, second=0)


def test_a_change_arrives_signed_and_as_the_feed_has_it(world, hook):
    secret = world.add_channel(hook.url)
    Fares(world, tags=["ferry"]).change()
    (message,) = hook.verified(secret.signing_secret)
    (entry,) = message["data"]["entries"]
    item = json.loads(world.feed(form="json"))["items"][0]
    watch = {"id": "w", "title": "Harbour", "url": f"{world.site.url}/w", "tags": ["ferry"]}
    assert entry == item | {"content_text": "Fare 1 → 2", "watch": watch}
    assert (message["type"], message["data"]["title"]) == ("feedscout.entries", "Harbour: Fare 1 → 2")
    assert world.channel() | {"last_sent": None} == {
        "name": "hook",
        "service": "webhook",
        "label": hook.site.host,
        "tags": [],
        "digest": None,
        "quiet": None,
        "timezone": "UTC",
        "max_per_hour": 20,
        "status": "ok",
        "waiting": 0,
        "next_message": None,
        "last_sent": None,
        "error_count": 0,
        "last_error": None,
        "undelivered": 0,
    }
    assert world.objects("outbox/") == []


def test_a_first_check_is_not_sent_and_a_later_checks_items_are_one_message(local, site, hook):
    local.add_channel(hook.url)
    local.save(module="items")
    for titles in (TITLES[3:], TITLES):
        site.serve("/page", listing(cards(titles)))
        local.fire()
        local.deliver()
    assert hook.titles == [list(TITLES[:3])]


def test_a_files_first_edition_is_not_sent_and_its_next_is_with_our_copy(local, site, hook):
    local.add_channel(hook.url)
    shop = Publisher(site)
    shop.offer("rates-1.pdf")
    local.save(url=shop.url("rates-1.pdf"), module="file")
    local.fire()
    shop.offer("rates-2.pdf")
    local.fire()
    local.deliver()
    ((entry,),) = (message["data"]["entries"] for message in hook.messages)
    assert entry["title"].startswith("New edition: rates-2.pdf")
    assert local.download(entry["attachments"][0]["url"])


def test_broken_and_back_are_sent_even_if_the_first_good_check_says_back(local, site, hook):
    local.add_channel(hook.url)
    local.save()
    for _ in range(4):
        local.check_now()
    site.page("<p>Fare 1")
    local.check_now()
    local.deliver()
    assert hook.titles == [["Watch is broken: HTTP 404 Not Found"], ["Watch is back"]]


@pytest.mark.parametrize(
    ("document", "heard_by"),
    [
        ({}, ["all"]),
        ({"tags": ["SHOP", "other"]}, ["all", "shop"]),
        ({"notify": ["Shop"]}, ["shop"]),
        ({"tags": ["shop"], "notify": "all"}, ["all"]),
        ({"tags": ["shop"], "notify": False}, []),
        ({"notify": " No "}, []),
        ({"notify": []}, []),
    ],
)
def test_who_hears_a_watch(local, other_site, document, heard_by):
    hooks = {name: Hook(other_site, f"/{name}") for name in ("all", "shop", "bobs")}
    local.add_channel(hooks["all"].url, "all")
    local.add_channel(hooks["shop"].url, "shop", tags="Shop")
    local.add_channel(hooks["bobs"].url, "all", owner="bob")
    Fares(local, **document).change()
    assert [name for name, hook in hooks.items() if hook.titles] == local.show()["channels"] == heard_by


def test_a_new_channel_hears_nothing_from_before(local, hook):
    fares = Fares(local)
    fares.change()
    local.add_channel(hook.url)
    local.fire()
    fares.change()
    assert hook.titles == [["Fare 2 → 3"]]


def test_a_failed_message_is_tried_again_under_its_id_and_later_ones_keep_their_order(world, hook):
    world.add_channel(hook.url)
    fares = Fares(world)
    hook.answer(503, "try later")
    fares.change()
    fares.change()
    status = world.channel()
    assert (len(hook.tries), status["status"], status["waiting"]) == (1, "retrying", 2)
    assert status["last_error"] == "503 from the webhook: try later"
    assert [entry.title for entry in world.changes()] == ["Fare 2 → 3", "Fare 1 → 2"]
    hook.answer()
    later(world, seconds=40)
    assert len(hook.tries) == 1
    later(world, seconds=30)
    assert hook.titles == [["Fare 1 → 2"], ["Fare 2 → 3"]]
    first, again, second = hook.tries
    assert (first.headers["webhook-id"], first.body) == (again.headers["webhook-id"], again.body)
    assert second.headers["webhook-id"] != first.headers["webhook-id"]
    assert (world.channel()["status"], world.channel()["last_error"]) == ("ok", None)


def test_check_tries_past_our_backoff_but_not_before_retry_after(local, hook):
    local.add_channel(hook.url)
    hook.answer(500)
    Fares(local).change()
    hook.answer(429, retry_after="7200")
    for _ in range(2):
        local.machine.deliver("default")
    assert len(hook.tries) == 2
    hook.answer()
    later(local, minutes=119)
    assert len(hook.tries) == 2
    later(local, minutes=2)
    assert hook.titles == [["Fare 1 → 2"]]


def test_the_feed_says_once_that_a_channel_is_failing(world, hook):
    world.add_channel(hook.url)
    hook.answer(404, '{"error": "no such hook"}')
    Fares(world).change()
    later(world, hours=1)
    assert channel_notices(world) == []
    for _ in range(3):
        later(world, hours=13)
    assert channel_notices(world) == ["feedscout: Channel hook is failing: 404 from the webhook: no such hook"]
    assert world.channel()["status"] == "failing"
    hook.answer()
    later(world, hours=1)
    assert hook.titles == [["Fare 1 → 2"]]


def test_after_three_days_a_message_is_given_up_and_the_next_says_so(local, hook):
    local.add_channel(hook.url)
    fares = Fares(local)
    hook.answer(500)
    fares.change()
    began = local.now
    for _ in range(2):
        fares.change()
    while not local.channel()["undelivered"]:
        later(local, minutes=30)
    assert timedelta(days=3) <= local.now - began < timedelta(days=3, hours=2)
    assert 70 < len(hook.tries) < 110
    hook.answer()
    later(local, hours=1)
    assert hook.titles == [["Fare 2 → 3", "Fare 3 → 4"]]
    assert hook.messages[0]["data"]["notes"] == ["1 earlier change could not be delivered here; see your feed."]
    assert (local.channel()["undelivered"], len(channel_notices(local))) == (0, 1)


def test_a_message_that_is_refused_as_too_large_goes_without_its_bodies(local, hook):
    local.add_channel(hook.url)
    hook.answer(413)
    Fares(local).change()
    later(local, minutes=1)
    hook.answer()
    later(local, minutes=3)
    (entry,) = hook.messages[0]["data"]["entries"]
    assert (entry["title"], entry["content_html"]) == ("Fare 1 → 2", "<p></p>")
    assert len({request.headers["webhook-id"] for request in hook.tries}) == 1


def test_a_redirect_is_a_failure_and_is_not_followed(local, site, hook):
    local.add_channel(hook.url)
    hook.answer(307, location=f"{site.url}/elsewhere")
    Fares(local).change()
    assert "it redirects" in local.channel()["last_error"]
    assert "/elsewhere" not in site.paths


def test_410_turns_a_webhook_off_until_a_test_arrives(local, hook):
    local.add_channel(hook.url)
    hook.answer(410)
    Fares(local).change()
    later(local, days=1)
    assert (len(hook.tries), local.channel()["status"], len(channel_notices(local))) == (1, "gone", 1)
    hook.answer()
    assert local.account().channels.test("hook").answer == "200 from the webhook: OK"
    local.deliver()
    assert hook.titles == [["Test message"], ["Fare 1 → 2"]]
    assert hook.messages[1]["data"]["notes"][0].startswith("This channel was off from ")


def test_a_new_address_is_sent_what_waits(local, other_site, hook):
    local.add_channel(f"{other_site.url}/wrong")
    Fares(local).change()
    local.account().channels.edit("hook", {"url": hook.url})
    local.deliver()
    assert hook.titles == [["Fare 1 → 2"]]


def test_past_the_cap_the_rest_fold_into_one_summary(world, hook):
    world.add_channel(hook.url, max_per_hour=2)
    fares = Fares(world, "w", "x")
    for name in "wxwxw":
        fares.change(name)
    assert hook.titles == [["Fare 1 → 2"], ["Fare 1 → 2"]]
    assert [len(message["data"]["notes"]) for message in hook.messages] == [0, 1]
    later(world, minutes=59)
    assert len(hook.taken) == 2
    later(world, minutes=2)
    assert hook.titles[2:] == [["Fare 2 → 3", "Fare 3 → 4", "Fare 2 → 3"]]
    assert (hook.messages[2]["type"], hook.messages[2]["data"]["title"]) == (
        "feedscout.summary",
        "3 changes on 2 pages",
    )


def test_a_burst_does_not_wait_for_the_next_hour(local, hook):
    local.add_channel(hook.url, max_per_hour=3)
    fares = Fares(local)
    for _ in range(5):
        fares.change(deliver=False)
    local.deliver()
    assert list(map(len, hook.titles)) == [1, 1, 3]


def test_the_backlog_of_an_outage_is_one_summary(local, hook):
    local.add_channel(hook.url)
    fares = Fares(local)
    hook.answer(500)
    for _ in range(30):
        fares.change()
    hook.answer()
    later(local, hours=1)
    assert list(map(len, hook.titles)) == [1, 29]


def test_a_receiver_with_a_size_limit_gets_what_fits_and_a_count_of_the_rest(local, site, hook):
    hook.site.routes[hook.path] = lambda handler: handler.reply("", 413 if len(hook.tries[-1].body) > 60_000 else 200)
    local.add_channel(hook.url)
    local.save(module={"items": {"item": "li"}})
    for number in (1, 401):
        site.page("".join(f"<li><a href=/{n}>Vacancy {n}</a>" for n in range(number)))
        local.fire()
    for _ in range(6):
        later(local, hours=1)
    data = json.loads(hook.tries[-1].body)["data"]
    assert (len(data["entries"]), local.channel()["status"]) == (100, "ok")
    assert data["notes"][1] == "300 more changes could not be included; see your feed."


def test_a_new_address_gets_the_whole_message_and_three_days_of_its_own(local, other_site, hook):
    (old := Hook(other_site, "/old")).answer(413)
    local.add_channel(old.url)
    Fares(local).change()
    for _ in range(70):
        later(local, hours=1)
    hook.answer(503)
    local.account().channels.edit("hook", {"url": hook.url})
    for _ in range(10):
        later(local, hours=1)
    hook.answer()
    later(local, hours=1)
    assert "<ins" in hook.messages[0]["data"]["entries"][0]["content_html"]


def test_an_edit_keeps_to_retry_after_and_a_test_that_arrives_ends_it_and_the_error(local, hook):
    local.add_channel(hook.url)
    hook.answer(429, retry_after="7200")
    Fares(local).change()
    hook.answer()
    local.account().channels.edit("hook", {"max_per_hour": 9})
    local.deliver()
    assert (len(hook.tries), local.channel()["status"]) == (1, "retrying")
    local.account().channels.test("hook")
    assert (local.channel()["status"], local.channel()["last_error"]) == ("ok", None)
    local.deliver()
    assert hook.titles == [["Test message"], ["Fare 1 → 2"]]


def test_damaged_or_stray_files_hold_up_no_digest_and_a_loss_is_told(local, site, hook):
    local.add_channel(hook.url, digest="every 2d")
    fares, bucket = Fares(local), local.backend.bucket
    local.save("board", "/board")
    for board in ("harbour", "city"):
        site.serve("/board", whole_page(footer=f"Run by the {board} board"))
        local.fire("board")
    for _ in range(2):
        fares.change(deliver=False)
    first, _ = local.objects("outbox/")
    board = local.backend.store.states_of("default")[0].uid
    for key in (first, f"{first.rpartition('/')[0]}/.DS_Store", *local.objects(f"baselines/{board}/")):
        bucket.put(key, b"damaged")
    later(local, days=2)
    assert (hook.titles, local.channel()["waiting"]) == ([["Fare 2 → 3"]], 0)
    assert hook.messages[0]["data"]["notes"] == ["1 more change could not be included; see your feed."]


def test_a_clock_that_ran_a_year_ahead_holds_no_digest_back(local, hook):
    at(local, 9)
    local.add_channel(hook.url, digest="0 8 * * *")
    fares = Fares(local)
    local.wait(days=365)
    fares.change()
    later(local, days=1)
    fares.change()
    local.wait(days=-366)
    fares.change()
    later(local, days=1)
    assert sorted(title for titles in hook.titles for title in titles) == ["Fare 1 → 2", "Fare 2 → 3", "Fare 3 → 4"]


def test_a_far_digest_has_one_schedule_and_that_within_a_day(aws, hook):
    aws.add_channel(hook.url, digest=f"0 8 1 {(aws.now.month + 5) % 12 + 1} *")
    Fares(aws).change()
    for cap in (5, 6, 7):
        aws.account().channels.edit("hook", {"max_per_hour": cap})
        aws.deliver()
    (name,) = (each["Name"] for each in aws.schedule_details() if each["Target"]["Arn"].endswith("notify.fifo"))
    assert int(name.rpartition("-")[2]) - aws.now.timestamp() < 86_500


def test_quiet_hours_end_with_one_summary(world, hook):
    world.add_channel(hook.url, quiet="10pm – 7am", timezone="asia/tokyo")
    fares = Fares(world)
    at(world, 13, 30)
    fares.change()
    fares.change()
    later(world, hours=8)
    assert hook.tries == []
    assert world.channel()["next_message"] == world.now.replace(hour=22, minute=0, second=0).isoformat()
    later(world, minutes=30)
    fares.change()
    assert hook.titles == [["Fare 1 → 2", "Fare 2 → 3"], ["Fare 3 → 4"]]


def test_a_retry_keeps_to_the_quiet_hours_and_so_does_check(local, hook):
    local.add_channel(hook.url, quiet="22:00-07:00")
    fares = Fares(local)
    at(local, 21, 59)
    local.wait(seconds=30)
    hook.answer(500)
    fares.change()
    hook.answer()
    later(local, hours=8)
    local.machine.deliver("default")
    assert len(hook.tries) == 1
    later(local, hours=1, minutes=1)
    assert hook.titles == [["Fare 1 → 2"]]


def test_a_digest_is_one_message_by_watch_with_the_minor_changes_last(world, site, hook):
    at(world, 9)
    world.add_channel(hook.url, digest="0 8 * * *")
    fares = Fares(world, "w", "x")
    world.save("board", "/board")
    for board in ("harbour", "city"):
        site.serve("/board", whole_page(footer=f"Run by the {board} board"))
        world.fire("board")
    for name in "wxw":
        fares.change(name)
    later(world, hours=22)
    assert hook.tries == []
    later(world, hours=1)
    (message,) = hook.messages
    assert (message["type"], message["data"]["title"]) == ("feedscout.digest", "Digest: 3 changes on 2 pages")
    assert [entry["watch"]["id"] for entry in message["data"]["entries"]] == ["w", "w", "x"]
    assert [each["title"] for each in message["data"]["minor"]] == ["Run by the harbour → city board"]
    later(world, days=1)
    fares.change()
    later(world, days=1)
    assert [(len(each["data"]["entries"]), len(each["data"]["minor"])) for each in hook.messages] == [(3, 1), (1, 0)]


def test_a_digest_keeps_entries_that_the_feed_has_dropped(local, hook):
    local.add_channel(hook.url, digest="0 8 1 1 *")
    local.now = datetime(local.now.year + 1, 6, 1, tzinfo=UTC)
    fares = Fares(local)
    for _ in range(105):
        fares.change(deliver=False)
    local.deliver()
    later(local, days=300)
    assert hook.titles == [[f"Fare {n} → {n + 1}" for n in range(1, 106)]]


def test_ending_a_digest_sends_what_waits(local, hook):
    local.add_channel(hook.url, digest="every 300d")
    Fares(local).change()
    local.account().channels.edit("hook", {"digest": ""})
    local.deliver()
    assert hook.titles == [["Fare 1 → 2"]]


def test_a_worker_that_dies_while_it_fills_the_outbox_loses_and_repeats_nothing(local, hook, monkeypatch):
    local.add_channel(hook.url)
    fares, add = Fares(local), Outbox.add

    def dies_after(*arguments):
        add(*arguments)
        raise OSError(5, "lost")

    with monkeypatch.context() as patch:
        patch.setattr(Outbox, "add", dies_after)
        fares.change()
    local.account().channels.edit("hook", {})
    local.deliver()
    assert hook.titles == [["Fare 1 → 2"]]
    local.settle(lambda: True)
    local.deliver()
    assert (len(hook.tries), local.objects("outbox/"), examine(local.backend)) == (1, [], [])


def before_first_call(patch, target, name, interruption):
    real, pending = getattr(target, name), [interruption]

    def interrupted(*arguments, **options):
        if pending:
            pending.pop()()
        return real(*arguments, **options)

    patch.setattr(target, name, interrupted)


def remove_watch(world):
    cleanup.remove(world.backend, WatchRef("default", "w"))


def die(*_):
    raise OSError(5, "lost")


def test_a_watch_that_is_removed_just_after_its_commit_is_still_heard(local, hook, monkeypatch):
    local.add_channel(hook.url)
    fares = Fares(local)
    before_first_call(monkeypatch, commit, "publish", lambda: remove_watch(local))
    fares.change()
    assert hook.titles == [["Fare 1 → 2"]]


def test_a_batch_is_sent_though_its_worker_died_and_its_watch_is_gone(local, hook, monkeypatch):
    local.add_channel(hook.url)
    fares = Fares(local)
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "wake_channel", die)
        fares.change()
    remove_watch(local)
    assert hook.tries == []
    local.settle(lambda: True)
    local.deliver()
    assert (hook.titles, local.objects("outbox/")) == ([["Fare 1 → 2"]], [])


def test_a_batch_is_not_overwritten_with_what_a_removal_has_left_of_it(local, site, hook, monkeypatch):
    local.add_channel(hook.url)
    local.save(module="items")
    with monkeypatch.context() as patch:
        patch.setattr(outbox, "wake_channel", die)
        for titles in (TITLES[3:], TITLES):
            site.serve("/page", listing(cards(titles)))
            local.fire()
    state = local.backend.store.state(WatchRef("default", "w")).get()
    local.backend.store.delete_entries(state.uid, state.entries[:1])
    outbox.fill_outboxes(local.backend, state)
    local.account().channels.edit("hook", {})
    local.deliver()
    assert hook.titles == [list(TITLES[:3])]


def test_a_channel_that_is_removed_during_a_send_fails_no_job(local, hook, monkeypatch, caplog):
    local.add_channel(hook.url)
    before_first_call(monkeypatch, Sender, "send", lambda: local.account().channels.remove("hook"))
    Fares(local).change()
    assert (hook.titles, local.machine.notify_jobs.all()) == ([["Fare 1 → 2"]], {})
    assert "notify failed" not in caplog.text


def after_two_failed_tries(world, hook):
    world.add_channel(hook.url)
    hook.answer(500)
    Fares(world).change()
    later(world, hours=1)


def test_the_feed_does_not_say_that_a_removed_channel_is_failing(local, hook, monkeypatch):
    after_two_failed_tries(local, hook)
    before_first_call(monkeypatch, Sender, "send", local.backend.store.channel("default", "hook").delete)
    later(local, hours=1)
    assert (len(hook.tries), channel_notices(local)) == (3, [])


def test_a_feed_that_a_dead_job_left_unwritten_is_written_though_the_channel_is_gone(local, hook, monkeypatch):
    after_two_failed_tries(local, hook)
    before_first_call(monkeypatch, publish, "publish_own_entries", die)
    later(local, hours=1)
    local.account().channels.remove("hook")
    later(local, minutes=1)
    assert [each.problem for each in examine(local.backend) if "one-off" not in each.problem] == []
    assert len(channel_notices(local)) == 1


def test_a_removed_channel_leaves_nothing(world, hook):
    fares = Fares(world)
    fares.change()
    before = world.rows()
    world.add_channel(hook.url)
    hook.answer(500)
    fares.change(deliver=False)
    entries = [key for key in world.rows() if key[0].startswith("news#")]
    world.deliver()
    world.account().channels.remove("hook")
    later(world, hours=1)
    assert (sorted({*before, *entries}), world.objects("outbox/")) == (world.rows(), [])
    assert (len(hook.tries), world.backend.secret_store.channel_uids()) == (1, [])


def test_doctor_queues_a_lost_job_and_deletes_an_outbox_without_a_channel(local, hook):
    local.add_channel(hook.url)
    local.add_channel(hook.url, "other")
    Fares(local).change(deliver=False)
    local.machine._database.run("DELETE FROM messages")
    local.backend.store.channel("default", "other").delete()
    local.wait(hours=2)
    found = [(each.problem, each.remains) for each in repair(local) if "one-off" not in each.problem]
    assert found == [("messages wait for it, but no job does", False), ("its channel is gone", False)]
    local.deliver()
    assert (hook.titles, local.objects("outbox/")) == ([["Fare 1 → 2"]], [])
    assert len(local.backend.secret_store.channel_uids()) == 1
