"""Installs a released commit from git history, with its own pins, into an environment of its own."""

import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from tests.support.worlds import ROOT

RELEASES = [
    "6bc77bc",  # 0.1.0
]
"""Users may hold data of each of these commits. Add a line for every release, and take none away."""


@dataclass(frozen=True)
class Installation:
    source: Path
    python: Path

    @property
    def command(self):
        return self.python.with_name("feedscout")


CURRENT = Installation(ROOT, Path(sys.executable))


def install(commit, folder):
    found = subprocess.run(["git", "cat-file", "-e", f"{commit}^{{commit}}"], cwd=ROOT, capture_output=True)
    if found.returncode:
        pytest.exit(
            f"The release {commit} is not in this checkout's git history, which the upgrade test installs it from. "
            "In a shallow clone, run `git fetch --unshallow`.",
            returncode=pytest.ExitCode.USAGE_ERROR,
        )
    archive, source, environment = folder / "source.tar", folder / "source", folder / "environment"
    pins = source / "shared/requirements.txt"
    source.mkdir()
    for command in (
        ["git", "archive", "--output", archive, commit],
        ["tar", "-xf", archive, "-C", source],
        ["uv", "venv", "--quiet", "--python", sys.executable, environment],
        ["uv", "pip", "install", "--quiet", "--python", environment, "--requirements", pins, source],
    ):
        subprocess.run(command, cwd=ROOT, check=True)
    return Installation(source, environment / "bin/python")
