"""The package does its main job when it is installed away from the checkout."""

import os
import re
import subprocess
import sys
from zipfile import ZipFile

import pytest

from tests.support.apps import JOBS, serve_app, serve_jobs
from tests.support.reading import changes_in, swaps
from tests.support.worlds import ROOT

pytestmark = pytest.mark.install


def wheel(folder):
    subprocess.run(["uv", "build", "--quiet", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


def installed(package, folder):
    """Gives a function that runs the installed command."""
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, folder / "env"], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", folder / "env", package], check=True)

    def feedscout(*arguments, status=0):
        environment = os.environ | {"FEEDSCOUT_HOME": str(folder / "home"), "FEEDSCOUT_MIN_PERIOD": "0"}
        command = [folder / "env/bin/feedscout", *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, check=False)
        assert done.returncode == status, done
        return done.stdout + done.stderr if status else done.stdout

    return feedscout


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_turns_a_change_into_an_entry(package, tmp_path, site):
    feedscout = installed(package(tmp_path), tmp_path)

    feedscout("add", site.page("<p>Lanes open: 4"), "--id", "pool")
    site.page("<p>Lanes open: 5")
    feedscout("check")
    assert swaps(changes_in(feedscout("feed", "pool"))) == [("4", "5")]


def test_without_the_extra_a_page_that_needs_a_browser_fails_with_the_command_that_mends_it(tmp_path, site):
    feedscout = installed(wheel(tmp_path), tmp_path)
    serve_jobs(site)

    said = feedscout("add", serve_app(site), "--id", "jobs", status=1).decode()
    feedscout("add", site.page("<p>Lanes open: 4", "/pool"))
    command = re.search(r"install one with `([^`]+)`", said)[1]
    assert command == f"uv pip install -p {tmp_path}/env/bin/python playwright psutil", "Chromium must be on the PATH"

    subprocess.run(command, shell=True, check=True)
    feedscout("check", "jobs")
    assert JOBS[0] in feedscout("feed", "jobs").decode()


def test_with_the_extra_the_wheel_has_all_that_a_render_needs(tmp_path, site):
    package = wheel(tmp_path)
    scripts = {f"feedscout/browser/{file.name}" for file in (ROOT / "shared/feedscout/browser").glob("*.js")}
    with ZipFile(package) as archive:
        assert set() < scripts <= set(archive.namelist())

    feedscout = installed(f"{package}[browser]", tmp_path)
    serve_jobs(site)
    feedscout("add", serve_app(site), "--id", "jobs")
    assert JOBS[0] in feedscout("feed", "jobs").decode()
