"""Every address that a command prints works, or comes with the command that makes it work."""

import re
import socket
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest
import requests

from feedscout.local.machine import Machine
from feedscout.model.settings import Settings
from tests.support.publisher import Publisher
from tests.support.terminals import Terminal

ROOT = Path(__file__).parents[2]
BIN = Path(sys.executable).parent


@pytest.fixture
def port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@pytest.fixture
def last_served(tmp_path):
    def move(base):
        with closing(Machine(tmp_path / "home", Settings())) as machine:
            machine.move_feeds(base)

    return move


@contextmanager
def started(*command):
    """Gives what the command prints until it serves."""
    with subprocess.Popen(command, cwd=ROOT, stdout=subprocess.PIPE, text=True) as process:
        try:
            printed = ""
            while "Sign in" not in printed and (line := process.stdout.readline()):
                printed += line
            yield printed
        finally:
            process.terminate()


def make_run(*variables):
    return started("make", "--assume-old=.venv/.runtime", "run", f"BIN={BIN}", *variables)


def assert_all_work(printed, port, site):
    addresses = [each for each in re.findall(r"http://[^\s,]+", printed) if not each.startswith(site.url)]
    assert addresses
    assert [each for each in addresses if not each.startswith(f"http://127.0.0.1:{port}")] == []
    with requests.Session() as session:
        session.trust_env = False
        assert {session.get(each, timeout=60).status_code for each in addresses} == {200}


@pytest.mark.parametrize("earlier", [None, "http://127.0.0.1:9"])
def test_make_run_prints_addresses_on_its_port(cli, site, port, last_served, earlier):
    if earlier:
        last_served(earlier)
    with make_run(f"URL={site.page('<p>Fare 2', '/page?a=1&b=$c')}", f"PORT={port}") as printed:
        assert "Feed: " in printed
        assert_all_work(printed, port, site)
        second = cli("add", site.page("<p>Fare 2", "/other"), "--serve")
        assert "already running" in second
        assert_all_work(second + cli("list") + cli("sign-in"), port, site)


def test_a_files_addresses_follow_the_port_too(cli, site, port):
    shop = Publisher(site)
    shop.offer("kit-1.9.zip")
    add = ("add", shop.url("kit-1.9.zip"), "--id", "kit", "--module", "file", "--serve", "--port", str(port))
    with started(BIN / "feedscout", *add) as printed:
        assert "The current copy is always at" in printed
        assert ":8470" not in cli("feed", "kit")
        assert_all_work(printed + cli("show", "kit"), port, site)
        with Terminal("rotate", "kit") as terminal:
            terminal.wait_for("also ends the file's permanent address")
            terminal.type("n\n")
            assert terminal.finish() == 1
        assert cli("feed", "kit", "--url") in printed
        rotated = cli("rotate", "kit")
        assert "permanent address has changed too" in rotated
        assert_all_work(rotated, port, site)


def test_with_no_server_a_command_names_the_one_that_answers_at_its_addresses(cli, site, last_served):
    assert "`feedscout serve` runs" in cli("add", site.page("<p>Fare 2"), "--id", "w")
    assert "No server" not in cli("list")
    last_served("http://127.0.0.1:9000")
    for command in ("list", "list --feeds", "show w", "feed w --url", "rotate w", "sign-in", "export --format opml"):
        assert "`feedscout serve --port 9000` answers at http://127.0.0.1:9000." in cli(*command.split())
    assert "`feedscout serve --port 9000` runs" in cli("add", site.page("<p>Fare 2"))
    for command in ("list --json", "show w --json", "feed w", "export"):
        assert "No server" not in cli(*command.split())
    last_served("https://feeds.example.org")
    assert "--base-url that it last had" in cli("list")


def test_a_port_is_only_for_serving(cli):
    assert "--port needs --serve" in cli("add", "example.org", "--port", "9000", status=2)
    assert "runs on this machine" in cli("add", "example.org", "--serve", "--stack", "x", status=2)
