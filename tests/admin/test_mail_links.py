"""A mail address that a user adds is confirmed first, and can unsubscribe. The mail server is aiosmtpd."""

import http.client
import json
import re
from functools import partial
from urllib.parse import quote

import pytest

from feedscout.admin.app import handle
from feedscout.cli.serve import running
from feedscout.local.server import FeedServer
from feedscout.model.settings import Settings
from feedscout.service.request_limits import MAILS_A_DAY
from tests.admin.test_api import Described
from tests.admin.test_routing import multipart
from tests.support.receivers import MailServer, text_of
from tests.support.visitors import Person, Program, Stranger

ADDRESS = "marker-reader@example.org"
CHANNEL = {"name": "mail", "url": f"mailto:{ADDRESS}"}
ONE_CLICK = b"List-Unsubscribe=One-Click"


@pytest.fixture
def server():
    with MailServer() as server:
        yield server


def set_up_mail(world, server):
    settings = Settings.from_environment({"FEEDSCOUT_SMTP_URL": server.url, "FEEDSCOUT_MAIL_FROM": "watch@example.org"})
    world.configure(smtp=settings.smtp, mail_from=settings.mail_from)


def link_in(mail, world):
    """The last link of a mail, as the path that the app is asked for."""
    link = re.findall(r"http\S+", text_of(mail))[-1]
    assert link.startswith(f"{world.backend.app_base()}/")
    return link.removeprefix(world.backend.app_base())


def subscribed(world, server, name="mail"):
    """Adds and confirms an address. Gives the paths that confirm and unsubscribe it."""
    set_up_mail(world, server)
    program = Program(world)
    program("POST", "/api/channels", CHANNEL | {"name": name})
    confirm = link_in(server.mails[-1], world)
    Stranger(world).send("POST", confirm)
    program("POST", f"/api/channels/{quote(name)}/test")
    return confirm, link_in(server.mails[-1], world)


def test_an_address_hears_changes_from_confirming_until_unsubscribing(world, server, site):
    def change(fare):
        site.page(f"<p>Fare {fare}")
        world.fire(owner="ann")
        world.deliver()

    def press_button(link):
        before = world.channel("mail", "ann")
        page = reader.send("GET", link)
        assert (page.status, reader.send("HEAD", link).status, world.channel("mail", "ann")) == (200, 200, before)
        assert ADDRESS.encode() not in page.body
        return reader.send("POST", page.tree.css_first("main form").attributes["action"]).texts("h1")

    set_up_mail(world, server)
    person, reader = Person(world, "ann"), Stranger(world)
    page = person.post("/channels", **CHANNEL)
    assert ("confirmation mail was sent" in page.text, page.texts(".channel h2")) == (True, ["mail Unconfirmed"])
    assert ADDRESS.encode() not in page.body + person.open("/channels").body
    world.save(owner="ann")
    change(1)
    change(2)
    (request,) = server.mails
    assert (request["To"], press_button(link_in(request, world))) == (ADDRESS, ["Confirmed"])
    change(3)
    _, mail = server.mails
    assert (mail["Subject"], press_button(link_in(mail, world))) == ("Harbour: Fare 2 → 3", ["Unsubscribed"])
    change(4)
    assert (len(server.mails), reader.send("GET", link_in(mail, world)).texts("h1")) == (2, ["Unsubscribed"])
    assert "confirmation mail was sent" in person.post("/channels/mail/test").text
    assert (server.mails[-1]["Subject"], world.channel("mail", "ann")["status"]) == (request["Subject"], "unsubscribed")


@pytest.mark.parametrize(
    ("body", "kind"),
    [(ONE_CLICK, "application/x-www-form-urlencoded"), multipart({"List-Unsubscribe": "One-Click"})],
    ids=["urlencoded", "multipart"],
)
def test_one_click_needs_no_cookie_comes_from_any_site_and_may_be_repeated(local, server, body, kind):
    _, link = subscribed(local, server)
    assert server.mails[-1]["List-Unsubscribe"].strip() == f"<{local.backend.app_base()}{link}>"
    for _ in range(2):
        answer = Stranger(local).send("POST", link, body, content_type=kind, sec_fetch_site="cross-site")
        assert (answer.status, "Location" in answer.headers, local.channel("mail")["status"]) == (
            200,
            False,
            "unsubscribed",
        )


def test_a_link_works_only_with_its_own_key_and_while_its_channel_lasts(local, server, site):
    confirm, unsubscribe = subscribed(local, server)
    local.add_channel(f"{site.url}/hook")
    local.add_channel(CHANNEL["url"], "mail", "ann")
    links = [confirm.replace("confirm", "unsubscribe"), unsubscribe.replace("unsubscribe", "confirm"), "/confirm"]
    links += [unsubscribe[:-1], f"{unsubscribe}%C3%A9", unsubscribe.replace("default", "ann")]
    links += [
        f"/unsubscribe?user=default&channel={local.account().channels.get('hook').uid}&key=",
        "/unsubscribe?user=%23&channel=%00&key=a",
    ]
    assert {Stranger(local).send(method, link).status for link in links for method in ("GET", "POST")} == {404}
    assert {local.channel("mail", owner)["status"] for owner in ("default", "ann")} == {"ok", "new"}
    Program(local)("DELETE", "/api/channels/mail")
    Program(local)("POST", "/api/channels", CHANNEL | {"url": "mailto:other@example.org"})
    assert "no longer valid" in Stranger(local).send("POST", confirm).text
    assert local.channel("mail")["status"] == "unconfirmed"


def test_an_address_is_refused_while_mail_is_not_set_up(local):
    assert "mail is not set up" in Program(local)("POST", "/api/channels", CHANNEL, 422)["error"]
    assert "mail is not set up" in Person(local).post("/channels", **CHANNEL).texts("[role=alert]")[0]
    assert local.account().channels.all() == []


def test_a_refused_confirmation_mail_is_reported_and_can_be_sent_again(local, server):
    set_up_mail(local, server)
    api, server.reply = Described(local), "451 try later"
    made = api("POST", "/api/channels", CHANNEL, 201)
    assert (made["status"], "try later" in made["confirmation"]["error"]) == ("unconfirmed", True)
    server.reply = "250 queued"
    result = api("POST", "/api/channels/mail/test")
    assert (result["sent"], result["is_confirmation"], len(server.mails)) == (True, True, 1)
    assert ADDRESS not in json.dumps([made, result])


def test_test_mails_are_limited_too(local, server):
    subscribed(local, server)
    for _ in range(MAILS_A_DAY["test"] - 1):
        Program(local)("POST", "/api/channels/mail/test")
    assert "10 test mails a day" in Program(local)("POST", "/api/channels/mail/test", None, 429)["error"]


def test_a_user_cannot_send_more_confirmations_by_removing_and_adding(world, server):
    set_up_mail(world, server)
    program, person = Program(world), Person(world)
    for _ in range(MAILS_A_DAY["confirmation"] - 2):
        program("POST", "/api/channels", CHANNEL)
        program("POST", "/api/channels", CHANNEL, 409)
        program("DELETE", "/api/channels/mail")
    person.post("/channels", **CHANNEL)
    program("POST", "/api/channels/mail/test")
    world.wait(hours=23)
    refused = program.send("POST", "/api/channels/mail/test")
    assert (refused.status, 3500 < int(refused.headers["Retry-After"]) <= 3600) == (429, True)
    program("POST", "/api/channels", CHANNEL | {"name": "second"}, 429)
    assert "5 confirmation mails a day" in person.post("/channels", **CHANNEL | {"name": "second"}).text
    assert (len(server.mails), len(world.account().channels.all())) == (MAILS_A_DAY["confirmation"], 1)

    Stranger(world).send("POST", link_in(server.mails[-1], world))
    assert program("POST", "/api/channels/mail/test")["is_confirmation"] is False
    Program(world, "ann")("POST", "/api/channels", CHANNEL, 201)
    world.wait(hours=1)
    program("POST", "/api/channels", CHANNEL | {"name": "second"}, 201)


def test_the_links_work_through_the_local_server_behind_a_proxys_folder(local, server):
    """The proxy takes its folder off the path."""
    local.machine.move_feeds(base := "https://example.org/scout")
    _, link = subscribed(local, server)
    with running(web := FeedServer("127.0.0.1", 0, local.machine.bucket, partial(handle, local, address=base))):

        def send(method, body=None):
            connection = http.client.HTTPConnection(*web.server_address)
            connection.request(method, link, body)
            with connection.getresponse() as answer:
                return answer.status, answer.read().decode()

        assert 'action="/scout/unsubscribe?user=default&amp;channel=' in send("GET")[1]
        assert (send("POST", ONE_CLICK)[0], local.channel("mail")["status"]) == (200, "unsubscribed")


def test_the_links_work_through_the_function_url(aws, server, function_url):
    confirm, unsubscribe = (link.split("?") for link in subscribed(aws, server, "hűtő"))
    headers = {"content-type": "application/x-www-form-urlencoded", "sec-fetch-site": "cross-site"}
    for link, status in ((unsubscribe, "unsubscribed"), (confirm, "ok")):
        assert "<button" in function_url("GET", *link)["body"]
        answer = function_url("POST", *link, headers, body=ONE_CLICK.decode())
        assert (answer["statusCode"], aws.channel("hűtő")["status"]) == (200, status)
