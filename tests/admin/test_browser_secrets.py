import json

import pytest
from playwright.sync_api import expect

from tests.support.browsing import audit
from tests.support.keyed_site import KEY, KeyedSite, assert_no_secret
from tests.support.reading import changes_in

pytestmark = pytest.mark.browser


def test_an_export_is_imported_elsewhere_and_runs_once_its_secret_is_typed(page, cli, site, tmp_path):
    keyed, listed = KeyedSite(site), tmp_path / "watches.json"
    documents = keyed.documents()
    titles = {"listing": "Ships in port", "form": "Harbour notices for members"}
    listed.write_text(json.dumps([documents[name] | {"id": name, "title": title} for name, title in titles.items()]))
    keyed.publish(0)
    cli("user", "add", "ann")
    cli("--user", "ann", "apply", listed)
    (exported := tmp_path / "export.yaml").write_text(cli("--user", "ann", "export"))
    assert_no_secret(exported.read_text())
    cli("import", exported)

    page.goto(f"{page.base}/secrets")
    page.get_by_label("Name", exact=True).fill("shop-key")
    page.get_by_label("Value", exact=True).fill("dummy-value")
    page.get_by_role("button", name="Add secret").click()
    expect(page.get_by_role("button", name="Remove shop-key")).to_be_visible()
    audit(page, "secrets-missing")
    page.get_by_label("Value of “api_key” in the address").fill(KEY)
    page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("1 watch resumed")
    page.locator("#unnamed").get_by_text("Replace the value").click()
    audit(page, "secrets-saved")
    assert_no_secret(page.content())

    for edition in (0, 1):
        keyed.publish(edition)
        cli("check", "listing")
    feed = cli("feed", "listing")
    assert changes_in(feed)[0].title == "Ibis docks"
    assert_no_secret(feed)
