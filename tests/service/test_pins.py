"""A pin works each time that it is given, and one that gives no file never costs the watch its file."""

import pytest

from feedscout.errors import InputError
from feedscout.modules.file import PIN_FAILED
from feedscout.service.pins import failed_pin, pin_as_operator
from tests.support.publisher import Publisher
from tests.support.visitors import Person, Program

JULY, AUGUST, SEPTEMBER = (f"rates-2031-0{month}.pdf" for month in (7, 8, 9))


@pytest.fixture
def shop(site):
    shop = Publisher(site)
    shop.offer(JULY, AUGUST)
    return shop


def follow(world, shop, name=AUGUST, **options):
    world.save(url=shop.url(name), module={"file": options})
    return world.check_now()


def pin(world, url):
    pin_as_operator(world.account(), "w", url)
    return world.check_now()


def followed(world):
    """After two more checks, in which it has to stay healthy."""
    assert world.check_now().error is world.check_now().error is None
    status = world.show()
    name = status["file_url"].rpartition("/")[2]
    assert world.download(status["download_url"]) == f"the content of {name}".encode()
    return name


def moved_on_from_a_pin(world, shop):
    shop.offer(JULY)
    follow(world, shop, "rates-2031-06.pdf")
    pin(world, shop.url(JULY))
    shop.offer(JULY, AUGUST)
    assert followed(world) == AUGUST


def test_an_address_can_be_pinned_again_after_the_watch_has_moved_on(world, shop):
    moved_on_from_a_pin(world, shop)
    assert JULY in pin(world, shop.url(JULY)).changes[0].title
    assert (followed(world), world.notices()) == (JULY, ["Now watching"])


def test_the_api_pins_again_and_checks(local, shop):
    moved_on_from_a_pin(local, shop)
    Program(local)("POST", "/api/watches/w/pin", {"url": shop.url(JULY)})
    local.settle(lambda: True)
    assert local.show()["file_url"] == shop.url(JULY)


def test_the_page_pins_again_and_a_second_click_does_no_harm(local, shop):
    moved_on_from_a_pin(local, shop)
    person = Person(local)
    for _ in range(2):
        (said,) = person.post("/watches/w", pin=shop.url(JULY)).texts(".outcome")
        assert (said.startswith("Pinned"), f"now follows {shop.url(JULY)}" in said) == (True, True)
    assert (followed(local), len(local.changes())) == (JULY, 3)


def test_the_command_pins_again_and_fails_for_a_dead_pin(cli, shop):
    shop.offer(JULY)
    cli("add", shop.url(JULY), "--module", "file", "--id", "w")
    cli("pin", "w", shop.url(JULY))
    shop.offer(JULY, AUGUST)
    assert AUGUST in cli("check")
    assert f"New edition: {JULY}" in cli("pin", "w", shop.url(JULY))
    assert "HTTP 404" in cli("pin", "w", shop.url("gone.pdf"), status=1)


def test_a_later_edition_than_a_pinned_one_is_not_passed_over_in_silence(local, shop):
    follow(local, shop)
    pin(local, shop.url(JULY))
    shop.offer(JULY, AUGUST, SEPTEMBER)
    (question,) = local.check_now().news
    assert (SEPTEMBER in question.html, followed(local), len(local.notices())) == (True, JULY, 2)
    pin(local, shop.url(JULY))
    shop.offer(JULY, AUGUST, SEPTEMBER, "rates-2031-10.pdf")
    assert local.check_now().news == []


@pytest.mark.parametrize(("status", "cause"), [(404, "HTTP 404"), (503, "HTTP 503"), (200, "a web page in place")])
def test_a_dead_pin_leaves_the_followed_file_and_says_why(local, shop, site, status, cause):
    follow(local, shop)
    checked = pin(local, site.page("<html>No", "/terms.pdf", status))
    assert (checked.error, checked.changes, cause in failed_pin(local.account(), "w")) == (None, [], True)
    assert (cause in checked.news[0].html, shop.url(AUGUST) in checked.news[0].html) == (True, True)
    shop.offer(AUGUST, SEPTEMBER)
    assert (followed(local), local.notices()) == (SEPTEMBER, ["Now watching", PIN_FAILED])


def test_the_page_says_that_a_dead_pin_was_not_taken_and_it_can_be_tried_again(local, shop):
    follow(local, shop)
    person = Person(local)

    def said():
        page = person.post("/watches/w", pin=shop.url("terms.pdf"))
        return page.texts(".outcome")[0]

    first = said()
    assert (first.startswith("Not pinned"), "HTTP 404" in first, f"still follows {shop.url(AUGUST)}" in first) == (
        True,
    ) * 3
    shop.offer(JULY, AUGUST, "terms.pdf")
    assert (said().startswith("Pinned"), followed(local)) == (True, "terms.pdf")


@pytest.mark.parametrize("path", ["/about.html", "/about/"])
def test_a_web_page_is_not_pinned_in_place_of_a_file(local, shop, site, path):
    follow(local, shop)
    page = Person(local).post("/watches/w", pin=site.page("<h1>About us</h1>", path))
    (said,) = page.texts(".outcome")
    assert (said.startswith("Not pinned"), "may be the parent page" in said, "under Edit" in said) == (True,) * 3
    assert (followed(local), len(local.changes())) == (AUGUST, 1)


def test_a_watch_does_not_begin_on_a_pinned_web_page(local, shop, site):
    follow(local, shop, pin=site.page("<h1>About us</h1>", "/about.html"))
    assert (followed(local), "may be the parent page" in failed_pin(local.account(), "w")) == (AUGUST, True)


def test_a_web_page_can_be_pinned_where_the_file_is_one(local, shop):
    shop.offer("report-1.html", "summary.html", content=b"<html>Report")
    follow(local, shop, "report-1.html")
    pin(local, shop.url("summary.html"))
    assert local.show()["file_url"] == shop.url("summary.html")


def test_a_pin_that_the_page_refused_makes_no_entry_but_one_of_the_api_does(local, shop):
    follow(local, shop)
    person = Person(local)
    person.post("/watches/w", pin=shop.url("gone.pdf"))
    assert (local.notices(), "HTTP 404" in person.open("/watches/w").texts("#failed-pin")[0]) == (
        ["Now watching"],
        True,
    )
    Program(local)("POST", "/api/watches/w/pin", {"url": shop.url("gone.pdf")})
    local.settle(lambda: True)
    assert local.notices() == ["Now watching", PIN_FAILED]


def test_a_pin_that_dies_gives_way_to_the_file_that_it_replaced(local, shop):
    follow(local, shop)
    pin(local, shop.url(JULY))
    shop.offer(AUGUST)
    assert (followed(local), local.notices()) == (AUGUST, ["Now watching", PIN_FAILED])


def test_an_outage_does_not_end_a_pin(local, shop, site):
    follow(local, shop)
    pin(local, shop.url(JULY))
    site.page("Down", f"/files/{JULY}", 503)
    assert "HTTP 503" in local.check_now().error
    shop.offer(JULY, AUGUST)
    assert followed(local) == JULY


def test_a_pin_that_no_page_links_to_is_kept_through_a_dead_one(local, shop, site):
    follow(local, shop)
    pin(local, site.serve("/own/terms.pdf", shop.content("terms.pdf"), content_type="application/pdf"))
    assert followed(local) == "terms.pdf"
    pin(local, shop.url("gone.pdf"))
    assert followed(local) == "terms.pdf"
    del site.routes["/own/terms.pdf"]
    assert followed(local) == AUGUST


@pytest.mark.parametrize("options", [{}, {"parent": "/downloads"}])
def test_a_watch_that_begins_with_a_dead_pin_goes_by_its_address(local, shop, options):
    assert follow(local, shop, pin="/files/gone.zip", **options).error is None
    assert (followed(local), PIN_FAILED in local.notices()) == (AUGUST, True)


def test_a_dead_pin_leaves_a_tie_to_be_settled(local, shop):
    shop.offer("plan-77be90d4.pdf", "plan-0c5d19ee.pdf")
    follow(local, shop, "plan-a81f03c2.pdf", parent="/downloads")
    assert "fit equally well" in pin(local, shop.url("gone.zip")).error
    links = Person(local).open("/watches/w").tree.css(".candidate a")
    assert {shop.url("plan-77be90d4.pdf"), shop.url("plan-0c5d19ee.pdf")} <= {a.attributes["href"] for a in links}
    pin(local, shop.url("plan-0c5d19ee.pdf"))
    assert followed(local) == "plan-0c5d19ee.pdf"


def test_only_an_address_can_be_pinned_and_only_on_a_file_watch(local, shop):
    follow(local, shop)
    local.save("page")
    for name, url, cause in (("w", " ", "give the address"), ("page", shop.url(JULY), "does not follow a file")):
        with pytest.raises(InputError, match=cause):
            pin_as_operator(local.account(), name, url)
