"""The flags for pages that need JavaScript, and what the commands say of a browser."""

import json

import pytest

from tests.support.apps import JOBS, serve_app, serve_jobs


@pytest.mark.parametrize(
    ("flags", "render"),
    [
        ([], "auto"),
        (["--render", "Never"], "never"),
        (["--render", "always", "--screenshot"], {"screenshot": True}),
        (["--wait-for", "#list li", "--viewport", "390x844"], {"wait_for": "#list li", "viewport": "390x844"}),
        (["--render", "wait_for: Fares", "--step", "scroll"], {"wait_for": "Fares", "steps": [{"scroll": "bottom"}]}),
        (["--render", "{steps: [wait: 2]}"], {"steps": [{"wait": 2}]}),
        (
            ["--step", "click: #more", "--step", "fill: {selector: '#zip', value: 01234}", "--step", "press:Enter"],
            {"steps": [{"click": "#more"}, {"fill": {"selector": "#zip", "value": "01234"}}, {"press": "Enter"}]},
        ),
    ],
)
def test_the_flags_make_the_key(cli, site, flags, render):
    cli("add", f"{site.url}/gone", "--id", "w", *flags, status=1)
    assert json.loads(cli("show", "w", "--json"))["render"] == render


@pytest.mark.parametrize(
    ("flags", "error"),
    [
        (
            ["--render", "never", "--step", "click: a"],
            "--step always uses a browser, so it cannot go with --render never",
        ),
        (
            ["--render", "auto", "--screenshot"],
            "--screenshot always uses a browser, so it cannot go with --render auto",
        ),
        (["--render", "{wait-for: a}", "--wait-for", "b"], "--wait-for is also among the options of --render"),
        (["--render", "often"], "write auto, always, never"),
        (["--render", "often", "--screenshot"], "--render: write auto, always, never"),
        (["--render", "{steps: ["], "--render: line 1"),
        (["--step", "click: a", "--step", "Load more"], "--step 2: write `action: target`"),
        (["--step", "fill: {selector: #q, value: a}"], "with its value in single quotes"),
        (["--step", "click:"], "step 1: click: write a selector or a text"),
        (["--wait-for", ""], "wait_for: write a selector or a text"),
        (["--viewport", "1x1"], "viewport: write the width and height"),
    ],
)
def test_wrong_or_conflicting_flags_are_named(cli, site, flags, error):
    assert error in cli("preview", site.url, *flags, status=2)
    assert site.requests == []


def test_nothing_is_said_of_a_browser_that_is_not_used(cli, site):
    url = site.page("<p>Fare 2")
    printed = cli("preview", url) + cli("add", url, "--id", "w") + cli("show", "w")
    assert ("browser" in printed, "render" in printed) == (False, False)


@pytest.mark.browser
def test_the_commands_say_that_a_browser_is_used_and_what_stands_in_for_it(cli, site):
    url = serve_app(site)
    serve_jobs(site)
    previewed = cli("preview", url)
    assert "Read in a browser, because the page is empty without its scripts." in previewed
    assert JOBS[0] in previewed
    added, shown = cli("add", url, "--id", "w"), cli("show", "w")
    assert all("Read in a browser, because the page needs JavaScript." in each for each in (added, shown))
    assert all("Checks ask only for its data" in each and "/api/jobs\n" in each for each in (previewed, added, shown))
    assert "Last rendered: " in shown
