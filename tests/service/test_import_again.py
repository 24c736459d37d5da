"""A list that is imported again, after edits to it or to its watches."""

import json
import random
from dataclasses import replace

import pytest
import yaml

from feedscout.document import document_of
from feedscout.service.transfer import export_yaml
from tests.service.test_transfer import URL, outcomes, run


def urlwatch_file(jobs):
    return yaml.dump_all(
        {"url": job["url"], "filter": [{"shellpipe": f"grep {job['own']}"}]}
        | ({"name": job["title"]} if job["title"] else {})
        for job in jobs
    )


def csv_file(jobs):
    return "url,title,every\n" + "".join(f"{job['url']},{job['title']},{job['own']}m\n" for job in jobs)


def own_file(jobs):
    return yaml.dump(
        [{"url": job["url"], "title": job["title"], "filters": [{"css": f"#n{job['own']}"}]} for job in jobs]
    )


def named_file(jobs):
    return yaml.dump([{"id": f"w{job['own']}", "url": job["url"], "title": job["title"]} for job in jobs])


def backup_file(jobs):
    return json.dumps({"watching": {str(job["own"]): {"url": job["url"], "title": job["title"]} for job in jobs}})


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("written", [urlwatch_file, csv_file, own_file, named_file, backup_file])
def test_each_job_has_one_watch_however_the_list_and_the_watches_are_edited(local, written, seed):
    chance, account, jobs, ids = random.Random(seed), local.account(), [], {}
    for turn in range(4):
        for own in range(10 * turn + 1, 10 * turn + chance.randint(2, 4)):
            job = {"own": own, "url": f"{URL}?n={chance.randint(1, 2)}", "title": chance.choice(["", f"Job {own}"])}
            jobs.insert(chance.randint(0, len(jobs)), job)
        if chance.random() < 0.5:
            chance.shuffle(jobs)
        retitled = chance.choice(jobs)
        retitled["title"] = f"Job {retitled['own']}, turn {turn}".replace(",", "")
        report = run(account, written(jobs))
        assert outcomes(report) == ["exists" if job["own"] in ids else "added" for job in jobs]
        for job, row in zip(jobs, report.jobs, strict=True):
            assert ids.setdefault(job["own"], row.id) == row.id
        assert sorted(account.ids()) == sorted(ids.values())
        edit = chance.choice([{"title": f"Mine {turn}"}, {"paused": True}, {"tags": ["mine"]}, {"module": "items"}])
        account.save([account.parse(document_of(account.watch(chance.choice(account.ids()))) | edit)])


def piped(*names):
    return "---\n".join(f"name: {name}\nurl: {URL}\nfilter: [shellpipe: grep {name}]\n" for name in names)


def test_the_numbered_ids_of_an_earlier_release_are_known_under_a_new_job(local):
    account, earlier = local.account(), {"Tea": "example-org-page-ee091cf5", "Jam": "example-org-page-ee091cf5-2"}
    account.save(
        [account.parse({"id": id_, "title": name, "url": URL, "module": "diff"}) for name, id_ in earlier.items()]
    )
    report = run(account, piped("New", "Jam", "Tea"))
    assert [(job.outcome, job.id) for job in report.jobs[1:]] == [
        ("exists", earlier["Jam"]),
        ("exists", earlier["Tea"]),
    ]
    assert sorted(watch.title for watch in account.watches()) == ["Jam", "New", "Tea"]


def test_jobs_of_two_files_that_differ_in_a_filter_that_is_left_out_stay_apart(local):
    assert [outcomes(run(local.account(), piped(name))) for name in ("Tea", "Jam", "Tea")] == [
        ["added"],
        ["added"],
        ["exists"],
    ]


@pytest.mark.parametrize("written", [named_file, backup_file])
def test_another_address_with_the_same_id_is_added_once_beside_the_first(local, written):
    account = local.account()
    first, second = (written([{"own": 1, "url": f"{URL}?n={n}", "title": "Prices"}]) for n in (1, 2))
    (old,), (new,) = run(account, first).jobs, run(account, second).jobs
    assert (new.outcome, f"your watch {old.id!r} is of another address" in new.notes[0]) == ("added", True)
    assert {watch.id: watch.url for watch in account.watches()} == {old.id: f"{URL}?n=1", new.id: f"{URL}?n=2"}
    account.save([replace(account.watch(new.id), url=f"{URL}/moved")])
    again = [run(account, text).jobs[0] for text in (first, second)]
    assert [(job.outcome, job.id, job.differences) for job in again] == [
        ("exists", old.id, ()),
        ("exists", new.id, ("url",)),
    ]


def test_an_export_arrives_paused_in_another_account_and_runs_once_its_secrets_are_given(world, site):
    ann, bo = world.account(), world.account("bo")
    document = {"id": "w", "url": site.page("<p>Tea", "/a?api_key=hunter2-long"), "headers": {"X-Api-Key": "hunter3"}}
    ann.save([ann.parse(document)])
    (job,) = run(bo, export_yaml(ann).decode()).jobs
    assert (job.outcome, job.paused, bo.watch("w").paused) == ("added", True, True)
    assert job.missing_secrets == tuple(sorted(ann.watch("w").secret_names))
    for name in job.missing_secrets:
        bo.set_secret(name, "bos-own-key")
    bo.set_paused(["w"], False)
    (again,) = run(bo, export_yaml(ann).decode()).jobs
    assert (again.outcome, again.notes, again.missing_secrets, bo.watch("w").paused) == ("exists", (), (), False)


def test_a_variable_becomes_a_secret_to_be_typed_and_the_environment_is_not_read(local, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2")
    headers = {"X-Key": "${KEY}", "Authorization": "Bearer ${KEY}", "Cookie": "a=hunter3; b=${KEY}", "X-Is": "$${KEY}"}
    report = run(account := local.account(), yaml.dump({"defaults": {"headers": headers}, "watches": [URL]}))
    (watch,), (job,) = account.watches(), report.jobs
    assert (watch.paused, watch.headers["X-Key"], watch.headers["X-Is"]) == (True, {"secret": "KEY"}, "${KEY}")
    assert (len(job.missing_secrets), account.secrets.users()) == (3, {})
    assert f"{watch.headers['Authorization']['secret']} stands for the whole value, `Bearer ${{KEY}}`" in str(job.notes)
    assert "hunter" not in f"{report}{export_yaml(account)}"


def test_the_command_imports_a_watch_that_lacks_a_secret_and_says_what_to_do(cli, tmp_path):
    (path := tmp_path / "watches.yaml").write_text(f"- {{id: w, url: '{URL}', login: {{bearer: {{secret: shop}}}}}}")
    printed = cli("import", path)
    assert "w: added, paused\n  - it is paused until you give a value for the secret shop" in printed
    assert "feedscout secret set NAME" in printed


def test_an_id_that_was_made_from_a_key_in_the_address_is_known_and_no_new_one_is(local):
    account, other, url = local.account(), local.account("bo"), f"{URL}?api_key=hunter2-long"
    account.save([account.parse({"id": (earlier := "example-org-page-dfe3ef14"), "url": url, "module": "items"})])
    (known,), (new,) = run(account, url).jobs, run(other, url).jobs
    assert (known.outcome, known.id, new.id == earlier, "hunter" in f"{known}{new}") == (
        "exists",
        earlier,
        False,
        False,
    )
    assert outcomes(run(other, url)) == ["exists"]


def test_any_format_may_refer_to_a_secret_and_the_report_says_so(local):
    (account := local.account()).set_secret("bank", "hunter2")
    known, missing = run(account, f"url\n{URL}?a=${{secret:bank}}\n{URL}?a=${{secret:gone}}\n", dry_run=True).jobs
    assert (known.notes, missing.paused, missing.missing_secrets) == (("it uses your secret bank",), True, ("gone",))
