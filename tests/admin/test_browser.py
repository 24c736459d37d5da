"""The web app in headless Chromium, against `feedscout serve`."""

import re
import threading

import pytest
from playwright.sync_api import expect

from tests.support.browsing import audit, click_in_frame, preview
from tests.support.ferry_page import FerryPage
from tests.support.members import PASSWORD, Members
from tests.support.reading import changes_in, parsed
from tests.support.receivers import Hook, MailServer, text_of

pytestmark = pytest.mark.browser

FARES = '<h1>Fares</h1><p id="fare">Adult €4</p><p class="weather">Sunny</p><p>Boats leave hourly</p>'
JOBS = "".join(
    f'<article><h2><a href="/jobs/{n}">Deckhand wanted for boat {n}</a></h2><p>A season on the ferry.</p></article>'
    for n in range(6)
)


def test_a_new_user_gets_a_feed_by_keyboard_alone(page, site):
    expect(page.get_by_label("Address to watch")).to_be_focused()
    page.wait_for_load_state()
    page.keyboard.type(site.page(f"<main><h1>Jobs</h1>{JOBS}</main>") + "\n")
    expect(page.locator("#result .entry")).to_have_count(6)
    expect(page.get_by_role("button", name="Watch", exact=True)).to_be_focused()
    page.keyboard.press("Enter")
    page.get_by_role("button", name="Copy").press("Enter")
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    feed = page.request.get(page.evaluate("navigator.clipboard.readText()")).body()
    assert sum("Deckhand" in entry.title for entry in parsed(feed).entries) == 6


def test_clicking_ignores_a_part_of_a_page_whose_scripts_never_run(page, site, cli):
    traps = "<script>fetch('/ran'); top.document.title = 'ran'</script><img src=/ran onerror=\"fetch('/ran')\">"
    preview(page, site.page(f"<style>h1 {{ background: url(/ran) }}</style>{FARES}{traps}"))
    click_in_frame(page, "Sunny")
    page.get_by_role("button", name="Ignore this").click()
    expect(page.locator(".picked")).to_contain_text("Ignore “Sunny”")
    expect(page.locator("#result")).not_to_contain_text("Sunny")
    expect(page.frame_locator("iframe").locator("[data-mark=remove]")).to_have_text("Sunny")
    assert (site.paths, page.title()) == (["/page"], "New watch · feedscout")
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.get_by_text("Now watching")).to_be_visible()
    site.page(FARES.replace("Sunny", "Rain").replace("€4", "€5"))
    page.get_by_role("button", name="Check now").click()
    expect(page.locator("del, ins")).to_have_text(["4", "5"])


def test_a_part_is_picked_by_keyboard(page, site):
    preview(page, site.page(FARES))
    expect(page.frame_locator("iframe").get_by_text("Sunny")).to_be_visible()
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.locator("#stage").press(key)
    page.keyboard.press("Enter")
    expect(page.locator(".scrolls p")).to_have_text(["Adult €4"])


def test_the_schedule_is_explained_while_it_is_edited(page, site):
    preview(page, site.page(FARES))
    page.get_by_role("button", name="Weekdays").click()
    expect(page.locator("#timing")).to_contain_text("At 08:00 on Monday through Friday")
    page.get_by_label("Triggers").fill("often")
    page.keyboard.press("Tab")
    expect(page.locator("#errors")).to_contain_text("write five cron fields")
    expect(page.get_by_label("Time zone")).to_be_focused()


def test_a_password_typed_once_serves_the_preview_and_the_watch(page, site):
    Members(site).page(FARES)
    page.get_by_label("Address to watch").fill(f"{site.url}/page")
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_contain_text("sign-in page")
    page.get_by_label("Sign-in form").check()
    for name, value in (("url", "/login"), ("username", "demo"), ("password", PASSWORD)):
        page.locator(f'[name="login.form.{name}"]').fill(value)
    page.keyboard.press("Enter")
    expect(page.locator("#result")).to_contain_text("Adult €4")
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.locator("h1")).to_contain_text("Working")


def test_import_then_search_and_act_on_all(page, site):
    page.get_by_role("link", name="Import your watches").click()
    listed = "".join(f"{site.page(FARES, f'/{name}')}\n" for name in ("north", "south", "quay")).encode()
    page.locator("[type=file]").set_input_files({"name": "pages.txt", "mimeType": "text/plain", "buffer": listed})
    page.get_by_role("button", name="Dry run").click()
    expect(page.locator("#report")).to_contain_text("Would add 3 of 3")
    page.get_by_role("button", name="Import").click()
    page.get_by_role("link", name="See the watches").click()
    expect(page.get_by_label("Tick all")).to_be_visible()
    page.keyboard.type("/th\n")
    expect(page.locator("tbody tr")).to_have_count(2)
    page.get_by_label("Tick all").check()
    page.get_by_role("button", name="Pause").click()
    expect(page.locator("tbody .badge")).to_have_text(["Paused", "Paused"])


@pytest.mark.parametrize(
    "page", [{"viewport": {"width": 340, "height": 700}, "color_scheme": "dark"}], ids=["phone"], indirect=True
)
def test_every_page_fits_a_phone_in_the_dark(page, site, cli):
    url = site.page(FARES, "/" + "long" * 40)
    cli("add", url, "--id", "w", "--tag", "t" * 60)
    site.page(FARES + "x" * 300, "/" + "long" * 40)
    cli("check")
    cli("channel", "add", "c" * 64, f"{site.url}/hook", "--tag", "t" * 60)
    base, channel = page.url, f"channels/{'c' * 64}"
    for path in (
        "channels",
        f"{channel}/edit",
        f"{channel}/remove",
        "",
        "watches/w/compare",
        "watches/w/edit",
        "transfer",
        "watches/w",
    ):
        page.goto(base + path, wait_until="networkidle")
        assert page.evaluate("document.documentElement.scrollWidth") == 340, path
        assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(17, 22, 21)"


@pytest.mark.parametrize("page", [{"viewport": {"width": 340, "height": 700}}], ids=["phone"], indirect=True)
def test_two_clicks_teach_a_watch_what_is_news(page, site, cli):
    def press(name):
        page.get_by_role("button", name=name).click()
        page.wait_for_load_state()
        assert page.evaluate("document.documentElement.scrollWidth") == 340

    ferry = FerryPage(site)
    cli("add", ferry.show(), "--id", "w")
    ferry.show(skipper="Ben", office="Quay Street")
    cli("check")
    page.goto(f"{page.url}watches/w")
    press("Not news: ignore this part")
    expect(page.get_by_role("heading", name="1 entry would not have been made")).to_be_visible()
    press("Save this rule")
    press("Always tell me this")
    press("Save this rule")
    expect(page.locator("#rules li strong")).to_have_text(["Ignore", "Always tell"])

    ferry.show(skipper="Cleo", rearrange=True)
    press("Check now")
    expect(page.get_by_role("status")).to_contain_text("only minor changes")
    ferry.show(office="High Road")
    press("Check now")
    expect(page.get_by_role("status")).to_contain_text("something new")
    newest, _ = changes_in(page.request.get(page.locator("#feed").input_value()).body())
    assert newest.title == "Our office is in Quay Street → High Road"
    press("Remove the rule to ignore")
    expect(page.locator("#rules li strong")).to_have_text(["Always tell"])


@pytest.mark.parametrize("page", [{"timezone_id": "Asia/Tokyo"}], ids=["tokyo"], indirect=True)
def test_a_channel_is_added_and_a_change_arrives(page, site, other_site, cli):
    hook, has_arrived = Hook(other_site), threading.Event()
    cli("add", site.page(FARES), "--id", "w")
    page.get_by_role("link", name="Channels").click()
    expect(page.get_by_label("Time zone")).to_have_value("Asia/Tokyo")
    page.get_by_label("Name").fill("office")
    page.locator("[name=url]").fill(hook.url)
    page.keyboard.press("Enter")
    secret = page.get_by_label("Signing secret").input_value()
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_role("status")).to_contain_text("The answer: 200")
    page.reload()
    assert (len(hook.tries), secret in page.content(), hook.path in page.content()) == (1, False, False)

    reply = other_site.routes[hook.path]
    other_site.routes[hook.path] = lambda handler: (reply(handler), has_arrived.set())
    page.goto(page.url.replace("/channels", "/watches/w/edit"))
    page.get_by_label("Only these channels").check()
    page.get_by_label("office").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#channels li")).to_have_text("office")
    site.page(FARES.replace("€4", "€5"))
    page.get_by_role("button", name="Check now").click()
    assert has_arrived.wait(60)
    assert "4 → " in hook.verified(secret)[-1]["data"]["title"]


@pytest.fixture
def mail_server(monkeypatch):
    """Ask for it before `page`, whose server reads the environment when it starts."""
    with MailServer() as server:
        monkeypatch.setenv("FEEDSCOUT_SMTP_URL", server.url)
        monkeypatch.setenv("FEEDSCOUT_MAIL_FROM", "watch@example.org")
        yield server


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], ids=["no-scripts"], indirect=True)
def test_an_address_is_confirmed_and_unsubscribed_without_scripts(mail_server, page):
    def press_in_last_mail(button):
        page.goto(re.findall(r"http\S+", text_of(mail_server.mails[-1]))[-1])
        page.get_by_role("button", name=button).click()

    page.goto(channels := f"{page.url}channels")
    page.get_by_label("Name").fill("mail")
    page.locator("[name=url]").fill("ann@example.org")
    page.get_by_role("button", name="Add the channel").click()
    expect(page.locator(".badge")).to_have_text("Unconfirmed")
    press_in_last_mail("Confirm")
    expect(page.locator("h1")).to_have_text("Confirmed")
    page.goto(channels)
    page.get_by_role("button", name="Test").click()
    expect(page.get_by_role("status")).to_contain_text("test message was sent")
    page.context.clear_cookies()
    press_in_last_mail("Unsubscribe")
    expect(page.locator("h1")).to_have_text("Unsubscribed")


def test_what_was_typed_outlasts_a_session(page, site, cli):
    base = page.url
    preview(page, site.page(FARES))
    page.get_by_label("Title").locator("visible=true").fill("Fares")
    page.context.clear_cookies()
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.locator("#errors")).to_contain_text("signed out")
    page.request.post(f"{base}sign-in", form={"key": cli("token", "create")})
    page.get_by_role("button", name="Watch", exact=True).click()
    expect(page.locator("h1")).to_have_text("Fares Working")


def test_the_first_screens_are_accessible(page, site):
    audit(page, "empty")
    preview(page, site.page(FARES))
    audit(page, "editor")
