"""Importing into an account, and exporting from it."""

import json
from functools import partial
from xml.etree import ElementTree

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from feedscout.cli.watch_flags import with_environment
from feedscout.document import document_of, parse_watch
from feedscout.errors import InputError
from feedscout.importing.export import opml_of, yaml_of
from feedscout.importing.native import documents_in
from feedscout.model.channel import MAX_CHANNELS
from feedscout.service.account import FeedChoice
from feedscout.service.transfer import export_opml, export_yaml, import_watches
from tests.support.receivers import Hook

URL = "https://example.org/page"
JOBS = f"""\
name: One
url: {URL}#1
---
url: {URL}#2
---
url: {URL}#2
filter: [css: h1, html2text]
---
url: {URL}#2
filter: [shellpipe: head -1]
---
command: date
"""
WITH_SECRETS = """\
url: https://ann:hunter2@example.org/a
cookies: {sid: hunter3}
headers: {X-Api-Key: hunter4, X-Note: 'a ${HOME} #1'}
"""


def run(account, text, **options):
    return import_watches(account, "upload", text.encode(), **options)


def outcomes(report):
    return [job.outcome for job in report.jobs]


def test_importing_twice_adds_nothing_and_keeps_an_edit(world):
    account = world.account()
    first = run(account, JOBS)
    assert outcomes(first) == ["added"] * 4 + ["refused"]
    assert sorted(account.ids()) == sorted(job.id for job in first.jobs[:4])
    edited = document_of(account.watch(first.jobs[0].id)) | {"url": "https://example.net/", "filters": [{"css": "p"}]}
    account.save([account.parse(edited)])
    before = account.watches()
    second = run(account, JOBS)
    assert outcomes(second) == ["exists"] * 4 + ["refused"]
    assert [job.id for job in second.jobs] == [job.id for job in first.jobs]
    assert [job.notes for job in second.jobs[:2]] == [("the watch has other settings, which stay",), ()]
    assert account.watches() == before


def test_a_dry_run_gives_the_same_report_and_saves_nothing(local):
    account, text = local.account(), f"{JOBS}---\n{WITH_SECRETS}"
    report = run(account, text, dry_run=True)
    assert (account.ids(), account.secrets.users()) == ([], {})
    assert run(account, text) == report


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_file_that_does_not_fit_the_quota_saves_nothing(local, dry_run):
    account = local.account()
    with pytest.raises(InputError, match="would add 4 watches, and there is room for 3"):
        run(account, JOBS, room=3, dry_run=dry_run)
    assert account.ids() == []
    run(account, JOBS, room=4)
    assert "added" not in outcomes(run(account, JOBS, room=0))


def test_a_watch_that_was_added_by_hand_is_known_by_what_it_watches(local):
    account = local.account()
    account.save([account.parse({"id": "mine", "url": URL}), account.parse({"url": f"{URL}2", "module": "value"})])
    report = run(account, f"{URL}\n{URL}2\n")
    assert outcomes(report) == ["exists", "added"]
    assert report.jobs[0].id == "mine"


def test_a_repeat_adds_its_tags_and_other_times_stay_apart(local):
    account, text = local.account(), f"url,tag,every\n{URL},a,1h\n{URL},b,1h\n{URL},c,5m\n"
    assert outcomes(run(account, text)) == ["added", "exists", "added"]
    assert [watch.tags for watch in account.watches()] == [("a", "b"), ("c",)]
    assert run(account, text).jobs[0].notes == ()


def test_a_later_backup_knows_a_watch_by_its_uuid(local):
    account = local.account()
    assert outcomes(run(account, json.dumps({"watching": {"1": {"url": URL}, "2": {"url": URL}}}))) == ["added"] * 2
    assert outcomes(run(account, json.dumps({"watching": {"2": {"url": URL, "css_filter": "p"}}}))) == ["exists"]


def test_an_imported_job_sends_its_secrets_and_nothing_shows_them(world, site):
    site.page("<p>Tea</p>", "/a")
    account = world.account()
    report = run(account, WITH_SECRETS.replace("example.org", site.host).replace("https", "http"))
    assert world.check_now(report.jobs[0].id).error is None
    sent = site.requests[-1].headers
    assert [sent[name] for name in ("Cookie", "X-Api-Key", "X-Note")] == ["sid=hunter3", "hunter4", "a ${HOME} #1"]
    assert sent["Authorization"] == "Basic YW5uOmh1bnRlcjI="
    assert "hunter" not in f"{report} {account.show_all()} {export_yaml(account)} {export_opml(account)}"


def test_a_label_shows_no_secret(local):
    text = "- url: https://ann:hunter2@example.org/\n- url: https://example.org/@ann?api_key=hunter3&page=2\n"
    labels = [job.label for job in run(local.account(), text, dry_run=True).jobs]
    assert labels == ["https://example.org/", "https://example.org/@ann?api_key=…&page=2"]


def test_our_own_list_reads_no_variable_and_names_the_secrets_that_it_uses(local, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    account = local.account()
    account.set_secret("shop", "hunter3")
    values = ["${KEY}", {"secret": "shop"}, {"secret": "gone"}]
    text = yaml.dump([{"id": f"w{n}", "url": URL, "headers": {"X-Key": value}} for n, value in enumerate(values)])
    variable, known, missing = run(account, text).jobs
    assert (variable.paused, variable.missing_secrets) == (True, ("KEY",))
    assert known.notes == ("it uses your secret shop",)
    assert missing.notes == ("it is paused until you give a value for the secret gone",)
    assert [watch.paused for watch in account.watches()] == [True, False, True]


def test_an_upload_is_not_trusted_with_a_private_address(local):
    run(local.account(), URL)
    run(local.account("operator"), URL, trusted=True)
    assert [local.account(owner).watches()[0].trusted for owner in ("default", "operator")] == [False, True]


def test_the_commands_import_export_and_apply_unchanged(cli, tmp_path):
    jobs, typed, exported = (tmp_path / name for name in ("urls.yaml", "typed.json", "export.yaml"))
    jobs.write_text(f"{JOBS}---\n{WITH_SECRETS}")
    module = {"diff": {"strict": True, "ignore_versions": 3}}
    typed.write_text(json.dumps([{"id": "010", "url": URL, "tags": ["no", "1.10"], "title": "null", "module": module}]))
    assert "5 would be added, 1 refused. Nothing was saved." in cli("import", jobs, "--dry-run")
    printed = cli("import", jobs)
    assert "One: added as example-org-page-" in printed
    assert "job 5: refused\n  - it runs a command" in printed
    assert "Read as a feedscout list." in cli("import", typed)
    exported.write_text(cli("export"))
    assert "hunter" not in printed + exported.read_text()
    assert "6 unchanged." in cli("apply", exported)
    assert "6 already there." in (again := cli("import", exported))
    assert "other settings" not in again
    assert cli("export", "--format", "OPML").count("xmlUrl") == 7  # one has two tags


def test_the_exit_status_tells_a_bad_file_from_refused_jobs(cli, tmp_path):
    assert "gone.csv: no such file" in cli("import", tmp_path / "gone.csv", status=2)
    (tmp_path / "urls.yaml").write_text("command: date")
    assert "1 refused." in cli("import", tmp_path / "urls.yaml", status=1)


def test_an_export_saves_back_unchanged_from_either_table(world):
    account = world.account()
    filters = [{"if_below": 2.5}, {"keep_lines": 2026}, {"unique": True}, {"sort": None}]
    account.save([account.parse({"url": URL, "filters": filters, "module": {"value": {"above": 10}}})])
    watches = [account.parse(document) for document in documents_in(export_yaml(account), is_json=False)]
    assert list(account.save(watches).values()) == ["unchanged"]


PIECES = [
    "${A}",
    "$${A}",
    "$",
    " #",
    ": ",
    "010",
    "null",
    "~",
    "<<",
    "'",
    '"',
    "\\",
    "\n",
    "\x85",
    "\u2028",
    "<&",
    "é",
    " ",
]
texts = st.lists(st.sampled_from(PIECES) | st.characters(codec="utf-8"), max_size=5).map("".join)
lines = st.lists(st.sampled_from(PIECES[:12]), max_size=5).map("".join)


@settings(max_examples=150, derandomize=True, deadline=None, database=None)
@given(title=texts, body=texts, header=lines)
def test_any_text_survives_an_export(title, body, header):
    parse = partial(parse_watch, owner="ann")
    watch = parse(
        {"url": URL, "title": title, "tags": [title], "method": "POST", "body": body, "headers": {"X-A": header}}
        | {"filters": [{"replace": {"pattern": "x", "replacement": body.replace("\\", "")}}]}
    )
    watch = parse(document_of(watch))  # as the table gives it back
    (document,) = documents_in(yaml_of([watch]), is_json=False)
    assert parse(with_environment(document, {})) == watch
    feed = ElementTree.fromstring(opml_of([(watch, URL)])).find(".//outline[@xmlUrl]")
    assert feed.get("text") == (watch.title or watch.id)


def test_opml_groups_the_feeds_by_tag(local):
    account = local.account()
    run(account, f'url,title,tags\n{URL}1,<b> & "c",Shop;food\n{URL}2,Two,shop\n{URL}3,Three,\n')
    body = ElementTree.fromstring(export_opml(account)).find("body")
    tree = [(outline.get("text"), [feed.get("text") for feed in outline]) for outline in body]
    assert tree == [("food", ['<b> & "c"']), ("Shop", ['<b> & "c"', "Two"]), ("Three", [])]
    assert (body[2].get("xmlUrl"), body[2].get("htmlUrl")) == (
        account.feed_url(FeedChoice(account.ids()[2])),
        f"{URL}3",
    )


def hook_at(name):
    return f"posts://hooks.example.org/hunter-{name}"


def backup(watches, shared=(), tags=None, **application):
    """A url-watches.json. Each watch is titled by its key."""
    application |= {"notification_urls": list(shared), "tags": tags or {}}
    watching = {name: {"url": f"{URL}/{name}", "title": name} | watch for name, watch in watches.items()}
    return json.dumps({"watching": watching, "settings": {"application": application}})


def hearers(account):
    channels = account.channels.all()
    return {watch.title: {each.name for each in channels if each.hears(watch)} for watch in account.watches()}


def notes_of(report, label):
    return " ".join(next(job.notes for job in report.jobs if job.label == label))


BACKUP = backup(
    {
        "plain": {},
        "tagged": {"tags": ["food"]},
        "own": {"tags": ["food"], "notification_urls": [hook_at("own"), hook_at("all")]},
        "muted": {"notification_muted": True, "notification_urls": [hook_at("muted")]},
        "under a muted tag": {"tags": ["quiet"]},
        "commented out": {"notification_urls": [f"# {hook_at('old')}"]},
    },
    [hook_at("all"), "mailtos://ann:hunter2@example.org?to=bo.hunter@example.org"],
    {
        "food": {"title": "Food", "notification_urls": [hook_at("food")]},
        "quiet": {"title": "Quiet", "notification_urls": [hook_at("quiet")], "notification_muted": True},
    },
)
HEARERS = {
    "plain": {"webhook", "mail"},
    "tagged": {"webhook-2"},
    "own": {"webhook-3", "webhook"},
    "muted": set(),
    "under a muted tag": {"webhook", "mail"},
    "commented out": set(),
}


def test_each_watch_of_a_backup_is_heard_where_it_was_and_nothing_tells_an_address(world, caplog):
    caplog.set_level("DEBUG", "feedscout")
    report = run(account := world.account(), BACKUP)
    assert hearers(account) == HEARERS
    assert account.channels.by_address()["https://hooks.example.org/hunter-own"].name == "webhook-3"
    assert {watch.title for watch in account.watches() if watch.notify is True} == {"plain", "under a muted tag"}
    assert "hunter" not in f"{report}{export_yaml(account)}{caplog.text}"


def test_channels_are_the_same_in_a_dry_run_and_are_added_once(local):
    dry = run(account := local.account(), BACKUP, dry_run=True)
    assert (account.ids(), account.channels.all()) == ([], [])
    assert run(account, BACKUP) == dry
    before, again = account.channels.all(), run(account, BACKUP)
    assert (again.new_channels, again.known_channels) == ((), dry.new_channels)
    assert [(job.outcome, job.notes) for job in again.jobs] == [("exists", ())] * len(HEARERS)
    assert account.channels.all() == before


def test_only_global_addresses_hear_the_watches_that_were_there_and_the_report_says_so(local):
    local.add_channel("https://example.net/mine", "webhook-9")
    (account := local.account()).save([account.parse({"url": URL, "title": "earlier"})])
    report = run(account, BACKUP)
    assert hearers(account) == HEARERS | {"earlier": {"webhook-9", "webhook", "mail"}}
    assert [line.split(":")[0] for line in report.channels if "1 that you had before" in line] == ["webhook", "mail"]


def test_a_backup_with_no_addresses_is_heard_by_the_users_channels_and_the_report_says_so(local):
    local.add_channel("https://example.net/mine", "mine")
    report = run(local.account(), backup({"plain": {}}))
    assert hearers(local.account()) == {"plain": {"mine"}}
    assert report.channels == ["The new watches are heard by channels that you have: mine."]


def test_with_all_muted_the_channels_arrive_and_hear_no_imported_watch(local):
    report = run(local.account(), backup({"plain": {}}, [hook_at("all")], all_muted=True))
    assert (report.new_channels, hearers(local.account())) == (("webhook",), {"plain": set()})
    assert "all notifications were muted" in report.notes[-1]


def test_a_watch_whose_address_is_left_out_falls_back_to_no_other_channel(local):
    watches = {
        "lost": {"notification_urls": ["dbus://hunter", "https://unknown.example.org/hunter"]},
        "half": {"notification_urls": ["gets://example.org/hunter", hook_at("own")]},
    }
    report = run(local.account(), backup(watches, [hook_at("all")]))
    assert hearers(local.account()) == {"lost": set(), "half": {"webhook-2"}}
    assert "so no channel hears it" in notes_of(report, "lost")
    assert "sent only to webhook-2" in notes_of(report, "half")
    assert sum(line.startswith("Left out") for line in report.channels) == 3
    assert "hunter" not in str(report)


def test_the_limit_of_channels_loses_no_watch(local):
    watches = {f"w{n}": {"notification_urls": [hook_at(n)]} for n in range(110)}
    report = run(local.account(), backup(watches, [hook_at("all")]), dry_run=True)
    assert (outcomes(report), len(report.new_channels)) == (["added"] * 110, MAX_CHANNELS)
    assert ["no channel hears it" in notes_of(report, name) for name in watches] == [False] * 19 + [True] * 91
    assert report.channels[MAX_CHANNELS] == "Left out: posts:// in watch 20: a user may have 20 channels."
    assert "11 more addresses" in report.channels[-1]


def test_channels_are_named_by_service_and_one_that_is_there_is_used(local):
    bot = f"tgram://123456789:hunter{'A' * 29}"
    local.add_channel(f"{bot}/33", "phone")
    shared = [f"{bot}/11/22/33?format=html", "ntfys://example.org/hunter", "ntfys://example.org/hunter?image=no"]
    report = run(local.account(), backup({"plain": {}}, shared))
    assert (report.new_channels, report.known_channels) == (("telegram", "telegram-2", "ntfy"), ("phone",))
    assert hearers(local.account()) == {"plain": {"telegram", "telegram-2", "ntfy", "phone"}}
    assert "format was left out" in report.channels[0]
    assert "hunter" not in str(report)


def test_no_channel_is_saved_if_the_watches_do_not_fit(local):
    with pytest.raises(InputError, match="nothing was saved"):
        run(local.account(), BACKUP, room=1)
    assert local.account().channels.all() == []


def test_a_watch_that_is_there_keeps_its_notify_and_the_report_gives_the_files(local):
    run(account := local.account(), backup({"own": {}}))
    report = run(account, backup({"own": {"notification_urls": [hook_at("own")]}}))
    assert account.watches()[0].notify is True
    assert "set its `notify` to webhook" in notes_of(report, "own")


def test_a_web_users_mail_address_waits_to_be_confirmed(local):
    report = run(local.account(), BACKUP, room=10)
    assert local.channel("mail")["status"] == "unconfirmed"
    assert "Test sends the confirmation mail: mail." in report.channels[-1]


def test_a_change_to_an_imported_watch_arrives_where_it_did_and_the_import_sends_nothing(world, other_site):
    shared, own = Hook(other_site, "/shared"), Hook(other_site, "/own")
    shared_url, own_url = (hook.url.replace("http", kind, 1) for hook, kind in ((shared, "json"), (own, "post")))
    watches = {"fare": {"url": f"{world.site.url}/fare", "notification_urls": [own_url]}}
    watches["toll"] = {"url": f"{world.site.url}/toll"}

    def check(price):
        for name in watches:
            world.site.page(f"<p>{name.title()} {price}", f"/{name}")
        world.fire(*world.account().ids())
        world.deliver()

    run(world.account(), backup(watches, [shared_url]))
    check(1)
    assert other_site.requests == []
    check(2)
    assert [message["data"]["title"] for message in own.messages] == ["Fare 1 → 2"]
    assert [message["title"].partition(":")[0] for message in shared.messages] == ["toll"]


def test_notify_outlasts_an_export_even_where_its_channels_are_lacking(local):
    for name in ("null", "010"):
        local.add_channel(f"https://example.net/hunter-{name}", name)
    account, other, values = local.account(), local.account("bo"), [True, False, ["null", "010"], ["010"]]
    account.save([account.parse({"id": f"w{n}", "url": URL, "notify": each}) for n, each in enumerate(values)])
    exported = export_yaml(account)
    assert b"hunter" not in exported
    assert [account.parse(each) for each in documents_in(exported, is_json=False)] == account.watches()
    report = run(other, exported.decode())
    assert [watch.notify for watch in other.watches()] == values
    assert ["channels that you lack" in " ".join(job.notes) for job in report.jobs] == [False, False, True, True]
    with pytest.raises(InputError, match="unknown channel 'phone'"):
        other.parse({"url": URL, "notify": "phone"})
