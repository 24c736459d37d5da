import pytest

from tests.support.emulator import deployed


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    with deployed(tmp_path_factory.mktemp("stack")) as stack:
        yield stack
