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
from feedscout.service.account import FeedChoice
from feedscout.service.transfer import export_opml, export_yaml, import_watches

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
    assert "reads no environment variable" in variable.notes[0]
    assert known.notes == ("it uses your secret shop",)
    assert "no such secret" in missing.notes[0]
    assert account.ids() == ["w1"]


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
