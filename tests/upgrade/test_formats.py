"""Every release opens the data folders of all earlier formats, which tests/formats/ holds as text.

Never edit those. When the format's number rises, add the new one: `python -m tests.upgrade.test_formats`.
"""

import json
import socket
import sqlite3
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from pathlib import Path

import pytest

from feedscout.model.records import FORMAT, compressed, decompressed
from feedscout.service.doctor import examine, repair
from tests.support.loopback import Site
from tests.support.members import Members
from tests.support.publisher import Publisher
from tests.support.reading import parsed, swaps
from tests.support.worlds import LocalWorld

FOLDER = Path(__file__).parents[1] / "formats"
ORIGIN = "http://harbour.example"
PASSWORD = "dummy-password"
SHIPS = ("Albatross", "Bittern", "Cormorant", "Dunlin", "Egret", "Fulmar")
WATCHES = {
    "diff": {"path": "/diff", "module": "diff", "tags": ["port"]},
    "listing": {"path": "/listing", "module": {"items": {"item": "article"}}},
    "value": {"path": "/value", "module": "value", "filters": [{"css": "#fare"}]},
    "file": {"path": "/files/tides.pdf", "module": "file"},
    "login": {"path": "/page"},
}
FEEDS = {**{name: {"name": name} for name in WATCHES}, "all": {"name": None}, "tag": {"name": None, "tag": "port"}}


@contextmanager
def harbour(home):
    """Addresses are in the stored keys, so the site has a fixed name, which leads to loopback."""
    with Site() as site, pytest.MonkeyPatch.context() as patch, closing(LocalWorld(home, site)) as world:
        patch.setattr("feedscout.fetch.guard.Guard.connect", lambda *_: socket.create_connection(site.server_address))
        site.url, world.now = ORIGIN, datetime(2027, 1, 1, tzinfo=UTC)
        world.members, world.publisher = Members(site), Publisher(site)
        world.members.accounts["demo"] = PASSWORD
        yield world


def put_up(world, version):
    ships = "".join(f'<article><a href="/ships/{ship}">{ship} docks</a></article>' for ship in SHIPS[version::-1])
    world.site.page(f"<p>Berth {version}", "/diff")
    world.site.page(ships, "/listing")
    world.site.page(f'<p id="fare">€{10 + version}', "/value")
    world.members.page(f"<p>Locker {version}")
    world.publisher.offer("tides.pdf", content=f"%PDF-1.4 tides {version}".encode())
    world.wait(days=1)


def ids(world):
    return {name: [entry.id for entry in parsed(world.feed(**choice)).entries] for name, choice in FEEDS.items()}


def dump(home, folder):
    with harbour(home) as world:
        for version in (0, 1):
            put_up(world, version)
            for name, document in WATCHES.items():
                login = {"login": world.members.login(password=PASSWORD)} if name == "login" else {}
                world.save(name, **document, **login)
            world.fire(*WATCHES)
        world.site.page("<p>Berth 2", "/diff")
        world.fire("diff", settle=False)
        entries, objects = ids(world), {key: world.backend.bucket.get(key) for key in world.objects()}
    texts = {key: (decompressed(data) if key.endswith(".zst") else data).decode() for key, data in objects.items()}
    folder.mkdir()
    with closing(sqlite3.connect(home / "feedscout.db")) as database:
        ((version,),) = database.execute("PRAGMA user_version")
        statements = [*database.iterdump(), f"PRAGMA user_version = {version};\n"]
    (folder / "feedscout.sql").write_text("\n".join(statements), "utf-8")
    secrets = json.loads((home / "secrets.json").read_bytes())
    for name, value in {"objects": texts, "secrets": secrets, "entry-ids": entries}.items():
        (folder / f"{name}.json").write_text(json.dumps(value, indent=1, ensure_ascii=False) + "\n", "utf-8")


def load(folder, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "feedscout.db")) as database:
        database.executescript((folder / "feedscout.sql").read_text("utf-8"))
    (home / "secrets.json").write_bytes((folder / "secrets.json").read_bytes())
    for key, text in json.loads((folder / "objects.json").read_bytes()).items():
        (path := home / "objects" / key).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(compressed(text.encode()) if key.endswith(".zst") else text.encode())


@pytest.mark.parametrize("number", range(1, FORMAT + 1))
def test_a_data_folder_of_each_format_opens_and_carries_on(number, tmp_path):
    load(FOLDER / str(number), tmp_path / "home")
    stored = json.loads((FOLDER / str(number) / "entry-ids.json").read_bytes())
    with harbour(tmp_path / "home") as world:
        world.wait(days=3)
        assert ids(world) == stored
        world.backend.bucket.delete(world.objects("feeds/"))
        repair(world)  # draws the feeds from the table, and runs the queued job
        redrawn = ids(world)
        assert {name: found[name in ("diff", "all", "tag") :] for name, found in redrawn.items()} == stored

        put_up(world, 3)
        world.fire(*WATCHES)
        assert swaps(world.changes("diff")) == [("0", "1"), ("1", "2"), ("2", "3")]
        assert swaps(world.changes("login")) == [("0", "1"), ("1", "3")]
        assert [entry.title.split()[0] for entry in world.changes("listing")] == [*SHIPS[3::-1]]
        assert all(amount in world.changes("value")[0].title for amount in ("11", "13"))
        assert [world.download(entry.enclosures[0].href)[-1:] for entry in world.changes("file")] == [b"3", b"1", b"0"]
        assert all(found[-len(redrawn[name]) :] == redrawn[name] for name, found in ids(world).items())
        assert examine(world.backend) == []


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        dump(Path(scratch), FOLDER / str(FORMAT))
