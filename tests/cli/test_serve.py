"""`feedscout serve` and `feedscout demo`, as processes."""

import re
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import urljoin, urlsplit

import pytest
import requests

from tests.support.emulator import eventually
from tests.support.reading import changes_in, swaps


@contextmanager
def started(command, *options):
    """Gives the addresses that the command announces, by what it calls them."""
    program = Path(sys.executable).with_name("feedscout")
    with subprocess.Popen([program, command, "--port", "0", *options], stdout=subprocess.PIPE, text=True) as process:
        try:
            announced = ""
            while "Sign in" not in announced and (line := process.stdout.readline()):
                announced += line
            yield dict(re.findall(r"(\w[\w -]*): (http\S+)", announced))
        finally:
            process.terminate()
        assert process.wait(60) == 0


@pytest.fixture
def get():
    with requests.Session() as session:
        session.trust_env = False
        yield session.get


def test_serve_runs_what_is_due_and_serves_feeds_and_nothing_else(cli, site, get, tmp_path):
    cli("add", site.page("<p>Fare 2"), "--id", "ferry")
    site.page("<p>Fare 3")
    with closing(sqlite3.connect(tmp_path / "home" / "feedscout.db", isolation_level=None)) as database:
        database.execute("UPDATE timers SET due = 1")
    with started("serve") as feeds:
        url = feeds["ferry"]
        assert swaps(eventually(lambda: changes_in(get(url).content), 60)) == [("2", "3")]
        assert url in get(url).text
        assert get(url, headers={"If-None-Match": get(url).headers["ETag"]}).status_code == 304
        assert "Fare 2 → 3" in get(url.removesuffix("rss.xml")).text
        objects = tmp_path / "home" / "objects"
        snapshot = next(objects.glob("snapshots/*/*")).relative_to(objects).as_posix()
        assert get(f"{url.partition('/feeds/')[0]}/{snapshot}").status_code == 404
        assert "already running" in cli("serve", "--port", "0", status=2)


def test_the_printed_link_ends_with_the_server_and_its_sessions_do_not(cli, get):
    with started("serve") as printed:
        link = printed["Sign in to the web app"]
        assert get(link).ok
    with started("serve", "--port", str(urlsplit(link).port)):
        assert (get(link).status_code, get(urljoin(link, "/account"), allow_redirects=False).status_code) == (401, 200)
        assert "1 session" in cli("token", "revoke", link)
        assert get(urljoin(link, "/account"), allow_redirects=False).status_code == 303


def test_the_demo_has_changes_to_show_at_once_and_keeps_nothing(cli, get, tmp_path, monkeypatch):
    monkeypatch.setenv("FEEDSCOUT_BROWSER", str(tmp_path / "no-browser"))
    with started("demo") as feeds:
        del feeds["arrivals"]
        signed_in = feeds["Sign in to the web app"]
        get(signed_in)
        arrivals = f"{signed_in.partition('/sign-in')[0]}/watches/arrivals"
        eventually(lambda: "has to run that command" in get(arrivals).text, 60)
        assert "minor change since the last entry" in get(feeds["ferry"]).text
        assert "2 minor changes since the last entry" in get(feeds["pool"]).text
        assert "Ferry fares" in get(feeds.pop("Sign in to the web app")).text
        assert "<p>€1.76 → €1.66\nDown by 0.1 (5.7%)" in get(feeds.pop("See notifications arrive on its phone")).text
        assert len(feeds) > 6
        assert all(changes_in(get(url).content) for url in feeds.values())
    assert not (tmp_path / "home").exists()


@pytest.mark.browser
def test_the_demo_follows_a_page_that_a_script_draws(cli, get):
    with started("demo") as feeds:
        eventually(lambda: "has come in (no. 9)" in get(feeds["arrivals"]).text, 90)
        page = get(feeds["Sign in to the web app"]).url + "watches/arrivals"
        assert "Followed through its data requests" in get(page).text
