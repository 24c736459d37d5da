"""What feedscout says when a part of the browser is missing."""

import os
import sys

import pytest

from feedscout.browser import installation
from feedscout.browser.installation import find_browser
from feedscout.browser.job import RenderError
from tests.support.apps import serve_app

PYTHON = "/opt/feedscout/.venv/bin/python"
PIP = f"{PYTHON} -m pip install playwright psutil"
APT = "sudo apt-get update && sudo apt-get install chromium"


@pytest.fixture
def machine(tmp_path, monkeypatch):
    """Sets up a machine that has just these programs and Python packages."""

    def set_up(programs="", packages="", *, user=1000, platform="linux", python=PYTHON):
        for name in programs.split():
            (tmp_path / name).touch(0o755)
        monkeypatch.setenv("PATH", str(tmp_path))
        monkeypatch.setattr(installation, "_NAMES", ("chromium", "google-chrome"))
        monkeypatch.setattr(installation, "find_spec", lambda name: name in packages.split())
        monkeypatch.setattr(os, "geteuid", lambda: user)
        monkeypatch.setattr(sys, "platform", platform)
        monkeypatch.setattr(sys, "executable", python)

    return set_up


def command_for(named=None):
    with pytest.raises(RenderError) as raised:
        find_browser(named)
    assert raised.value.failure.lacks_browser
    _, command, rest = str(raised.value).split("`")
    assert rest == ""
    return command


@pytest.mark.parametrize(
    ("programs", "packages", "command"),
    [
        ("chromium uv", "pip", PIP),
        ("chromium", "pip playwright", PIP),
        ("chromium uv", "", f"uv pip install -p {PYTHON} playwright psutil"),
        ("chromium", "", f"{PYTHON} -m ensurepip && {PIP}"),
        ("apt-get", "playwright psutil", APT),
        ("dnf", "playwright psutil", "sudo dnf install chromium"),
        ("apt-get", "pip", f"{PIP} && {APT}"),
    ],
)
def test_one_command_installs_all_that_is_missing(machine, programs, packages, command):
    machine(programs, packages)
    assert command_for() == command


def test_the_command_suits_the_user_the_system_and_the_path(machine):
    machine("apk", "playwright psutil", user=0)
    assert command_for() == "apk add chromium"
    machine("", "pip", platform="darwin", python="/My Tools/python")
    assert command_for() == "'/My Tools/python' -m pip install playwright psutil && brew install google-chrome"


@pytest.mark.parametrize(("programs", "before"), [("chromium", ""), ("apt-get", f"{APT} && ")])
def test_a_wrong_setting_is_not_passed_over_for_another_browser(machine, programs, before):
    machine(programs, "playwright psutil")
    assert command_for("chrom") == f"{before}unset FEEDSCOUT_BROWSER"


def test_the_named_browser_comes_first_and_may_be_a_relative_path(machine, tmp_path, monkeypatch):
    machine("google-chrome mine", "playwright psutil")
    monkeypatch.chdir(tmp_path)
    assert find_browser(None) == str(tmp_path / "google-chrome")
    assert find_browser("./mine") == find_browser("mine") == str(tmp_path / "mine")


@pytest.mark.parametrize("render", ["auto", "always"])
def test_the_stored_error_has_the_whole_command(local, site, machine, render):
    python = "/home/harbourmaster/.local/share/uv/tools/feedscout/bin/python"
    machine("apt-get uv", python=python)
    serve_app(site)
    local.save(render=render)
    local.check_now()

    assert f"`uv pip install -p {python} playwright psutil && {APT}`" in str(local.show())
