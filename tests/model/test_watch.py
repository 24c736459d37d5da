"""A watch key is declared once, and that reaches every place that knows the watch document."""

import json
import os
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
import yaml

import feedscout
from feedscout.cli.arguments import parser
from feedscout.cli.watch_flags import watch_document
from feedscout.document import parse_watch, stored_document
from feedscout.errors import InputError
from feedscout.model.watch import WATCH_KEYS
from feedscout.schema import watch_schema
from feedscout.service.transfer import export_yaml
from tests.support.loopback import Site
from tests.support.visitors import Person, Program
from tests.support.worlds import LocalWorld

URL = "https://example.org/"
EDITS = {
    "id": "other",
    "url": "example.net",
    "title": "Fares",
    "tags": ["port"],
    "triggers": ["every 2h"],
    "timezone": "Europe/Budapest",
    "always_refresh": True,
    "check_embedded_resources": True,
    "paused": True,
    "method": "PUT",
    "headers": {"Accept": "text/html"},
    "body": "q=1",
    "login": {"bearer": "dummy"},
    "filters": ["sort"],
    "module": "diff",
}
DECLARATIONS = """\
    colour: Annotated[Literal["red", "blue"], WatchKey("The colour of entries.", "recipe")] = "red"
    by_night: Annotated[bool, WatchKey("Ask for the night edition.", "source")] = False
    readers: Annotated[tuple[str, ...], WatchKey("Who reads it.", "neither")] = ()
    paper: Annotated[Literal["auto"] | dict[str, str], WatchKey("A word, or options.", "neither")] = "auto"
"""
GIVEN = {"colour": "blue", "by_night": True, "readers": ["ann", "bo"]}


def effect(before, after):
    if before.source.key != after.source.key:
        return "source"
    return "neither" if before.recipe == after.recipe else "recipe"


@pytest.mark.parametrize("name", EDITS)
def test_a_key_affects_what_its_declaration_says(local, name):
    account = local.account()

    def synced(document):
        account.save([watch := account.parse({"id": "w", "url": URL, "method": "POST"} | document)])
        return local.backend.store.state(watch.ref).get().watch

    assert effect(synced({}), synced({name: EDITS[name]})) == WATCH_KEYS[name].affects


def stored_form(document):
    watch = parse_watch(document, "default")
    return [stored_document(watch), watch.source.key, watch.recipe]


def observe(home):
    """Runs in a copy of the package that has DECLARATIONS."""
    words = ["add", URL, "--id", "w", "--colour", " Blue", "--by-night", "--readers", "ann,bo"]
    others = {"paused": True, "paper": {"size": "A4"}}
    plain = parse_watch({"url": URL}, "default")
    with pytest.raises(InputError) as refusal:
        parse_watch({"url": URL, "colour": "green"}, "default")
    seen = {
        "refusal": str(refusal.value),
        "schema": watch_schema()["properties"],
        "effects": [effect(plain, parse_watch({"url": URL, name: GIVEN[name]}, "default")) for name in GIVEN],
        "without them": stored_form({"url": URL}),
    }
    with Site() as site, closing(LocalWorld(home, site)) as world:
        account, person, program = world.account(), Person(world), Program(world)
        account.save([watch := account.parse(watch_document(parser(words).parse_args(words)) | others)])
        editor = person.open("/watches/w/edit")
        seen |= {
            "is stored whole": account.watch("w") == world.backend.store.state(watch.ref).get().watch == watch,
            "show": account.show("w"),
            "export": yaml.safe_load(export_yaml(account))[0],
            "api": program("GET", "/api/watches/w"),
            "form": dict(editor.fields("#editor")),
        }
        person.press(editor, "save", colour="red")
        return seen | {"after an edit": stored_document(account.watch("w"))}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    folder = tmp_path_factory.mktemp("declared")
    source = shutil.copytree(Path(feedscout.__file__).parent, folder / "feedscout") / "model/watch.py"
    above, field, below = source.read_text("utf-8").partition("    trusted: bool")
    source.write_text(above + DECLARATIONS + field + below, "utf-8")
    paths = os.pathsep.join([str(folder), str(Path(__file__).parents[2])])
    command = [sys.executable, __file__, str(folder / "home")]
    return json.loads(subprocess.check_output(command, env=os.environ | {"PYTHONPATH": paths}))


@pytest.mark.parametrize("place", ["show", "export", "api"])
def test_a_new_key_has_a_flag_and_is_given_back(seen, place):
    assert {name: seen[place][name] for name in GIVEN} == GIVEN


def test_a_new_key_is_validated_and_stored(seen):
    assert (seen["refusal"], seen["is stored whole"]) == ("colour: input should be 'red' or 'blue'", True)


def test_a_new_key_is_in_the_schema(seen):
    expected = {"type": "string", "enum": ["red", "blue"], "default": "red", "description": "The colour of entries."}
    assert seen["schema"]["colour"] == expected


def test_a_new_key_has_a_field_in_the_editor(seen):
    assert [seen["form"][name] for name in GIVEN] == ["blue", "on", "ann\r\nbo"]
    assert [seen["after an edit"].get(name) for name in GIVEN] == [None, True, ["ann", "bo"]]


def test_the_editor_keeps_a_new_keys_options_that_it_has_no_field_for(seen):
    assert seen["after an edit"]["paper"] == {"size": "A4"}


def test_a_new_key_affects_what_its_declaration_says(seen):
    assert seen["effects"] == ["recipe", "source", "neither"]


def test_a_new_key_changes_no_document_or_hash_of_a_watch_without_it(seen):
    assert seen["without them"] == stored_form({"url": URL})


if __name__ == "__main__":
    print(json.dumps(observe(Path(sys.argv[1]))))
