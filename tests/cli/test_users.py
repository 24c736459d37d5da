"""The operator's commands where there are several users."""

import re

import pytest

from feedscout.model.records import to_record
from feedscout.pipeline.ports import Key
from feedscout.service.access import Access, User, id_in
from tests.support.visitors import Person


@pytest.mark.parametrize(("first", "second"), [("ann", "Ann"), ("Éva", "ÉVA"), ("ann", "ａｎｎ"), ("ann", "Default")])
def test_a_user_cannot_be_added_again_in_another_case(cli, first, second):
    cli("user", "add", first)
    assert "differs only in case from" in cli("user", "add", second, status=2)
    assert cli("user", "list").split()[0::5] == [first]


def test_user_means_the_same_one_in_any_case_and_says_so(cli, site, caplog):
    cli("add", site.page("<p>Text"), "--id", "hers", "--user", "ann")
    assert "hers" in cli("list", "--user", "ANN")
    assert caplog.messages == ["taking 'ANN' for the user 'ann'"]
    assert "'ann', which is in use" in cli("user", "add", "Ann", status=2)
    cli("user", "add", "ann")
    cli("token", "create", "--user", "Ann")
    assert "  ann  token" in cli("token", "list", "--user", "Ann")
    assert "but there is 'ann'" in cli("user", "remove", "Ann", "--with-watches", status=2)


def test_a_store_that_has_both_spellings_keeps_both_and_points_it_out(cli, local):
    for name in ("Ann", "ann"):
        local.backend.table.put_all({Key("access", f"user#{name}"): to_record(User(name=name))})
    local.save("lower", owner="ann")
    local.save("shouted", owner="ANN")
    found = [re.findall("lower|shouted", cli("list", "--user", name))[:1] for name in ("Ann", "ann", "ANN")]
    assert found == [[], ["lower"], ["shouted"]]
    assert "'ANN' or 'Ann' or 'ann'" in cli("list", "--user", "aNN", status=2)
    assert "Ann  0 of 1,000 watches  (not the same user as ANN and ann)" in cli("user", "list")
    cli("user", "add", "ANN")
    cli("user", "remove", "Ann")
    assert "lower" in Person(local, "ann").open("/watches").body.decode()


@pytest.mark.parametrize("command", [("token", "create"), ("sign-in",)])
def test_a_key_made_without_user_is_the_default_users_and_warns_once_there_are_others(cli, local, caplog, command):
    cli(*command)
    cli("user", "add", "ann")
    for name in ("ann", "default"):
        cli(*command, "--user", name)
    assert caplog.messages == []
    (printed,) = cli(*command).splitlines()
    assert id_in(printed) in [grant.id for grant in Access(local.backend).grants("default")]
    assert "opens the account of 'default', so give it to no other user" in caplog.text


def test_a_link_is_revoked_by_its_id_or_whole_and_only_for_the_user_that_is_named(cli, local):
    ann = Person(local, "ann")
    assert re.search(rf"  ann  session .* from link {id_in(ann.key)}\n", cli("token", "list"))
    assert "default has no token" in cli("token", "revoke", id_in(ann.key), "--user", "default", status=2)
    ann.open("/")
    link = f"https://fs_1.example/sign-in?key={ann.key}"
    assert cli("token", "revoke", link) == "Revoked, with 1 session that it opened.\n"
    ann.open("/", 303)


def test_a_mistyped_user_is_warned_of_listed_and_can_be_removed(cli, site, caplog):
    cli("user", "add", "Ann")
    cli("list", "--user", "Zoe")
    for name in ("Anm", "Anm", "Ann", "default"):
        cli("--user", name, "add", site.page("<p>Text"), "--id", "w")
    listed, added = caplog.messages
    assert listed == "no user is named 'Zoe'; the users are Ann."
    assert added.startswith("no user is named 'Anm'; did you mean 'Ann'? What this saves begins a new one")
    assert cli("user", "list").splitlines() == [
        "Anm  1 watch, but no account; `feedscout user add Anm` makes one",
        "Ann  1 of 1,000 watches",
        "default  1 of 1,000 watches",
    ]
    assert "--with-watches" in cli("user", "remove", "Anm", status=2)
    cli("user", "remove", "Anm", "--with-watches")
    assert "Anm" not in cli("user", "list")
