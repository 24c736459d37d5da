"""What the user sees when no link is surely the file, or one may have replaced it."""

from dataclasses import replace

import pytest

from feedscout.service.pins import pin_as_operator
from tests.pipeline.test_spider import editions, follow
from tests.support.publisher import Publisher
from tests.support.reading import parsed
from tests.support.visitors import Person

OLD, NEW = "tax-guide-2025.pdf", "estate-tax-guide-2026.pdf"
REPLACED, WHICH = "A newer file may have replaced yours", "Which link is your file?"


@pytest.fixture
def shop(site):
    shop = Publisher(site)
    shop.offer(OLD)
    return shop


def questions(world):
    return [entry for entry in parsed(world.feed()).entries if entry.title in (REPLACED, WHICH)]


def test_a_likely_newer_file_beside_the_old_one_is_told_once_and_stays_on_show(world, shop):
    follow(world, OLD)
    shop.offer(OLD, NEW)
    world.fire()
    shop.offer(OLD, NEW, "terms.pdf")
    world.fire()
    world.fire()
    (question,) = questions(world)
    assert (question.title, editions(world)) == (REPLACED, [OLD])
    assert shop.url(NEW) in question.summary
    assert "feedscout pin w ADDRESS" in question.summary
    status = world.show()
    assert (status["error_count"], status["runners_up"][0]["url"]) == (0, shop.url(NEW))
    assert "pin that link" in status["lock_reason"]
    assert f"/files/{NEW}" not in world.site.paths

    pin_as_operator(world.account(), "w", shop.url(NEW))
    world.check_now()
    world.fire()
    assert (editions(world), len(questions(world))) == ([OLD, NEW], 1)
    assert world.show()["lock_reason"] == "It was pinned."


def test_an_offer_outlasts_an_outage_and_ends_with_the_next_edition(local, shop):
    follow(local, OLD)
    shop.offer(OLD, NEW)
    local.fire()
    local.site.serve("/downloads", "Down", status=503)
    assert local.check_now().error
    shop.offer(OLD, NEW)
    local.check_now()
    assert ("pin that link" in local.show()["lock_reason"], len(questions(local))) == (True, 1)
    shop.offer(OLD, NEW, "tax-guide-2026.pdf")
    local.fire()
    assert ("pin" in local.show()["lock_reason"], editions(local)) == (False, [OLD, "tax-guide-2026.pdf"])


def test_an_offer_stands_when_the_old_file_goes_at_a_later_check(local, shop):
    follow(local, OLD)
    shop.offer(OLD, NEW)
    local.fire()
    shop.offer(NEW)
    for _ in range(2):
        assert shop.url(NEW) in local.check_now().error
    assert (local.show()["runners_up"][0]["url"], len(questions(local))) == (shop.url(NEW), 1)


@pytest.mark.parametrize("old", [[OLD], []], ids=["beside", "alone"])
def test_an_offer_whose_address_differs_on_every_load_is_told_once(local, shop, old):
    follow(local, OLD)
    for token in ("a81f03c2", "77be90d4", "c41d09e7"):
        shop.offer(*old, f"{token}/{NEW}")
        local.check_now()
        assert local.show()["runners_up"][0]["url"] == shop.url(f"{token}/{NEW}")
    assert len(questions(local)) == 1


def test_the_web_app_marks_an_offer_and_lets_the_user_keep_their_file(local, shop):
    follow(local, OLD)
    shop.offer(OLD, NEW)
    local.fire()
    person = Person(local)
    page = person.open("/watches/w")
    assert (page.texts(".candidate .badge"), page.texts(".candidate button")) == (
        ["Followed", "May be your file"],
        ["Keep", "Pin"],
    )
    person.post("/watches/w", pin=shop.url(OLD))
    local.check_now()
    local.fire()
    assert person.open("/watches/w").texts(".candidate .badge") == ["Followed"]
    assert (editions(local), len(questions(local))) == ([OLD], 1)


@pytest.mark.parametrize("now", [[NEW], ["a81f03c2/" + OLD, "77be90d4/" + OLD]], ids=["renamed", "tie"])
def test_a_lost_file_with_candidates_asks_at_once_and_only_once(local, shop, now):
    follow(local, OLD)
    shop.offer(*now)
    error = local.check_now().error
    assert [entry.title for entry in questions(local)] == [WHICH]
    local.check_now()
    (question,) = questions(local)
    assert all(shop.url(name) in error and shop.url(name) in question.summary for name in now)
    assert editions(local) == [OLD]


def test_a_first_crawl_settles_for_a_page_with_a_link_to_offer(local, shop):
    shop.offer(NEW)
    assert shop.url(NEW) in follow(local, OLD).error
    assert (local.show()["parent_url"], [entry.title for entry in questions(local)]) == (shop.parent, [WHICH])


def test_a_watch_that_was_already_stuck_is_not_asked_about_because_of_an_upgrade(local, shop, monkeypatch):
    follow(local, OLD)
    shop.offer(NEW)
    with monkeypatch.context() as earlier_release:
        earlier_release.setattr("feedscout.locator.choice._Ranking.offers", lambda *_: {})
        earlier_release.setattr(
            "feedscout.model.file_state.FileState.offering", lambda self, _: replace(self, told=None)
        )
        local.check_now()
    assert shop.url(NEW) in local.check_now().error
    assert questions(local) == []


def test_show_names_the_offer_and_the_pin_command_settles_it(cli, shop):
    cli("add", shop.url(OLD), "--module", "file", "--id", "guide")
    shop.offer(OLD, NEW)
    cli("check")
    shown = cli("show", "guide")
    assert all(text in shown for text in (shop.url(NEW), "“estate”", "pin that link"))
    cli("pin", "guide", shop.url(NEW))
    cli("check")
    assert NEW in cli("feed", "guide").partition("New edition")[2].partition("</title>")[0]
