import os
from contextlib import closing

import pytest

from feedscout.browser import installation
from feedscout.cli.main import main
from tests.support.loopback import Site
from tests.support.receivers import Hook
from tests.support.worlds import NO_ACCOUNT, AwsWorld, LocalWorld


@pytest.fixture(autouse=True, scope="session")
def _no_real_account():
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith(("AWS_", "FEEDSCOUT_"))]:
            patch.delenv(name)
        for name, value in NO_ACCOUNT.items():
            patch.setenv(name, value)
        yield


@pytest.fixture(autouse=True)
def _no_browser_unless_marked(request, monkeypatch):
    """So that `make test` gives the same results with Chromium and without."""
    if not request.node.get_closest_marker("browser"):
        monkeypatch.setattr(installation, "_NAMES", ())
        monkeypatch.setattr(installation, "_OFF_THE_PATH", ())


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def other_site():
    with Site() as site:
        yield site


@pytest.fixture
def hook(other_site):
    return Hook(other_site)


@pytest.fixture
def local(tmp_path, site):
    with closing(LocalWorld(tmp_path / "home", site)) as world:
        yield world


@pytest.fixture
def aws(site, monkeypatch):
    with closing(AwsWorld(monkeypatch, site)) as world:
        yield world


@pytest.fixture(params=["local", "aws"])
def world(request):
    """The contract suite: a test that takes this runs on SQLite and on moto."""
    return request.getfixturevalue(request.param)


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command, asserts its exit status, and gives what it printed."""
    monkeypatch.setenv("FEEDSCOUT_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("FEEDSCOUT_MIN_PERIOD", "0")

    def run(*arguments, status=0):
        found = main([str(argument) for argument in arguments])
        printed = capsys.readouterr()
        assert found == status, printed
        return printed.out + printed.err

    return run
