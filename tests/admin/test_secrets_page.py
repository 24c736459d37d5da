import pytest

from tests.support.visitors import Person

PASSWORD, KEY = "auto-0123456789abcdef0123", "auto-abcdef0123456789abcd"
VALUE = "dummy-value-of-the-tests"


@pytest.fixture
def person(local):
    return Person(local)


def give(person, name, value=VALUE, **fields):
    answer = person.post("/secrets/value", name=name, value=value, **fields)
    assert value.encode() not in answer.body
    return answer


def test_missing_secrets_are_named_by_watch_and_purpose_and_the_last_one_resumes_it(local, site, person):
    login = {"basic": {"username": "demo", "password": {"secret": PASSWORD}}}
    local.save(path=f"/page?api_key=${{secret:{KEY}}}", title="Members' <news>", login=login, paused=True)
    page = person.open("/secrets")
    assert page.texts("#missing h3") == ["Members' <news>"] * 2
    assert page.texts("#missing label") == ["Password of the login", "Value of “api_key” in the address"]
    assert "Still paused for want of another: 1 watch" in give(person, KEY, resume="yes").text
    for _ in range(2):  # a double click
        page = give(person, PASSWORD, resume="yes")
        assert "1 watch resumed" in page.text
    assert (page.texts("#missing"), local.show()["paused"]) == ([], False)
    local.check_now()
    assert site.paths == [f"/page?api_key={VALUE}"]


def test_only_to_save_leaves_the_watch_paused(local, person):
    local.save(login={"bearer": {"secret": "shop"}}, paused=True)
    assert give(person, "shop").texts("#named .about") == ["shop Used by w"]
    assert (local.show()["status"], local.show()["missing_secrets"]) == ("paused", [])


def test_a_value_that_the_watch_cannot_send_is_refused_and_not_saved(local, person):
    local.save(login={"bearer": {"secret": "shop"}}, paused=True)
    page = give(person, "shop", "dummy-ключ", resume="yes")
    assert (page.status, len(page.texts("#missing [role=alert]"))) == (422, 1)
    assert (local.show()["status"], local.show()["missing_secrets"]) == ("paused", ["shop"])


def test_a_secret_is_added_and_removed_twice_over_and_never_replaced_unasked(local, person):
    for _ in range(2):
        assert "No watch uses it" in person.post("/secrets", name=" shop ", value=VALUE).text
    assert "already" in person.post("/secrets", name="shop", value="another").texts("[role=alert]")[0]
    assert VALUE.encode() not in person.post("/secrets", name=f"{VALUE}!", value=VALUE).body
    local.save(login={"bearer": {"secret": "shop"}})
    assert "in use by w" in person.post("/secrets/remove", name="shop").texts("[role=alert]")[0]
    local.save()
    for _ in range(2):
        assert "You have named no secret yet" in person.post("/secrets/remove", name="shop").text


def test_a_value_that_was_typed_into_watches_is_replaced_in_all_of_them(local, site, person):
    for name in "ab":
        local.save(name, f"/{name}?api_key=the-old-key")
    (name,) = local.account().secrets.users()
    assert give(person, name).texts("#unnamed .about") == ["a, b Value of “api_key” in the address"]
    assert give(person, name).status == 200  # a double click
    local.fire("a", "b")
    assert site.paths == [f"/{name}?api_key={VALUE}" for name in "ab"]
    assert list(local.account().secrets.users().values()) == [["a", "b"]]


def test_another_users_secrets_are_out_of_reach(local, person):
    local.account("ann").set_secret("shop", VALUE)
    assert person.post("/secrets/remove", name="shop").texts("#named .about") == []
    assert local.account("ann").secrets.users() == {"shop": []}
