"""`feedscout channel`, and deliveries by `check` and `serve`."""

import io
import json
import logging
import re
import threading

import pytest

from feedscout.local import loop
from feedscout.model.channel import MAX_CHANNELS, ChannelSecret
from feedscout.notify.address import masked
from tests.support.receivers import Hook, MailServer

TOKEN = "marker-h00k-t0ken"


@pytest.fixture
def hook(other_site, monkeypatch):
    monkeypatch.setenv("FEEDSCOUT_ALLOW_HOSTS", other_site.host)
    return Hook(other_site)


def watch_a_fare(cli, site, *flags):
    cli("add", site.page("<p>Fare 1"), "--id", "w", *flags)
    site.page("<p>Fare 2")


def test_add_sends_nothing_and_check_delivers_before_it_returns(cli, site, hook):
    secret = re.search(r"whsec_\S+", cli("channel", "add", "hook", hook.url))[0]
    watch_a_fare(cli, site)
    assert hook.tries == []
    assert cli("check") == "w: 1 change\n  Fare 1 → 2\nchannel hook: sent 1 message\n"
    assert [each["data"]["title"] for each in hook.verified(secret)] == ["Harbour: Fare 1 → 2"]
    assert cli("check") == "w: no change\n"
    assert cli("channel", "list").startswith(
        f"hook  [ok]\n  to       webhook, {hook.site.host}\n  hears    all watches"
    )


def test_a_dead_channel_fails_no_check_and_each_check_tries_again(cli, site, hook):
    cli("channel", "add", "hook", hook.url)
    watch_a_fare(cli, site)
    hook.answer(502, "<html>Bad gateway</html>")
    assert "channel hook: not delivered: 502 from the webhook: Bad Gateway; next try at " in cli("check")
    assert "waiting  1 change, due " in cli("channel", "list")
    hook.answer()
    assert cli("check") == "w: no change\nchannel hook: sent 1 message\n"
    assert len(hook.tries) == 2


def test_test_shows_the_real_answer(cli, hook):
    cli("channel", "add", "hook", hook.url)
    assert cli("channel", "test", "HOOK") == "hook: sent a test message (200 from the webhook: OK)\n"
    assert hook.messages[0]["type"] == "feedscout.test"
    hook.answer(404, '{"error": "no such \\u001b[31mtopic"}')
    assert cli("channel", "test", "hook", status=1) == "hook: not delivered: 404 from the webhook: no such [31mtopic\n"


def test_a_private_host_is_not_dialled_unless_the_operator_lists_it(cli, hook, monkeypatch):
    cli("channel", "add", "plain", hook.url)
    monkeypatch.delenv("FEEDSCOUT_ALLOW_HOSTS")
    assert "a webhook needs https://" in cli("channel", "add", "other", hook.url, status=2)
    cli("channel", "add", "secure", hook.url.replace("http", "https"))
    for name in ("plain", "secure"):
        assert "127.0.0.1 is not a public address" in cli("channel", "test", name, status=1)
    assert hook.site.requests == []


def test_no_secret_reaches_the_output_a_log_a_feed_or_the_table(cli, site, hook, tmp_path, caplog):
    caplog.set_level(logging.DEBUG, "feedscout")
    hook.path += "?key=marker-query-key"
    secret = re.search(r"whsec_\S+", cli("channel", "add", "hook", hook.site.url + hook.path))[0]
    hook.answer(404, f"Cannot POST {hook.path} ({TOKEN.upper()}) signed with {secret}")
    watch_a_fare(cli, site, "--notify", "hook")
    commands = [["check"]] * 3 + [["channel", "list"], ["channel", "list", "--json"], ["export"], ["feed", "--all"]]
    printed = "".join(cli(*command) for command in commands) + cli("channel", "test", "hook", status=1) + caplog.text
    assert "Channel hook is failing: 404 from the webhook: Cannot POST ********?key=********" in printed
    stored = [path.read_bytes() for path in (tmp_path / "home").rglob("*") if path.is_file() and path.suffix != ".json"]
    for text in (printed.encode(), *stored):
        assert b"marker" not in text.lower()
        assert secret.encode() not in text


@pytest.mark.parametrize(
    ("arguments", "error"),
    [
        (["hook", f"https://example.org/{TOKEN}"], "the channel 'HOOK' exists; `feedscout channel edit HOOK`"),
        (["false", "https://example.org/"], "means all channels or none"),
        ([f"https://example.org/{TOKEN}", "name"], "name: this is no place for an address or a secret"),
        (["a", f"https://ann:{TOKEN}@example.org/"], "may not hold a user name or password"),
        (["a", f"https://example.org/{TOKEN} https://example.org/"], "one URL"),
        (["a", f"file:///etc/{TOKEN}"], "url: "),
        (["a", f"https://[{TOKEN}/"], "not a web address"),
        (["a", f"mailto:{TOKEN}@example.org,b@example.org"], "one mail address"),
        (["a", f"mailto:{TOKEN}@example.org?bcc=b@example.org"], "one mail address"),
        (["a", f"mailto:{TOKEN}%0ABcc:b@example.org"], "one mail address"),
        (["a", f"mailto://ann:{TOKEN}@example.org"], "the mail server is the operator's"),
        (["a", "https://example.org/", "--digest", "now and then"], "digest: 'now and then': "),
        ([f"hooks.example/services/{TOKEN}", "name"], "name: this is no place for an address"),
        (["a", f"https://hooks.slack.com/triggers/{TOKEN}"], "only an incoming webhook's plain address"),
        (["a", f"jsons://ann:1234/{TOKEN}@example.org/in"], "write a / in a password as %2F"),
        (["a", "https://example.org/", "--digest", "cron(0 8 * * ? 2020)"], "does not fire within a year"),
        (["a", "https://example.org/", "--quiet", "night"], "quiet: write two different times"),
        (["a", "https://example.org/", "--timezone", "Mars"], "timezone: unknown time zone"),
        (["a", "https://example.org/", "--max-per-hour", "0"], "max_per_hour: "),
        (["a", "https://example.org/", "--signing-secret", TOKEN], "24 to 64 random bytes"),
        (["a", "https://example.org/${UNSET_TOKEN}"], "UNSET_TOKEN is not set"),
    ],
)
def test_bad_input_is_refused_with_its_cause_and_without_the_address(cli, arguments, error):
    cli("channel", "add", "hook", "https://example.org/")
    printed = cli("channel", "add", arguments[0].replace("hook", "HOOK"), *arguments[1:], status=2)
    assert error in printed
    assert TOKEN not in printed
    assert [each["name"] for each in json.loads(cli("channel", "list", "--json"))] == ["hook"]


@pytest.mark.parametrize(
    "words",
    [
        ["edit", "a", f"ntfy://{TOKEN}"],
        [f"https://example.org/{TOKEN}"],
        ["add", "a", "b", "--secret", f"whsec_{TOKEN}"],
    ],
)
def test_a_usage_error_does_not_repeat_a_secret(cli, capsys, words):
    with pytest.raises(SystemExit):
        cli("channel", *words)
    printed = capsys.readouterr().err
    assert ("********" in printed, TOKEN in printed) == (True, False)


@pytest.mark.parametrize(
    ("url", "answer", "shown"),
    [
        ("https://h.example/in?MARKER12345", "Cannot POST /in?MARKER12345", "Cannot POST ********?********"),
        ("https://h.example/?key=AAAA%2Bcccc/dd", r"bad key AAAA+cccc\/dd", "bad key ********"),
        ("ntfys://ann:pa#ssw0rd@h.example/topic-name", "pa#ssw0rd for topic-name", "******** for ********"),
        ("tgram://123456789:AAEtoken_x/42", "bot123456789:AAEtoken_x: chat 42", "bot********: chat 42"),
        ("ntfy://localhost:8080/topic", "localhost:8080: topic not found", "localhost:8080: topic not found"),
    ],
)
def test_what_is_masked_in_an_answer(url, answer, shown):
    assert masked(answer, ChannelSecret(url=url)) == shown


def test_what_waits_follows_a_test_that_arrives(cli, site, hook):
    cli("channel", "add", "hook", f"\ufeff{hook.url} ")
    watch_a_fare(cli, site)
    hook.answer(500)
    cli("check")
    hook.answer()
    assert cli("channel", "test", "hook").endswith("channel hook: sent 1 message\n")
    assert hook.titles == [["Test message"], ["Fare 1 → 2"]]


def test_a_stalled_command_leaves_a_later_channel_of_its_name_alone(local, monkeypatch):
    local.add_channel("https://example.org/old")
    channels, later = local.account().channels, local.account().channels
    old, late = channels.get("hook"), channels.parse({"name": "hook", "url": "a@example.org"}, needs_confirming=False)
    later.remove("hook")
    local.add_channel("https://example.org/new")
    monkeypatch.setattr(channels, "get", lambda _: old)
    monkeypatch.setattr(channels, "all", list)
    channels.remove("hook")
    with pytest.raises(ValueError, match="exists"):
        channels.add(late)
    assert (list(later.by_address()), len(local.backend.secret_store.channel_uids())) == (
        ["https://example.org/new"],
        1,
    )


def test_the_number_of_channels_is_limited(local):
    for n in range(MAX_CHANNELS):
        local.add_channel("https://example.org/", str(n))
    with pytest.raises(ValueError, match=f"may have {MAX_CHANNELS} channels"):
        local.add_channel("https://example.org/")


def test_a_label_hides_a_host_that_is_a_token(cli):
    assert "to       webhook, ********.hooks.example\n" in cli(
        "channel", "add", "a", "https://eo7x2kq9zz41.hooks.example/"
    )
    assert "to       mail, a…@example.org\n" in cli("channel", "add", "b", " MAILTO:ann@Example.org ")


def test_an_address_may_come_from_standard_input_or_the_environment(cli, hook, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(f"\ufeff{hook.url}\r\n".encode())))
    monkeypatch.setenv("SIGNING", secret := "whsec_" + "A" * 32)
    assert "whsec_" not in cli("channel", "add", "hook", "-", "--signing-secret", "${SIGNING}")
    cli("channel", "test", "hook")
    assert len(hook.verified(secret)) == 1


def test_edit_changes_only_what_is_given(cli):
    cli("channel", "add", "a", "https://example.org/", "--tag", "shop, jobs", "--tag", "Shop", "--quiet", "22-7")
    cli("channel", "edit", "a", "--digest", "@daily", "--quiet", "")
    (status,) = json.loads(cli("channel", "list", "--json"))
    assert (status["tags"], status["digest"], status["quiet"]) == (["Shop", "jobs"], "@daily", None)
    assert "a channel of its own" in cli("channel", "edit", "a", "--url", "ann@example.org", status=2)


def test_a_misspelt_channel_is_refused_and_a_removed_one_is_pointed_out(cli, site, tmp_path):
    cli("channel", "add", "phone", "https://example.org/")
    assert "did you mean 'phone'?" in cli("add", site.url, "--notify", "phoen", status=2)
    assert TOKEN not in cli("add", site.url, "--notify", f"ntfy://{TOKEN}", status=2)
    cli("add", site.page("<p>Fare 1"), "--id", "w", "--notify", "phone")
    assert 'channels:        ["phone"]' in cli("show", "w")
    assert cli("channel", "remove", "phone") == "Removed phone.\n`notify` still names it in: w\n"
    (tmp_path / "list.yaml").write_text(cli("export"))
    assert "w: unchanged" in cli("apply", tmp_path / "list.yaml")
    assert "there is no channel 'phone'" in cli("channel", "test", "phone", status=2)


def test_mail_from_the_command_line_needs_no_confirming(cli, site, monkeypatch):
    assert "mail is not set up" in cli("channel", "add", "mail", "mailto:ann@example.org")
    with MailServer() as server:
        monkeypatch.setenv("FEEDSCOUT_SMTP_URL", server.url)
        monkeypatch.setenv("FEEDSCOUT_MAIL_FROM", "watch@example.org")
        watch_a_fare(cli, site)
        cli("check")
    assert [(mail["From"], mail["Subject"]) for mail in server.mails] == [
        ("feedscout <watch@example.org>", "Harbour: Fare 1 → 2")
    ]


def test_removing_a_user_removes_their_channels(cli, tmp_path):
    cli("user", "add", "ann")
    cli("channel", "add", "a", f"https://example.org/{TOKEN}", "--user", "ann")
    cli("user", "remove", "ann")
    assert TOKEN not in (tmp_path / "home/secrets.json").read_text()


def test_under_serve_a_hanging_channel_delays_no_check_feed_or_other_channel(local, site, hook):
    hanging, release, arrived, stop = (threading.Event() for _ in range(4))
    hook.site.routes["/slow"] = lambda handler: (hanging.set(), release.wait(60), handler.reply(""))
    reply = hook.site.routes[hook.path]
    hook.site.routes[hook.path] = lambda handler: (reply(handler), len(hook.taken) == 2 and arrived.set())
    local.add_channel(f"{hook.site.url}/slow", "a")
    local.add_channel(hook.url)
    local.save()
    for fare in (1, 2):
        site.page(f"<p>Fare {fare}")
        local.fire()
    (thread := threading.Thread(target=loop.run, args=[local.machine, stop])).start()
    try:
        assert hanging.wait(60)
        site.page("<p>Fare 3")
        local.wait(hours=1)
        assert arrived.wait(60)
        assert (len(local.changes()), local.channel("a")["status"]) == (2, "new")
    finally:
        stop.set()
        release.set()
        thread.join()
    assert hook.titles == [["Fare 1 → 2"], ["Fare 2 → 3"]]
