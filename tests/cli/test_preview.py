"""`feedscout preview`, and the flags that it shares with `add`."""

import json

from tests.support.members import PASSWORD, Members
from tests.support.publisher import Publisher

JOBS = "".join(
    f'<article><h2><a href="/jobs/{n}">Deckhand for boat {n}</a></h2><p>One season.</article>' for n in range(6)
)


def test_a_listings_entries_are_shown_and_nothing_is_saved(cli, site, tmp_path):
    printed = cli("preview", site.page(f"<main>{JOBS}</main>"))
    assert ("Found 6 items. Module: items." in printed, printed.count(f"{site.url}/jobs/")) == (True, 6)
    assert not (tmp_path / "home").exists()


def test_the_flags_make_the_same_watch_for_preview_and_add(cli, site):
    url = site.page("<p>Tea EUR 4<p>Cake EUR 3<p>Tea EUR 4")
    flags = ["--filter", "replace: {pattern: EUR, replacement: €}", "--sort", "--unique"]
    flags += ["--module", "diff", "--option", "only=additions"]
    assert "Watched:\n  Cake € 3\n  Tea € 4\n\n" in cli("preview", url, *flags)
    cli("add", url, "--id", "w", *flags)
    shown = json.loads(cli("show", "w", "--json"))
    assert (shown["filters"][1:], shown["module"]) == (["sort", "unique"], {"diff": {"only": "additions"}})


def test_a_preview_signs_in_and_names_a_failure(cli, site):
    Members(site).page("<p>Dues 5")
    assert "would fail: the site sent a sign-in page" in cli("preview", f"{site.url}/page", status=1)
    login = ["--login-url", "/login", "--username", "demo", "--password", PASSWORD]
    assert "Dues 5" in cli("preview", f"{site.url}/page", *login)


def test_a_files_preview_is_a_search(cli, site):
    shop = Publisher(site)
    shop.offer("terms.pdf", "rates-2031-08.pdf")
    assert f"File:   {shop.url('rates-2031-08.pdf')}" in cli(
        "preview", shop.url("rates-2031-05.pdf"), "--module", "file"
    )


def test_add_says_when_the_triggers_are_all_past(cli, site):
    assert "never fire again" in cli("add", site.page("<p>Text"), "--trigger", "cron(0 8 1 1 ? 2020)")


def test_an_empty_stack_means_this_machine(cli, site):
    assert "Text" in cli("preview", site.page("<p>Text"), "--stack", "")
