"""The notification settings of other tools, as addresses for our channels."""

import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from urlwatch.storage import DEFAULT_CONFIG

from feedscout.errors import InputError
from feedscout.importing.apprise_urls import fitted, recipients_in
from feedscout.importing.formats import read_jobs
from feedscout.model.settings import Settings
from feedscout.notify.address import destination_of

SLACK = "https://hooks.slack.com/services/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"
DISCORD = f"https://discord.com/api/webhooks/{'1' * 18}/hunter2{'a' * 61}"
BOT = f"123456789:hunter2{'A' * 28}"
KEY = f"hunter2{'k' * 23}"
HOOK_ID = f"hunter2{'m' * 19}"


def urls(*lines):
    return [each.url for each in recipients_in(lines)]


@pytest.mark.parametrize(
    ("url", "addresses"),
    [
        ("mailtos://ann:pw@example.org", ["ann@example.org"]),
        ("mailtos://ann:pw@smtp.example.org:587?from=Bot <bot@example.org>", ["bot@example.org"]),
        ("mailtos://example.org?user=ann@example.org&pass=p@w", ["ann@example.org"]),
        ("mailto://a:pw@example.org?to=bo+x@example.org,cy%40example.org", ["bo+x@example.org", "cy@example.org"]),
        ("mailto://a:p@w@example.org/bo@example.org?bcc=Cy <cy@example.org>", ["bo@example.org", "cy@example.org"]),
        ("MAILTO://ann:pw@example.org?cc=bo@example.org", ["ann@example.org", "bo@example.org"]),
        ("mailgun://ann@example.org/key/bo@example.org", ["bo@example.org"]),
        ("sendgrid://key:ann@example.org", ["ann@example.org"]),
    ],
)
def test_a_mail_url_gives_its_recipients(url, addresses):
    assert urls(url) == [f"mailto:{address}" for address in addresses]


@pytest.mark.parametrize(
    ("url", "ours"),
    [
        ("jsons://example.org:8443/a?-key=1&:extra=2&format=text&method=POST", "https://example.org:8443/a?key=1"),
        ("posts://example.org/a?key=1&+Content-Type=application/json", "https://example.org/a?key=1"),
        ("post://example.org", "http://example.org"),
        ("jsons://ann:pw@example.org/a?method=post", "jsons://ann:pw@example.org/a"),
    ],
)
def test_a_post_of_json_gives_our_webhook_unless_it_can_stay_as_it_is(url, ours):
    (found,) = recipients_in([url])
    assert (found.url, found.may_be_webhook) == (ours, True)


@pytest.mark.parametrize(
    ("url", "reason"),
    [
        ("gets://example.org/hunter2", "another kind of request"),
        ("forms://example.org/hunter2", "another kind of request"),
        ("jsons://example.org/hunter2?method=PUT", "another kind of request"),
        ("posts://example.org/?+Authorization=hunter2", "a header of its own"),
        ("ntfy://hunter2-{{ watch_tag }}", "Jinja"),
        ("{% if diff %}ntfy://hunter2{% endif %}", "Jinja"),
        ("mailto://ann:x/hunter2@example.org", "%2F"),
        ("mailto://example.org?pass=hunter2", "no mail address"),
        ("hunter2", "not a URL"),
    ],
)
def test_a_url_with_no_counterpart_is_refused_without_being_quoted(url, reason):
    (found,) = recipients_in([url])
    assert reason in found.refusal
    assert "hunter2" not in f"{found}{found.url}"


def test_a_line_may_hold_several_urls_or_be_commented_out():
    assert urls("ntfy://a, ntfy://b ntfy://c", "# ntfy://d") == ["ntfy://a", "ntfy://b", "ntfy://c"]


def test_a_template_that_only_sets_looks_costs_its_key():
    (found,) = recipients_in(["ntfys://example.org/a?click={{ watch_url }}&priority=high"])
    assert found.url == "ntfys://example.org/a?priority=high"
    assert found.notes == ("click was left out: a Jinja template is never run",)


def is_taken(url):
    try:
        return bool(destination_of(url, Settings()))
    except InputError:
        return False


def fitted_from(line):
    return [each for recipient in recipients_in([line]) for each in fitted(recipient, is_taken)]


def test_only_the_dispensable_keys_that_are_refused_are_dropped():
    (found,) = fitted_from("ntfys://example.org/a?format=html&priority=high&token=tk_a&verify=no")
    assert found.url == "ntfys://example.org/a?priority=high&token=tk_a"
    assert found.notes[0].startswith("format, verify were left out")
    assert not is_taken(fitted_from("ntfys://example.org/a?format=html&delay=1h")[0].url)


@pytest.mark.parametrize(
    ("start", "targets", "each"),
    [
        (f"tgram://{BOT}", "/11/-22/33/?format=html", ["/11", "/-22", "/33"]),
        ("ntfys://example.org", "/a?to=b,c", ["/a", "/b", "/c"]),
        ("slack://T0000AAAA/B0000BBBB/cccc", "/#a/#b", ["/#a", "/#b"]),
        ("signals://example.org/+15550100001", "/+15550100002/+15550100003", ["/+15550100002", "/+15550100003"]),
        ("ntfy://server", "/a/not.a.topic", ["/a/not.a.topic"]),
    ],
)
def test_an_address_with_several_targets_gives_one_for_each(start, targets, each):
    assert [found.url for found in fitted_from(start + targets)] == [start + target for target in each]


@given(st.sampled_from(["mailto://", "jsons://", "post://", "ntfy://", ""]), st.text("a@:/?&=%+-,<>{}[] #é\ud800"))
def test_any_line_gives_an_address_or_a_reason(scheme, rest):
    assert all(bool(each.url) != bool(each.refusal) for each in recipients_in([scheme + rest]))


def job_under(all_tags, **watch):
    watching = {"w": {"url": "https://example.org/shop"} | watch}
    data = json.dumps({"watching": watching, "settings": {"application": {"tags": all_tags}}})
    return read_jobs("url-watches.json", data.encode()).jobs[0]


def test_of_several_tags_the_backups_first_counts_and_a_matching_one_comes_last():
    tags = {name: {"title": name, "notification_urls": [f"ntfy://{name}"]} for name in "abc"}
    tags["a"]["url_match_pattern"] = "*/shop"
    job = job_under(tags, tags=["c", "b"])
    assert job.recipients.tag == "b"
    assert job.notes == ["several of its tags have notification addresses; as there, one counts: the tag b"]
    assert job_under(tags).recipients.tag == "a"


def test_only_wording_that_the_user_wrote_gets_a_note():
    own = {"notification_urls": ["ntfy://a"]}
    assert job_under({}, **own, notification_body="{{watch_url}} had a change.\r\n---\r\n{{diff}}\r\n---").notes == []
    wording, screenshot = job_under({}, **own, notification_title="Look", notification_screenshot=True).notes
    assert ("title and body" in wording, "screenshot" in screenshot) == (True, True)


def reporters(text, name="upload"):
    (group,) = read_jobs(name, text.encode()).recipients
    return group.recipients


REPORTERS = [
    ("email", {"to": '"Lee, Ann" <ann@example.org>; bo@example.org'}, "mailto:ann@example.org mailto:bo@example.org"),
    ("mailgun", {"to": "ann@example.org", "api_key": KEY}, "mailto:ann@example.org"),
    ("slack", {"webhook_url": SLACK}, SLACK),
    ("discord", {"webhook_url": DISCORD}, DISCORD),
    ("mattermost", {"webhook_url": "http://example.org:8065/chat/hooks/abc"}, "mmost://example.org:8065/chat/abc"),
    ("webhook", {"webhook_url": f"https://example.org/hooks/{HOOK_ID}"}, f"mmosts://example.org/{HOOK_ID}"),
    ("webhook", {"webhook_url": "https://example.org/hooks/deploy"}, "https://example.org/hooks/deploy"),
    ("telegram", {"bot_token": BOT, "chat_id": [-100123, "456"]}, f"tgram://{BOT}/-100123 tgram://{BOT}/456"),
    (
        "pushover",
        {"user": "u" * 30, "app": KEY, "device": "phone", "sound": "bike", "priority": "high"},
        f"pover://{'u' * 30}@{KEY}/phone?sound=bike&priority=1",
    ),
    ("pushbullet", {"api_key": f"o.{KEY}"}, f"pbul://o.{KEY}"),
    (
        "matrix",
        {"homeserver": "https://example.org/", "access_token": KEY, "room_id": "!room:example.org"},
        f"matrixs://{KEY}@example.org/!room:example.org",
    ),
    (
        "gotify",
        {"server_url": "https://example.org/push/", "token": KEY, "priority": 8},
        f"gotifys://example.org/push/{KEY}?priority=8",
    ),
    (
        "ntfy",
        {"topic_url": "https://example.org/a", "authorization": "Bearer tk_a", "priorities": {"changed": "max"}},
        "ntfys://example.org/a?token=tk_a&priority=max",
    ),
    (
        "ntfy",
        {"topic_url": "http://example.org/a", "authorization": "Basic\xa0YTpiQA=="},
        "ntfy://a:b%40@example.org/a",
    ),
]


@pytest.mark.parametrize(("name", "settings", "addresses"), REPORTERS)
def test_an_enabled_reporter_among_urlwatchs_defaults_gives_its_addresses(name, settings, addresses):
    report = DEFAULT_CONFIG["report"]
    config = DEFAULT_CONFIG | {"report": report | {name: report.get(name, {}) | settings | {"enabled": True}}}
    for text in (yaml.safe_dump(config), json.dumps(config)):
        assert [(each.url, each.notes) for each in reporters(text)] == [(url, ()) for url in addresses.split()]
    assert all(map(is_taken, addresses.split()))


@pytest.mark.parametrize(
    ("reporter", "reason"),
    [
        ("shell: {enabled: yes, command: [hunter2]}", "runs a command"),
        ("xmpp: {enabled: yes, insecure_password: hunter2}", "no such channel"),
        ("telegram: {enabled: yes, bot_token: hunter2}", "chat_id is empty"),
        ("slack: {enabled: yes, webhook_url: !include hunter2}", "no tag is followed"),
        ("email: !include hunter2\n  stdout: {enabled: yes}", "no other file is read"),
        ("gotify: {enabled: yes, server_url: hunter2, token: a}", "not a web address"),
    ],
)
def test_a_reporter_with_no_counterpart_is_refused_without_being_quoted(reporter, reason):
    (found,) = reporters(f"report:\n  {reporter}\n")
    assert reason in found.refusal
    assert "hunter2" not in str(found)


def test_a_job_file_points_to_the_config_file():
    assert "urlwatch.yaml" in read_jobs("upload", b"url: https://example.org/\nenabled: true").notes[-1]
    assert "config.yaml" in read_jobs("upload", b"url: https://example.org/\nuse_browser: true").notes[-1]
