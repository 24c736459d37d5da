"""Mail, through a real SMTP server on loopback."""

import socket
import ssl
import threading
from urllib.parse import parse_qsl, urlsplit

import pytest
import trustme
from aiosmtpd.smtp import AuthResult
from selectolax.lexbor import LexborHTMLParser

from feedscout.errors import InputError, MissingError
from feedscout.model.channel import Channel, ChannelSecret
from feedscout.model.settings import Settings
from feedscout.notify.mail import MAX_MAILED_ENTRIES
from feedscout.notify.message import SendError
from feedscout.notify.sender import Sender
from feedscout.service.channels import channel_of_link, follow_link
from tests.support.messages import NOW, URL, message, news, news_of, section, with_a_minor_change
from tests.support.receivers import MailServer, text_of

ADDRESS = "marker.reader@example.org"
CHANNEL = Channel(owner="ann", name="mail", uid="1", service="mail", label="", created=NOW)
SECRET = ChannelSecret(url=f"mailto:{ADDRESS}", confirm_key="c" * 32, unsubscribe_key="u" * 32)


@pytest.fixture
def server():
    with MailServer() as server:
        yield server


def settings_for(url, **more):
    sender = "Hafenwächter <watch@example.org>"
    return Settings.from_environment({"FEEDSCOUT_SMTP_URL": url, "FEEDSCOUT_MAIL_FROM": sender} | more)


def send(url, *sections, kind="entries", **more):
    sections = sections or [section(news("Fare 1 → 2"))]
    return Sender(settings_for(url, **more), lambda: NOW).send(CHANNEL, SECRET, message(*sections, kind=kind))


def marks_in(mail):
    return [(each.tag, each.text(), "background" in each.attrs["style"]) for each in html_of(mail).css("del, ins")]


def html_of(mail):
    return LexborHTMLParser(text_of(mail, "html"))


def test_a_mail_has_text_html_with_the_marked_diff_and_one_click_unsubscribe(server):
    answer = send(server.url, section(*news_of("<p>Adults pay €4.00", "<p>Adults pay €4.50")))
    (mail,), (envelope,) = server.mails, server.envelopes
    link = f"https://app.example/unsubscribe?user=ann&channel=1&key={'u' * 32}"
    assert answer == "250 from the mail server: queued"
    assert (envelope.mail_from, envelope.rcpt_tos, envelope.content.isascii()) == ("watch@example.org", [ADDRESS], True)
    assert {name: mail.get_all(name) for name in ("From", "To", "Subject", "Message-ID", "List-Unsubscribe-Post")} == {
        "From": ["Hafenwächter <watch@example.org>"],
        "To": [ADDRESS],
        "Subject": ["Harbour: Adults pay €4.00 → €4.50"],
        "Message-ID": ["<msg_1@example.org>"],
        "List-Unsubscribe-Post": ["List-Unsubscribe=One-Click"],
    }
    assert f"\r\nList-Unsubscribe: <{link}>\r\n".encode() in envelope.content
    assert text_of(mail).startswith(f"== Harbour ==\n\nAdults pay €4.00 → €4.50\n{URL}\n")
    assert marks_in(mail) == [("del", "4.00", True), ("ins", "4.50", True)]
    assert link in text_of(mail)
    assert html_of(mail).css("a")[-1].attrs["href"] == link


def test_a_values_marks_are_coloured_too(server):
    send(server.url, section(*news_of("<b>€1.62</b>", "<b>€1.69</b>", module={"value": "b"})))
    assert marks_in(server.mails[0]) == [("del", "€1.62", True), ("ins", "€1.69", True)]


@pytest.mark.parametrize(
    "text",
    [
        "Sale\r\nBcc: other@example.org",
        "Sale\u2028Bcc: other@example.org\x85X: y",
        "=?utf-8?q?Sale=0D=0ABcc=3A_other@example.org?=",
        '<img src=x onerror="go()"><script>go()</script>',
        "\ud800 lone" + " 語" * 400,
        "x" * 2000 + "\n.\nQUIT",
    ],
)
def test_a_pages_text_adds_no_header_and_no_markup(server, text):
    send(server.url)
    send(server.url, section(news(text, link=f'{URL}/"><script>'), name=text, minor=(text,)))
    plain, mail = server.mails
    assert (mail.keys(), mail.defects, server.envelopes[1].rcpt_tos) == (plain.keys(), [], [ADDRESS])
    assert html_of(mail).css("script, img") == []
    assert max(map(len, server.envelopes[1].content.split(b"\r\n"))) < 200
    assert text_of(mail).rstrip().endswith("u" * 32)


def test_a_digest_has_the_minor_changes_last_and_only_there(server):
    sections = section(with_a_minor_change(), minor=("Tel. 1 → 2",)), section(news("Pilot"), name="Jobs")
    send(server.url, *sections, kind="digest")
    page = html_of(server.mails[0])
    assert [each.text() for each in page.css("h2, h3, li, details")] == [
        *("Harbour", "Fare 1 → 2", "Jobs", "Pilot"),
        *("Minor changes", "Harbour: Tel. 1 → 2"),
    ]


def test_a_huge_message_keeps_titles_and_counts_the_rest(server):
    items = [news(f"Vacancy {n}", f"<p>{'word ' * 2000}</p>") for n in range(MAX_MAILED_ENTRIES + 7)]
    send(server.url, section(*items))
    text = text_of(server.mails[0])
    assert f"Vacancy {MAX_MAILED_ENTRIES - 1}\n" in text
    assert "… and 7 more changes: https://app.example/" in text
    assert len(server.envelopes[0].content) < 300_000


@pytest.mark.parametrize(("reply", "is_refusal"), [("451 try later", False), ("552 too large", True)])
def test_a_refusal_gives_the_servers_answer_without_the_address(server, reply, is_refusal):
    server.reply = f"{reply} for <{ADDRESS.upper()}>"
    with pytest.raises(SendError) as error:
        send(server.url)
    assert str(error.value) == f"{reply[:3]} from the mail server: {reply[4:]} for <********>"
    assert error.value.is_refusal == is_refusal


def test_a_server_that_is_down_or_trickles_is_a_clear_error():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, stop = f"smtp://127.0.0.1:{listener.getsockname()[1]}", threading.Event()

        def trickle():
            with listener.accept()[0] as connection, pytest.raises(OSError):  # noqa: PT011, PT012
                while not stop.wait(0.05):
                    connection.sendall(b"220-still here\r\n")

        (thread := threading.Thread(target=trickle)).start()
        with pytest.raises(SendError, match=r"timed out: the mail server did not take the mail within 0\.3 s"):
            send(url, FEEDSCOUT_TIMEOUT="0.3")
        thread.join()
    with pytest.raises(SendError, match=r"127\.0\.0\.1 refused the connection"):
        send(url)


@pytest.mark.filterwarnings("ignore:Session.login_data", "ignore:Requiring AUTH")
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_login_over_tls(tmp_path, scheme):
    authority, context = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(bundle := str(tmp_path / "ca.pem"))
    tls = {"tls_context": context, "require_starttls": True} if scheme == "smtp" else {"ssl_context": context}

    def authenticator(server, session, envelope, mechanism, given):
        return AuthResult(success=tuple(given) == (b"ann@example.org", b"p/ss word"), handled=False)

    with MailServer(authenticator=authenticator, auth_required=True, auth_require_tls=False, **tls) as server:
        url = f"{scheme}://ann%40example.org:p%2Fss%20word@127.0.0.1:{server.port}"
        with pytest.raises(SendError, match=r"the certificate of 127\.0\.0\.1 is not valid"):
            send(url)
        with pytest.raises(SendError, match="535 from the mail server"):
            send(url.replace("word", "wrong"), REQUESTS_CA_BUNDLE=bundle)
        send(url, REQUESTS_CA_BUNDLE=bundle)
    assert len(server.mails) == 1


def test_a_password_goes_to_another_machine_only_over_tls(server, monkeypatch):
    monkeypatch.setattr(socket.socket, "getpeername", lambda _: ("203.0.113.9", 25))
    with pytest.raises(SendError, match="offers no STARTTLS"):
        send(server.url.replace("//", "//ann:password@"))


def test_the_mail_server_is_never_a_link_local_address(monkeypatch):
    answer = (socket.AF_INET, socket.SOCK_STREAM, 6, "", ("169.254.0.9", 25))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [answer])
    monkeypatch.setattr(socket, "socket", lambda *_: pytest.fail("it dialled"))
    with pytest.raises(SendError, match="link-local"):
        send("smtp://mail.example")


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *(("SMTP_URL", url) for url in ("mail.example", "smtp://a:marker/x@mail.example", "smtp://mail.example:x")),
        *(("MAIL_FROM", text) for text in ("watch", "a@example.org, b@example.org", "A\nBcc: x <a@example.org>")),
    ],
)
def test_a_wrong_setting_is_named_and_not_quoted(name, value):
    with pytest.raises(InputError, match=f"FEEDSCOUT_{name}: write") as error:
        Settings.from_environment({f"FEEDSCOUT_{name}": value})
    assert "marker" not in str(error.value)


def test_an_address_hears_nothing_before_it_confirms_or_after_it_unsubscribes(local, site, server):
    given = settings_for(server.url)
    local.configure(smtp=given.smtp, mail_from=given.mail_from)
    channels, fares = local.account().channels, iter(range(9))

    def change():
        site.page(f"<p>Fare {next(fares)}")
        local.fire()
        local.deliver()

    def link_of(mail):
        url = urlsplit(html_of(mail).css("a")[-1].attrs["href"])
        return url.path[1:], *dict(parse_qsl(url.query)).values()

    def follow(action, *link):
        follow_link(local.backend, action, channel_of_link(local.backend, action, *link))

    channels.add(channels.parse({"name": "buy-pills", "url": ADDRESS}, needs_confirming=True))
    local.save()
    change()
    change()
    channels.test("buy-pills")
    (request,) = server.mails
    assert "pills" not in html_of(request).body.text()
    follow(*link_of(request))
    change()
    follow(*(unsubscribe := link_of(server.mails[1])))
    change()
    assert [mail["Subject"] for mail in server.mails] == ["Confirm your address for feedscout", "Harbour: Fare 1 → 2"]
    assert local.channel("buy-pills")["status"] == "unsubscribed"
    with pytest.raises(MissingError):
        follow("confirm", *unsubscribe[1:])


def test_without_a_mail_server_the_mail_waits_and_the_channel_says_why(local, site, server):
    local.add_channel(ADDRESS)
    local.save()
    for fare in (1, 2):
        site.page(f"<p>Fare {fare}")
        local.fire()
    local.deliver()
    assert "FEEDSCOUT_SMTP_URL and FEEDSCOUT_MAIL_FROM" in local.channel()["last_error"]
    given = settings_for(server.url)
    local.configure(smtp=given.smtp, mail_from=given.mail_from)
    local.machine.deliver("default")
    assert [mail["Subject"] for mail in server.mails] == ["Harbour: Fare 1 → 2"]
