"""A paused watch may lack its secrets, as one from another installation's export does."""

import pytest

from feedscout.errors import InputError
from tests.support.visitors import Program

NAME = "auto-0123456789abcdef0123"
LOGIN = {"bearer": {"secret": NAME}}


def test_it_is_saved_paused_and_names_what_it_lacks(world):
    world.save(paused=True, login=LOGIN, headers={"X-Key": {"secret": "shop"}})
    shown, account = world.show(), world.account()
    assert (shown["status"], shown["missing_secrets"]) == ("paused", [NAME, "shop"])
    assert account.secrets.missing(account.watch("w")) == [NAME, "shop"]
    assert account.save([account.watch("w")]) == {"w": "unchanged"}
    assert world.schedules() == []


def test_one_that_is_to_run_is_refused(local):
    with pytest.raises(InputError, match="login: token: there is no such secret"):
        local.save(login=LOGIN)


@pytest.mark.parametrize("module", ["auto", "file"])
def test_nothing_is_fetched_without_them(world, site, module):
    site.page("<p>Open to all")
    world.save(paused=True, login=LOGIN, module=module)
    assert "has no value yet, so nothing was fetched" in world.check_now().error
    assert site.requests == []


def test_resuming_is_refused_for_it_alone_and_leaves_it_validly_paused(world):
    world.save(paused=True, login=LOGIN)
    world.save("other", paused=True)
    with pytest.raises(InputError, match=f"1 resumed; 'w' stays paused, as it lacks the secret {NAME}"):
        world.account().set_paused(["w", "other"], False)
    assert [world.show(name)["status"] for name in ("w", "other")] == ["paused", "new"]


def test_the_advice_works_and_a_mistyped_value_can_be_replaced(world, site):
    site.page("<p>For members")
    world.save(paused=True, login=LOGIN)
    call = Program(world)
    assert "/api/secrets/" in call("PATCH", "/api/watches/w", {"paused": False}, status=422)["error"]
    for value in ("mistyped-token", "the-right-token"):
        assert call("PUT", f"/api/secrets/{NAME}", {"value": value})["watches"] == ["w"]
    assert call("GET", "/api/watches/w")["missing_secrets"] == []
    call("PATCH", "/api/watches/w", {"paused": False})
    assert world.check_now().error is None
    assert site.requests[-1].headers["Authorization"] == "Bearer the-right-token"


def test_a_secret_that_is_named_by_its_value_cannot_be_given_another(local):
    local.save(login={"bearer": "written-out-token"})
    (name,) = local.account().watch("w").secret_names
    with pytest.raises(InputError, match="edit the watch"):
        local.account().set_secret(name, "another")
