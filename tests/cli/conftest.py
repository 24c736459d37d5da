import json

import pytest


@pytest.fixture
def apply(cli, site, tmp_path):
    """Saves watches, each given by its id and keys, of pages that say "Fare 2"."""

    def save(watches):
        documents = [{"id": name, "url": site.page("<p>Fare 2", f"/{name}")} | keys for name, keys in watches.items()]
        file = tmp_path / "watches.json"
        file.write_text(json.dumps(documents))
        return cli("apply", file)

    return save
