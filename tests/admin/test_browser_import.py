"""Importing in a browser, through to the feed."""

import json
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlencode
from urllib.request import Request, urlopen

import pytest
from playwright.sync_api import expect

from tests.support.browsing import audit

pytestmark = pytest.mark.browser


def choose(page, name, text):
    page.get_by_label("File").set_input_files({"name": name, "mimeType": "text/plain", "buffer": text.encode()})


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def test_a_file_and_pasted_text_are_imported_and_the_report_outlasts_a_double_click(page, site, cli):
    tea, jam, toll = (site.page(f"<p>{name} costs 3 EUR", f"/{name}") for name in ("tea", "jam", "toll"))
    table = f'Website;;;\nAdresse;Titel;Aktiv;Notiz\n{tea};Tea;ja;"was, url: \n{jam}"\n{jam};Jam;nein;\n;Lost;ja;\n'
    page.goto(f"{page.base}/transfer")
    choose(page, "list.csv", table)
    page.get_by_label("Or paste it").fill(toll)
    press(page, "Dry run")
    expect(page.get_by_role("heading", name="Would add 3 of 4")).to_be_in_viewport()
    audit(page, "import-dry-run")
    page.get_by_role("button", name="Import", exact=True).dblclick()
    expect(page.locator("h1")).to_have_text("Added 3 of 4")
    page.reload()
    page.get_by_role("link", name="Tea", exact=True).click()
    watch_id = page.url.rpartition("/")[2]
    page.go_back()
    expect(page.locator("h1")).to_have_text("Added 3 of 4")
    expect(page.locator("#refused")).to_contain_text("line 6: it has no address")
    paused = {watch["url"]: watch["paused"] for watch in json.loads(cli("list", "--json"))}
    assert paused == {tea: False, jam: True, toll: False}
    cli("check", watch_id)
    site.page("<p>tea costs 4 EUR", "/tea")
    cli("check", watch_id)
    assert "3 → 4" in cli("feed", watch_id)


def test_a_watch_that_lacks_its_secret_waits_for_it(page, site, cli):
    url = site.page("<p>Members pay 3 EUR", "/members")
    own = [{"id": "club", "title": "Members’ prices", "url": url, "headers": {"X-Api-Key": "${CLUB_KEY}"}}]
    own += [{"title": f"Shop {n}", "url": f"{url}/{n}", "paused": True, "notify": ["phone"]} for n in range(15)]
    page.goto(f"{page.base}/transfer")
    choose(page, "watches.json", json.dumps([*own, {"title": "Timetable", "url": url, "modul": "file"}]))
    press(page, "Dry run")
    press(page, "Add them now")
    expect(page.locator("h1")).to_have_text("Added 16 of 17")
    audit(page, "import-report")
    assert site.requests == []
    page.get_by_role("link", name="Type the secret").click()
    page.locator("main [type=password]").first.fill("hunter2-long")
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_be_visible()
    assert not json.loads(cli("show", "club", "--json"))["paused"]
    cli("check", "club")
    site.page("<p>Members pay 4 EUR", "/members")
    cli("check", "club")
    assert (site.requests[-1].headers["X-Api-Key"], "3 → 4" in cli("feed", "club")) == ("hunter2-long", True)


def test_two_imports_that_arrive_at_once_give_one_report(page, site):
    page.goto(f"{page.base}/transfer")
    fields = {name: page.locator(f"#import [name={name}]").input_value() for name in ("csrf", "attempt")}
    text = "url,paused\n" + "".join(f"{site.url}/{n},yes\n" for n in range(30))
    cookies = "; ".join(f"{cookie['name']}={cookie['value']}" for cookie in page.context.cookies())
    form = urlencode(fields | {"text": text, "action": "import"}).encode()

    def send(_):
        with urlopen(Request(f"{page.base}/transfer", form, {"Cookie": cookies})) as answer:
            return answer.url, b"Added 30 of 30" in answer.read()

    with ThreadPoolExecutor() as pool:
        first, second = pool.map(send, range(2))
    assert (first, first[1]) == (second, True)


@pytest.mark.parametrize("page", [{"java_script_enabled": False}], indirect=True)
def test_without_scripts_a_dry_run_or_a_refusal_leaves_the_form_filled_in(page, site, cli):
    page.goto(f"{page.base}/transfer")
    page.get_by_label("Or paste it").fill("Dear Ann")
    press(page, "Import")
    expect(page.get_by_text("Back button")).to_be_visible()
    page.go_back()
    expect(page.get_by_label("Or paste it")).to_have_value("Dear Ann")
    page.get_by_label("Or paste it").fill(site.page("<p>Tea", "/tea") + "?api_key=hunter2-long")
    choose(page, "more.txt", site.page("<p>Jam", "/jam"))
    with page.context.expect_page() as opened:
        press(page, "Dry run")
    expect(opened.value.locator("h1")).to_have_text("Would add 2 of 2")
    expect(opened.value.get_by_text("Close this tab, then press Import")).to_be_visible()
    assert "hunter2" not in opened.value.content()
    opened.value.close()
    press(page, "Import")
    expect(page.locator("h1")).to_have_text("Added 2 of 2")
