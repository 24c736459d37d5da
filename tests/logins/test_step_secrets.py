"""A secret that a browser step types is kept like any other. A stand-in renderer repeats what it is given."""

from html import escape
from itertools import starmap
from urllib.parse import quote_plus

import pytest

from feedscout.browser.job import Failure, Outcome, Rendered
from feedscout.document import parse_watch
from feedscout.errors import InputError, TakenError
from feedscout.logins.secrets import credentials_of
from feedscout.model.records import to_record
from feedscout.model.watch import WatchRef
from feedscout.pipeline.ports import Key
from feedscout.pipeline.store import document_key
from feedscout.service.preview import preview
from feedscout.service.transfer import import_watches
from tests.support.apps import count_renders

TYPED = "marker/Pa55 & word-7431"


def filling(value, selector="#password"):
    return {"steps": [{"click": "Open"}, {"fill": {"selector": selector, "value": value}}]}


def typed_by(job):
    step = job.options.steps[-1]
    return job.secrets[step.secret] if step.secret else step.value


def echo(job):
    typed = typed_by(job)
    html = f'<title>Parcels</title><p>Parcels for {escape(typed)}<p>Due: 1234<input value="{escape(typed)}">'
    return Outcome(page=Rendered(url=f"{job.url}?q={quote_plus(typed)}", html=html, text="Parcels"))


@pytest.fixture(autouse=True)
def _page(site):
    site.page("<p>Parcels<script></script>")


def test_a_written_password_goes_to_the_vault_and_from_there_to_the_browser(world):
    renders = count_renders(world, echo)
    world.save(render=filling(TYPED))
    world.check_now()
    assert typed_by(renders[0]) == TYPED
    assert "7431" not in repr([world.show(), [world.backend.table.get(key) for key in starmap(Key, world.rows())]])
    assert list(world.account().secrets.users().values()) == [["w"]]

    world.account().remove(["w"])
    assert [key for folder in ("users/", "logins/") for key in world.backend.vault.keys(folder)] == []


@pytest.mark.parametrize(
    ("field", "is_secret"),
    [
        *((each, True) for each in ("input[type=password]", "#userPin", "[name=pwd]", "Passwort", "#api_key")),
        *((each, False) for each in ("#postcode", "#keywords", "#shipping", "Passengers", "#author")),
    ],
)
def test_which_fields_are_secret(field, is_secret):
    watch = parse_watch({"url": "https://example.org", "render": filling("text", field)}, "me")
    assert (credentials_of(watch, lambda _: None) is not None) == is_secret
    assert ("'text'" not in repr(to_record(watch.source)["render"]["steps"][1]["value"])) == is_secret


def test_the_key_of_a_source_has_neither_the_value_nor_the_name():
    values = ("one", "two", {"secret": "pin"})
    assert (
        len({parse_watch({"url": "https://example.org", "render": filling(v)}, "me").source.key for v in values}) == 1
    )


def test_a_new_value_is_typed_from_then_on_and_is_no_change(local):
    renders, account = count_renders(local, echo), local.account()
    account.set_secret("pin", TYPED)
    local.save(render=filling({"secret": "pin"}, "#any"))
    local.check_now()
    assert local.account().set_secret("pin", "another-value") == ["w"]
    assert local.check_now().news == []
    assert [typed_by(job) for job in renders] == [TYPED, "another-value"]
    with pytest.raises(TakenError, match="in use by w"):
        account.secrets.remove("pin")


def test_a_missing_secret_and_one_written_in_the_table_are_refused(local, site):
    with pytest.raises(InputError, match="render: steps: step 2: there is no such secret"):
        local.save(render=filling({"secret": "pin"}))
    ref = WatchRef("default", "w")
    local.backend.table.put_all({document_key(ref): {"url": site.url, "render": filling(TYPED)}})
    local.settle(lambda: local.backend.store.receipt(ref).get())
    assert "step 2: the table is no place for a secret" in local.backend.store.receipt(ref).get().error


@pytest.mark.parametrize(("typed", "shown"), [(TYPED, "********"), ("1234", "1234")])
def test_a_preview_types_the_written_value_and_masks_it(local, site, typed, shown):
    count_renders(local, echo)
    watch, backend = local.account().parse({"url": f"{site.url}/page", "render": filling(typed)}), local.backend
    credentials = local.account().secrets.credentials_of(watch)
    page = preview(watch, credentials, backend.settings, backend.now, make_fetcher=backend.make_fetcher)[1].past.page
    assert page.url == f"{site.url}/page?q=********"
    assert page.body.decode().endswith(f'for {shown}<p>Due: 1234<input value="********">')


def test_a_message_shows_not_even_the_beginning_of_a_secret(local):
    count_renders(local, lambda job: Outcome(failure=Failure(message=f"it says 'For {typed_by(job)[:11]}…'")))
    local.save(render=filling(TYPED))
    local.check_now()
    assert local.show()["last_error"] == "it says 'For ********…'"


def test_a_variable_becomes_a_secret_and_an_export_reads_back(cli, site, tmp_path, monkeypatch):
    monkeypatch.setenv("WHO", TYPED)
    steps = "[{fill: {selector: '#who', value: '${WHO}'}}, {fill: {text: '${KEPT}', value: '$${PLAIN}'}}]"
    listed = tmp_path / "watches.yaml"
    listed.write_text(f"- {{id: w, url: '{site.url}/page', render: {{steps: {steps}}}}}")
    cli("apply", listed)
    exported = cli("export")
    assert ("7431" in exported, "secret: auto-" in exported, "text: ${KEPT}" in exported) == (False, True, True)
    listed.write_text(exported)
    assert "unchanged" in cli("apply", listed)


def test_an_import_names_the_secrets_that_steps_use(local):
    local.account().set_secret("bank", "7431")
    listed = b"- {url: example.org, render: {steps: [{fill: {selector: a, value: {secret: bank}}}]}}"
    assert "it uses your secret bank" in import_watches(local.account(), "a.yaml", listed, dry_run=True).jobs[0].notes
