"""`feedscout rule`, and the minor changes in `check` and `show`."""

import json
import re

import jsonschema
import pytest
import yaml

from tests.support.ferry_page import FerryPage
from tests.support.reading import changes_in


@pytest.fixture
def ferry(cli, site):
    page = FerryPage(site)
    cli("add", page.show(), "--id", "w")
    return page


def entries(cli):
    return changes_in(cli("feed", "w").encode())


def id_beside(words, printed):
    return re.search(rf"^  (\w{{8}})  .*{words}", printed, re.MULTILINE)[1]


def test_ignore_a_part_that_show_lists_and_remove_the_rule(cli, ferry):
    ferry.show(skipper="Ben")
    cli("check")
    change = id_beside("Anna → Ben", cli("show", "w"))
    tried = cli("rule", "ignore", "w", change, "--dry-run")
    assert "Rule: ignore lines like “The skipper on duty is *”\n1 entry would not have been made:\n" in tried
    assert ("Warning: " in tried, cli("rule", "list", "w")) == (True, "There are no rules.\n")
    assert "Saved." in cli("rule", "ignore", "w", change)
    assert "has this rule already" in cli("rule", "ignore", "w", entries(cli)[0].id)

    ferry.show(skipper="Cleo", rearrange=True)
    assert (cli("check"), len(entries(cli))) == ("w: only minor changes\n", 1)
    assert cli("check") == "w: no change\n"
    cli("rule", "remove", "w", id_beside("ignore lines like", cli("show", "w")))
    ferry.show(skipper="Dora")
    cli("check")
    assert entries(cli)[0].title == "The skipper on duty is Cleo → Dora"


def test_a_script_has_a_minor_change_told(cli, ferry):
    ferry.show(office="Quay Street")
    cli("check")
    (minor,) = json.loads(cli("show", "w", "--json"))["minor"]
    assert minor["text"] in cli("show", "w")
    (tried,) = json.loads(cli("rule", "tell", "w", minor["id"], "--json", "--dry-run"))
    assert json.loads(cli("rule", "tell", "w", minor["id"], "--json")) == tried
    assert json.loads(cli("rule", "list", "w", "--json")) == [tried["rule"]]
    ferry.show(office="High Road", rearrange=True)
    cli("check")
    assert "High Road" in entries(cli)[0].summary


def test_an_unknown_id_exits_2_and_says_where_to_look(cli, ferry):
    assert "`feedscout show w` lists them" in cli("rule", "tell", "w", "abc", status=2)
    assert "`feedscout rule list w`" in cli("rule", "remove", "w", "abc", status=2)


def test_a_pages_words_reach_the_terminal_without_control_characters(cli, ferry):
    ferry.show(office="Quay\x1b[2J\u202e Street")
    cli("check")
    shown = cli("show", "w")
    printed = shown + cli("rule", "tell", "w", id_beside("the footer", shown))
    assert ("Quay" in printed, {"\x1b", "\u202e"} & set(printed)) == (True, set())


def test_sensitivity_has_a_flag_and_rules_has_none(cli, site):
    ferry = FerryPage(site)
    cli("add", ferry.show(), "--id", "w", "--sensitivity", "high")
    ferry.show(office="Quay Street")
    assert cli("check").startswith("w: 1 change\n")
    with pytest.raises(SystemExit, match="2"):
        cli("add", site.url, "--rules", "x")


def test_an_export_keeps_a_rule_and_apply_names_one_that_it_removes(cli, ferry, tmp_path):
    before, after = tmp_path / "before.yaml", tmp_path / "after.yaml"
    before.write_text(cli("export"))
    ferry.show(skipper="Ben")
    cli("check")
    cli("rule", "ignore", "w", entries(cli)[0].id)
    after.write_text(cli("export"))
    jsonschema.validate(yaml.safe_load(after.read_text()), json.loads(cli("schema", "--list")))
    assert cli("apply", after).startswith("w: unchanged\n1 unchanged")
    assert 'the list lacks: {"ignore": {"like": "The skipper on duty is *"}}' in cli("apply", before)


@pytest.mark.parametrize("rule", [{"hide": {"like": "a"}}, {"ignore": {"css": "a"}}, {"ignore": {}}, {"tell": "a"}])
def test_the_schema_refuses_a_wrong_rule(cli, rule):
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"url": "example.org", "rules": [rule]}, json.loads(cli("schema")))
