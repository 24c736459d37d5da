"""The package does its main job when it is installed away from the checkout."""

import os
import subprocess
import sys

import pytest

from tests.support.reading import changes_in, swaps
from tests.support.worlds import ROOT

pytestmark = pytest.mark.install


def wheel(folder):
    subprocess.run(["uv", "build", "--quiet", "--out-dir", folder, ROOT], check=True)
    return next(folder.glob("*.whl"))


def git_url(_):
    return f"git+{ROOT.as_uri()}"


@pytest.mark.parametrize("package", [wheel, git_url])
def test_an_installed_copy_turns_a_change_into_an_entry(package, tmp_path, site):
    subprocess.run(["uv", "venv", "--quiet", "--python", sys.executable, tmp_path / "env"], check=True)
    subprocess.run(["uv", "pip", "install", "--quiet", "--python", tmp_path / "env", package(tmp_path)], check=True)

    def feedscout(*arguments):
        environment = os.environ | {"FEEDSCOUT_HOME": str(tmp_path / "home"), "FEEDSCOUT_MIN_PERIOD": "0"}
        return subprocess.check_output([tmp_path / "env/bin/feedscout", *arguments], cwd=tmp_path, env=environment)

    feedscout("add", site.page("<p>Lanes open: 4"), "--id", "pool")
    site.page("<p>Lanes open: 5")
    feedscout("check")
    assert swaps(changes_in(feedscout("feed", "pool"))) == [("4", "5")]
