"""A trigger in words and a login with no address, from the editor to the feed."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.browsing import audit
from tests.support.members import PASSWORD, Members
from tests.support.reading import changes_in, swaps

pytestmark = pytest.mark.browser


def control(page, selector):
    """Opens any section that it is in."""
    found = page.locator(selector).first
    found.evaluate("(it) => { while ((it = it.parentElement.closest('details'))) it.open = true }")
    return found


def press(page, action):
    page.locator(f"button[name=action][value={action}]:visible").first.click()


def changes_after_a_check(page, cli):
    page.get_by_role("button", name="Check now").click()
    expect(page.locator("ins").first).to_be_visible()
    return swaps(changes_in(page.request.get(json.loads(cli("list", "--json"))[0]["feed_url"]).body()))


def test_a_trigger_in_words_is_explained_and_kept(page, site, cli):
    page.goto(f"{page.base}/new?url={site.page('<h1>Fares</h1><p>Adult €4')}")
    control(page, "[name=triggers]").fill("every morning")
    press(page, "preview")
    expect(page.get_by_text("the morning has many hours").first).to_be_visible()
    control(page, "[name=triggers]").fill("Mondays and Thursdays at 9.15 pm")
    press(page, "preview")
    expect(page.get_by_text("At 21:15 on Monday and Thursday").first).to_be_visible()
    press(page, "save")
    expect(page.get_by_text("Now watching").first).to_be_visible()
    assert json.loads(cli("list", "--json"))[0]["triggers"] == ["Mondays and Thursdays at 9.15 pm"]
    site.page("<h1>Fares</h1><p>Adult €5")
    assert changes_after_a_check(page, cli) == [("4", "5")]


def test_a_page_that_shows_a_form_is_signed_in_to_with_a_name_and_a_password(page, site, cli):
    members = Members(site)
    members.page("<p>Loans due: 1", otherwise=members.show_form)
    page.goto(f"{page.base}/new?url={site.url}/page")
    press(page, "preview")
    expect(page.get_by_text("The site sent a sign-in page")).to_be_visible()
    expect(page.locator("#picker")).to_be_hidden()
    audit(page, "needs-login")

    control(page, "[name=login][value=form]").check()
    control(page, "[name='login.form.username']").fill("demo")
    control(page, "[name='login.form.password']").fill(PASSWORD)
    press(page, "preview")
    expect(page.locator("#result")).to_contain_text("Loans due: 1")
    press(page, "save")
    expect(page.get_by_text("Now watching").first).to_be_visible()
    members.sign_out()
    members.page("<p>Loans due: 2", otherwise=members.show_form)
    assert changes_after_a_check(page, cli) == [("1", "2")]
