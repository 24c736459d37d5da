"""Secrets stay in the vault."""

import io
import json
import logging
import stat
from contextlib import suppress
from dataclasses import replace

import boto3
import pytest

from feedscout.errors import InputError
from feedscout.model.records import DamagedError, decompressed
from feedscout.model.watch import WatchRef
from feedscout.pipeline.ports import Key
from feedscout.pipeline.store import document_key
from tests.support.members import PASSWORD, Members

KEY = "marker-api-key-2209"


def kept(world):
    return {folder: len(world.backend.vault.keys(f"{folder}/")) for folder in ("users/default", "logins", "sessions")}


def test_a_vault_keeps_any_text_and_the_first_of_two_creations(world):
    vault = world.backend.vault
    values = ["żółw", "{{ssm:other}}", "percent-encoded:%41", " a\nb ", "x" * 7000]
    for number, value in enumerate(values):
        vault.put(f"a/{number}", value)
    vault.put_if_absent("a/0", "later")
    vault.put_if_absent("ab/0", "first")
    assert [vault.get(key) for key in vault.keys("a/")] == values
    vault.delete(["ab/0", "never"])
    assert vault.get("ab/0") is None


def test_secrets_are_secure_strings(aws):
    aws.save(login={"bearer": KEY})
    assert {found["Type"] for found in boto3.client("ssm").describe_parameters()["Parameters"]} == {"SecureString"}


def test_only_its_owner_can_read_the_local_file(local):
    local.save(login={"bearer": KEY})
    assert stat.S_IMODE((local.machine.home / "secrets.json").stat().st_mode) == 0o600


def test_a_marker_secret_is_nowhere_but_in_the_vault(world, site, caplog, capfd):
    caplog.set_level(logging.INFO)
    members, messages, jobs = Members(site), [], world.backend.jobs

    class Tap:
        def send(self, group, body):
            messages.append(body)
            jobs.send(group, body)

    def echo(word):
        site.routes["/page"] = lambda h: h.reply(f"<p>{word} {PASSWORD}<p>{word} {h.headers}", x_echo=PASSWORD)
        members.protect("/page")

    world.backend = replace(world.backend, jobs=Tap())
    world.save(login=members.login(), headers={"X-Api-Key": KEY})
    told = []
    for word in ("One", "Two"):
        echo(word)
        told.append(world.check_now())
    members.sign_out()
    members.accounts.clear()
    told += [world.check_now() for _ in range(3)]
    assert (len(world.changes()), world.notices()[-1]) == (1, "Watch is broken")

    objects = [world.backend.bucket.get(key) for key in world.objects()]
    for data in list(objects):
        with suppress(DamagedError):
            objects.append(decompressed(data))
    rows = [world.backend.table.get(Key(*key)).record for key in world.rows()]
    everything = repr([objects, rows, messages, told, world.show(), caplog.text, capfd.readouterr()])
    assert [secret for secret in (PASSWORD, KEY, *members.issued) if secret in everything] == []


def test_the_hash_in_the_table_is_keyed(local, aws):
    for world in (local, aws):
        world.save(login={"bearer": KEY})
    first, second = (world.backend.store.state(WatchRef("default", "w")).get().watch for world in (local, aws))
    assert first.login_hash != second.login_hash
    assert first.login != second.login


def test_removing_a_watch_removes_what_only_it_used(world, site):
    members = Members(site)
    members.page("<p>One")
    world.account().set_secret("key", KEY)
    world.save("a", login=members.login())
    world.save("b", login=members.login())
    world.save("c", login=members.login(), headers={"X-Key": {"secret": "key"}})
    world.fire("a", "b", "c")
    assert kept(world) == {"users/default": 2, "logins": 2, "sessions": 2}
    world.account().remove(["a", "c"])
    assert kept(world) == {"users/default": 1, "logins": 1, "sessions": 1}
    assert world.check_now("b").error is None
    world.account().remove(["b"])
    assert set(kept(world).values()) == {0}


def test_an_edit_removes_the_old_password_and_keeps_a_named_secret(world):
    world.account().set_secret("key", KEY)
    world.save(login={"bearer": "old"}, headers={"X-Key": {"secret": "key"}})
    world.save(login={"bearer": "new"})
    values = [world.backend.vault.get(key) for key in world.backend.vault.keys("users/default/")]
    assert (sorted(values), kept(world)["logins"]) == ([KEY, "new"], 1)


def test_a_new_value_reaches_the_watches_that_refer_to_it(world, site):
    site.page("<p>One")
    world.account().set_secret("token", "old")
    world.save(login={"bearer": {"secret": "token"}})
    world.fire()
    assert world.account().set_secret("token", "new") == ["w"]
    world.fire()
    assert [request.headers["Authorization"] for request in site.requests] == ["Bearer old", "Bearer new"]
    assert world.changes() == []
    with pytest.raises(InputError, match="in use by w"):
        world.account().secrets.remove("token")


@pytest.mark.parametrize("owner", ["other", "zoë@example.org", "Default"])
def test_a_user_can_refer_only_to_their_own_secrets(world, owner):
    world.account().set_secret("token", KEY)
    world.save(login={"bearer": KEY})
    for name in world.account().secrets.users():
        with pytest.raises(InputError, match="no such secret"):
            world.save(owner=owner, login={"bearer": {"secret": name}})
    assert world.account(owner).secrets.users() == {}


@pytest.mark.parametrize(
    ("part", "error"),
    [
        ({"login": {"bearer": KEY}}, "no place for a secret"),
        ({"login": {"basic": {"username": KEY}}}, "no place for a secret"),
        ({"headers": {"Cookie": KEY}}, "no place for a secret"),
        ({"login": {"bearer": "${HOME}"}}, "no place for a secret"),
        ({"login": {"bearer": {"secret": "missing"}}}, "no such secret"),
        ({"login": {"bearer": {"secret": "token"}}}, "None"),
    ],
)
def test_an_item_written_into_the_table_takes_references_only(world, part, error):
    world.account().set_secret("token", KEY)
    world.backend.table.put_all({document_key(WatchRef("default", "w")): {"url": "https://example.org/", **part}})
    world.settle(lambda: True)
    assert error in str(world.show()["invalid"])
    assert KEY not in json.dumps(world.show())


def test_only_the_command_line_reads_the_environment(local, site, monkeypatch):
    monkeypatch.setenv("TOKEN", KEY)
    site.page("<p>One")
    local.save(login={"bearer": "${TOKEN}"})
    local.fire()
    assert site.requests[0].headers["Authorization"] == "Bearer ${TOKEN}"


def test_a_watch_list_takes_its_secrets_from_the_environment(cli, site, tmp_path, monkeypatch):
    watches = tmp_path / "list.yaml"
    watches.write_text(
        f"- id: w\n  url: {site.page('<p>One')}\n  login:\n    bearer: ${{TOKEN}}\n"
        "  headers:\n    X-Tenant: t-${TOKEN}\n    X-Plain: $${TOKEN}\n"
    )
    assert "TOKEN is not set" in cli("apply", watches, status=2)
    monkeypatch.setenv("TOKEN", KEY)
    printed = cli("apply", watches) + cli("check") + cli("show", "w") + cli("list", "--json") + cli("secret", "list")
    headers = site.requests[0].headers
    assert [headers[name] for name in ("Authorization", "X-Tenant", "X-Plain")] == [
        f"Bearer {KEY}",
        f"t-{KEY}",
        "${TOKEN}",
    ]
    assert KEY not in printed
    assert not any(KEY.encode() in path.read_bytes() for path in (tmp_path / "home").glob("feedscout.db*"))
    assert "w: unchanged" in cli("apply", watches)
    monkeypatch.setenv("TOKEN", "another")
    assert "w: updated" in cli("apply", watches)


@pytest.mark.parametrize(
    "password", ["*marker", "!marker!x", "a #marker", "@marker", "'marker", "a: marker", "[marker"]
)
def test_a_password_that_breaks_the_yaml_is_not_repeated(cli, tmp_path, password):
    text = f"- url: https://example.org/\n  login:\n    basic:\n      username: a\n      password: {password}\n"
    (tmp_path / "list.yaml").write_text(text)
    assert "marker" not in cli("apply", tmp_path / "list.yaml", status=2).replace(str(tmp_path), "")


def test_the_secret_commands(cli, site, monkeypatch, tmp_path):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"\ufeff{KEY}\r\n".encode())))
    cli("secret", "set", "api")
    assert cli("secret", "list") == "api  (unused)\n"
    (tmp_path / "l.json").write_text(json.dumps([{"url": site.page("<p>One"), "login": {"bearer": {"secret": "api"}}}]))
    cli("apply", tmp_path / "l.json")
    cli("check")
    assert site.requests[0].headers["Authorization"] == f"Bearer {KEY}"
    assert "in use" in cli("secret", "remove", "api", status=2)
    assert "1 to 7,000 bytes" in cli("secret", "set", "empty", status=2)


def test_add_and_preview_sign_in_from_flags(cli, site):
    members = Members(site)
    members.page("<p>Loans due: 1")
    flags = (f"{site.url}/page", "--login-url", "/login", "--username", "demo", "--password", PASSWORD)
    assert "Loans due: 1" in cli("preview", *flags)
    assert "no watches" in cli("list")
    assert "Found 1 line" in cli("add", *flags)
