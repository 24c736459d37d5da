"""Messages reach a real ntfy server on loopback, and are read back as a phone would. Run with `make test-ntfy`."""

import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import contextmanager
from itertools import count

import pytest
import requests

from feedscout.model.settings import Settings
from feedscout.notify import chat
from feedscout.notify.http import http_client
from feedscout.notify.message import SendError
from tests.support.messages import NOW, URL, message, news, section

pytestmark = pytest.mark.ntfy

PASSWORD = "p@ss/w:rd"
FARE = message(section(news("Fare 4.00 → 4.50")))
_numbers = count()


class Ntfy:
    """Anyone may use the topics `open-*`. The others need the user `ann`."""

    def __init__(self, folder, **options):
        self._program = shutil.which("ntfy") or pytest.fail("ntfy is not on PATH; run `make test-ntfy`")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = probe.getsockname()
        self.host, self._folder = f"127.0.0.1:{self.address[1]}", folder
        self._config = folder / "server.yml"
        options |= {
            "listen-http": self.host,
            "base-url": f"http://{self.host}",
            "cache-file": str(folder / "cache.db"),
            "attachment-cache-dir": str(folder / "attachments"),
            "auth-file": str(folder / "auth.db"),
            "auth-default-access": "deny-all",
        }
        self._config.write_text(json.dumps(options))
        self._environment = {"PATH": os.environ["PATH"], "HOME": str(folder), "NTFY_PASSWORD": PASSWORD}

    @contextmanager
    def running(self):
        command, log = [self._program, "serve", "--config", self._config], self._folder / "log"
        with log.open("w") as output, subprocess.Popen(command, env=self._environment, stderr=output) as server:
            try:
                while not self._is_listening():
                    assert server.poll() is None, log.read_text()
                    time.sleep(0.05)
                self.manage("access", "everyone", "open-*", "read-write")
                yield self
            finally:
                server.terminate()

    def _is_listening(self):
        with socket.socket() as probe:
            return probe.connect_ex(self.address) == 0

    def manage(self, command, *arguments):
        line = [self._program, command, "--config", self._config, *arguments]
        done = subprocess.run(line, env=self._environment, capture_output=True, text=True, check=True)
        return done.stdout + done.stderr

    def messages(self, topic):
        with requests.Session() as session:
            session.trust_env = False
            reply = session.get(f"http://{self.host}/{topic}/json?poll=1", auth=("ann", PASSWORD), timeout=30)
        reply.raise_for_status()
        return [json.loads(line) for line in reply.content.splitlines()]


@pytest.fixture(scope="module")
def ntfy(tmp_path_factory):
    options = {"visitor-request-limit-exempt-hosts": "127.0.0.1"}
    with Ntfy(tmp_path_factory.mktemp("ntfy"), **options).running() as server:
        server.manage("user", "add", "--role=admin", "ann")
        yield server


@pytest.fixture
def topic():
    return f"open-fares-{next(_numbers)}"


def send(url, what=FARE):
    with http_client(Settings(allow_hosts=frozenset({"127.0.0.1"})), lambda: NOW) as client:
        return chat.send(client, url, what)


def test_a_message_arrives_with_its_title_link_and_options(ntfy, topic):
    assert send(f"ntfy://{ntfy.host}/{topic}?priority=high&tags=ship,euro") == "200 from ntfy: OK"
    (arrived,) = ntfy.messages(topic)
    assert {key: arrived[key] for key in arrived.keys() - {"id", "time", "expires", "event"}} == {
        "topic": topic,
        "title": "Harbour",
        "message": f"Fare 4.00 → 4.50\n{URL}",
        "click": URL,
        "priority": 4,
        "tags": ["euro", "ship"],
    }


@pytest.mark.parametrize(
    ("login", "answer"),
    [("", "403 from ntfy: forbidden"), ("ann:wrong@", "401 from ntfy: unauthorized")],
)
def test_a_denied_topic_gives_the_servers_answer(ntfy, login, answer):
    with pytest.raises(SendError) as raised:
        send(f"ntfy://{login}{ntfy.host}/denied")
    assert (str(raised.value), raised.value.is_refusal) == (answer, False)
    assert ntfy.messages("denied") == []


def test_a_token_or_a_password_logs_in(ntfy):
    token = next(word for word in ntfy.manage("token", "add", "ann").split() if word.startswith("tk_"))
    send(f"ntfy://{token}@{ntfy.host}/private")
    send(f"ntfy://{ntfy.host}/private?token={token}")
    send(f"ntfy://ann:p%40ss%2Fw%3Ard@{ntfy.host}/private")
    assert len(ntfy.messages("private")) == 3


@pytest.mark.parametrize("word", ["fare ", "運賃", "🚢", '"\\', "é"])
def test_a_long_message_is_cut_and_is_no_attachment(ntfy, topic, word):
    link = f"{URL}?q={'x' * 1900}"
    html = "".join(f"<p>Line {n} {word * 12}" for n in range(500))
    send(f"ntfy://{ntfy.host}/{topic}", message(section(news("Timetable", html, link), name=word * 99)))
    (arrived,) = ntfy.messages(topic)
    *_, last, rest, ending = arrived["message"].split("\n")
    assert "attachment" not in arrived
    assert last.endswith((word * 12).strip())
    assert rest.endswith("more lines")
    assert ending == arrived["click"] == link


def test_text_that_is_not_ascii_arrives_as_it_was(ntfy, topic):
    send(f"ntfy://{ntfy.host}/{topic}", message(section(news("運賃 4 € → 5 € **🚢** \\n"), name="Fähre 港 🚢")))
    (arrived,) = ntfy.messages(topic)
    assert (arrived["title"], arrived["message"]) == ("Fähre 港 🚢", f"運賃 4 € → 5 € **🚢** \\n\n{URL}")
    assert "content_type" not in arrived


def test_a_title_is_not_decoded_as_a_mail_header(ntfy, topic):
    send(f"ntfy://{ntfy.host}/{topic}", message(section(news("Fare"), name="=?utf-8?q?a=0Ab?=")))
    assert ntfy.messages(topic)[0]["title"].replace("\u200b", "") == "=?utf-8?q?a=0Ab?="


def test_the_servers_rate_limit_ends_the_try(tmp_path, topic):
    limits = {"visitor-request-limit-burst": 1, "visitor-request-limit-replenish": "1h"}
    with Ntfy(tmp_path, **limits).running() as ntfy:
        send(f"ntfy://{ntfy.host}/{topic}")
        with pytest.raises(SendError, match=r"^429 from ntfy: limit reached"):
            send(f"ntfy://{ntfy.host}/{topic}")


def test_the_commands_test_a_channel_and_deliver_a_change(ntfy, topic, cli, site, monkeypatch):
    monkeypatch.setenv("FEEDSCOUT_ALLOW_HOSTS", "127.0.0.1")
    cli("channel", "add", "phone", f"ntfy://{ntfy.host}/{topic}")
    assert ntfy.messages(topic) == []
    assert "200 from ntfy: OK" in cli("channel", "test", "phone")
    cli("add", page := site.page("<p>Fare 4.00"))
    site.page("<p>Fare 4.50")
    cli("check")
    test, change = ntfy.messages(topic)
    assert test["title"] == "feedscout"
    assert (change["title"], change["message"], change["click"]) == ("Harbour", f"Fare 4.00 → 4.50\n{page}", page)

    cli("channel", "add", "locked", f"ntfy://{ntfy.host}/denied")
    assert "403 from ntfy: forbidden" in cli("channel", "test", "locked", status=1)
