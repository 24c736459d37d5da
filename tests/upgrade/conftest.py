import pytest

from tests.upgrade.releases import RELEASES, install


@pytest.fixture(scope="session", params=RELEASES)
def release(request, tmp_path_factory):
    return install(request.param, tmp_path_factory.mktemp("release"))
