"""What the watch's page says of "Check now", and that forms which are sent twice do no harm."""

from urllib.parse import urlencode

import pytest

from feedscout.document import parse_watch
from feedscout.service.checks import check_now, summed_up, tally
from feedscout.service.request_limits import FETCHES_A_MINUTE, count_fetches
from tests.admin.test_rules import proposed, save
from tests.support.ferry_page import FerryPage
from tests.support.publisher import Publisher
from tests.support.visitors import Person

PAGE = "/watches/w"
LOGIN = {"bearer": {"secret": "club"}}


@pytest.fixture
def person(local):
    return Person(local)


def outcome(page):
    return " ".join(page.texts(".outcome"))


def check(person):
    """What the page says, which has the check's time and is gone after a reload."""
    page = person.post(PAGE, action="check")
    assert page.texts(".outcome time") == [f"{person.world.now:%Y-%m-%d %H:%M:%S} UTC"]
    assert outcome(person.open(PAGE)) == ""
    return outcome(page)


def send(person, path=PAGE, **fields):
    """Without following the redirect."""
    person.world.wait(seconds=1)
    answer = person.send("POST", path, urlencode({"csrf": person.csrf, **fields}).encode())
    assert answer.status == 303
    return answer.headers["Location"]


def test_a_first_check_news_and_no_change(world, site):
    person = Person(world)
    world.save()
    site.page("<p>Fare 2")
    assert "The first check worked" in check(person)
    assert "Nothing has changed" in check(person)
    site.page("<p>Fare 3")
    said = check(person)
    assert ("something new: 1 new entry" in said, world.changes()[0].title in said) == (True, True)


def test_the_items_of_a_first_check_are_not_called_new(person, local, site):
    site.page("".join(f"<article><a href=/{n}>Deckhand wanted on ferry {n}</a></article>" for n in range(4)))
    local.save(module={"items": "article"})
    assert ("The first check worked" in check(person), len(local.changes())) == (True, 4)


def test_minor_changes_noise_and_a_value_outside_its_bounds(person, local, site):
    ferry = FerryPage(site)
    ferry.watched(local)
    ferry.show(office="Quay Street")
    assert "only minor changes" in check(person)
    local.save(module={"value": {"selector": "p", "below": 4}}, path=site.page("<p>€6", "/price")[len(site.url) :])
    check(person)
    site.page("<p>€5", "/price")
    said = check(person)
    assert ("No new entry" in said, "€6 → €5 (it is not below 4)" in said) == (True, True)


def test_failures_are_counted_and_a_recovery_is_told(person, local, site):
    site.page("<p>Fare 2")
    local.save()
    check(person)
    site.page("Down", status=500)
    first, second, third = (check(person) for _ in range(3))
    assert ("The check failed" in first, "HTTP 500" in first, "in a row" in first) == (True, True, False)
    assert ("failed again" in second, "2 in a row." in second, "counts as broken" in third) == (True, True, True)
    site.page("<p>Fare 2")
    assert "The watch works again" in check(person)
    assert "works again" not in check(person)


def test_a_reused_copy_is_named_with_and_without_a_change(person, local, site):
    site.page("<p>Fare 2")
    local.save()
    local.save("other")
    check(person)
    local.configure(min_period=60)
    local.wait(minutes=2)
    site.page("<p>Fare 3")
    local.check_now("other")
    fetched = f"used the fetch of {local.now:%Y-%m-%d %H:%M:%S}"
    changed, unchanged = check(person), check(person)
    assert ("something new" in changed, fetched in changed) == (True, True)
    assert ("Nothing has changed" in unchanged, fetched in unchanged, len(site.requests)) == (True, True, 2)


def test_a_429_fails_one_check_and_holds_the_next(person, local, site):
    local.save()
    site.page("Slow down", status=429, retry_after="600")
    assert "HTTP 429" in check(person)
    said = check(person)
    assert ("Not checked" in said, "asked us to wait until" in said, "made up for" in said) == (True, True, True)
    local.account().set_paused(["w"], True)
    assert ("made up for" in check(person), len(site.requests)) == (False, 1)


def test_a_doubted_page_is_not_called_a_failure(person, local, site):
    FerryPage(site).watched(local)
    site.page("<html><main>Accepted</main></html>")
    said = check(person)
    assert ("looks incomplete" in said, "failed" in said) == (True, False)


def test_a_paused_watch_is_checked_and_stays_paused(person, local, site):
    site.page("<p>Fare 2")
    local.save(paused=True)
    said = check(person)
    assert ("first check worked" in said, "stays paused" in said, local.show()["status"]) == (True, True, "paused")


def test_an_unmet_condition_is_named(person, local, site):
    site.page("<p>Fare €6")
    local.save(filters=[{"if_below": 4}])
    check(person)
    site.page("<p>Fare €5")
    said = check(person)
    assert ("not met: no number is below 4" in said, "Nothing has changed" in said) == (True, False)
    assert "no number is below 4" in person.open(PAGE).texts("#unmet")[0]
    site.page("<p>Fare €3")
    assert ("not met" in check(person), person.open(PAGE).texts("#unmet")) == (False, [])


def test_past_the_rate_limit_the_watchs_page_says_when_to_try_again(person, local, site):
    local.save()
    local.now = local.now.replace(second=0)
    count_fetches(local.backend, "default", FETCHES_A_MINUTE)
    said = check(person)
    assert ("Not checked" in said, "try again in 59 s" in said, site.requests) == (True, True, [])


def test_a_files_check_is_shown_running_and_then_with_its_result(person, local, site):
    def result():
        for page in (person.post(PAGE, action="check"), person.open(PAGE)):
            assert ("Looking for the file" in outcome(page), page.tree.css("[http-equiv]")) == (True, [])
        assert person.open(f"{PAGE}/progress").json == {"is_checking": True}
        local.settle(lambda: True)
        assert person.open(f"{PAGE}/progress").json == {"is_checking": False}
        said, reloaded = outcome(person.open(PAGE)), outcome(person.open(PAGE))
        assert reloaded == ""
        return said

    shop = Publisher(site)
    shop.offer("rates-1.pdf")
    local.save(url=shop.url("rates-1.pdf"), module="file")
    assert outcome(person.open(PAGE)) == ""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("feedscout.service.member.check_now", not_running_the_spider(local))
        assert "The first check worked" in result()
        assert "There is no new edition" in result()
        shop.offer("rates-2.pdf")
        assert "New edition: rates-2.pdf" in result()
        shop.offer("rates-2.pdf", "harbour-rates-3.pdf")
        assert "notice: A newer file may have replaced yours" in result()
        site.page("Down", "/downloads", status=503)
        assert "HTTP 503" in result()


def not_running_the_spider(local):
    """As under `serve`, where it runs beside the request."""
    return lambda _, watches, **options: check_now(local.machine, watches, **options)


def test_the_second_of_two_clicks_does_not_hide_what_the_first_found(person, local, site):
    site.page("<p>Fare 2")
    local.save()
    check(person)
    site.page("<p>Fare 3")
    _, address = (send(person, action="check") for _ in range(2))
    assert "something new" in outcome(person.open(address))


def test_several_checks_are_summed_up(local, site):
    for name in "abc":
        local.save(name, site.page("<p>Fare 2", f"/{name}")[len(site.url) :])
    local.account().check([])
    site.page("<p>Fare 3", "/a")
    site.page("Down", "/b", status=500)
    local.wait(seconds=1)
    assert summed_up(tally(local.account().check([]))) == "Checked 3 watches: 1 changed, 1 failed, 1 with nothing new."
    assert summed_up({"held": 2}) == "Asked to check 2 watches: 2 had to wait."


def test_a_feed_is_rotated_only_after_a_warning_and_only_once(person, local, site):
    shop = Publisher(site)
    shop.offer("rates-1.pdf")
    local.save(url=shop.url("rates-1.pdf"), module="file")
    local.check_now()
    old, question = local.show()["download_url"], person.post(PAGE, action="rotated")
    assert ("permanent address stops working" in question.text, old in question.text) == (True, True)
    assert local.download(old) == shop.content("rates-1.pdf")
    person.post(f"{PAGE}/rotate", question.fields("main form"))
    new, again = local.show()["download_url"], person.post(f"{PAGE}/rotate", question.fields("main form"))
    assert (local.download(old), local.show()["download_url"], "new addresses" in again.text) == (None, new, True)
    assert local.download(new) == shop.content("rates-1.pdf")


def test_pausing_and_adding_or_removing_a_rule_may_be_sent_twice(person, local, site):
    FerryPage(site).watched(local, {"skipper": "Ben"})
    assert ["Paused." in person.post(PAGE, action="paused").text for _ in range(2)] == [True, True]
    proposal = proposed(person, ".entry")
    pages = [save(person, proposal) for _ in range(2)]
    assert (["rule is saved" in page.text for page in pages], len(local.show()["rules"])) == ([True, True], 1)
    rule = pages[1].tree.css_first("#rules button").attributes["value"]
    pages = [person.post(f"{PAGE}/rules", action="remove", rule=rule) for _ in range(2)]
    assert (["rule is removed" in page.text for page in pages], local.show()["rules"]) == ([True, True], [])


def test_a_rule_that_was_begun_in_the_inbox_ends_there(person, local, site):
    FerryPage(site).watched(local, {"skipper": "Ben"})
    query = urlencode({"action": "ignore", "change": local.changes()[0].id, "back": "inbox"})
    page = person.open(f"{PAGE}/rules/new?{query}")
    assert page.tree.css_first("form[aria-labelledby] a.button").attributes["href"] == "/"
    assert send(person, f"{PAGE}/rules", **dict(page.fields("form[aria-labelledby]"))) == "/?done=taught"


def test_a_watch_that_lacks_a_secret_says_where_to_type_it(person, local):
    local.account().save([parse_watch({"id": "w", "url": local.site.url, "paused": True, "login": LOGIN}, "default")])
    page = person.open(PAGE)
    assert "until you give the secret club. Type it" in page.texts("#missing-secrets")[0]
    assert page.tree.css_first("#missing-secrets a").attributes["href"] == "/secrets"
    local.account().set_secret("club", "a-long-token")
    assert person.open(PAGE).texts("#missing-secrets") == []
