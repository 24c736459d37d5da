"""Making rules from a watch's changes, and what they then do to its feed."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from feedscout.errors import InputError, MissingError
from feedscout.model.rules import MAX_RULES
from feedscout.model.watch import WatchRef
from feedscout.pipeline.store import document_key
from feedscout.service.feedback import Feedback
from feedscout.service.transfer import export_yaml, import_watches
from tests.support.ferry_page import FerryPage
from tests.support.reading import parsed

SKIPPER = {"like": "The skipper on duty is *"}
BEN, FARE, OFFICE = {"skipper": "Ben"}, {"fare": "€5"}, {"office": "Quay Street"}


@pytest.fixture
def ferry(site):
    return FerryPage(site)


def feedback(world):
    return Feedback(world.account(), "w")


def titles(world):
    return [entry.title for entry in world.changes()]


def outcomes(proposal):
    return [(each.outcome, each.title) for each in proposal.trial.effects]


def checked(world, *pages):
    for page in pages:
        world.site.page(page)
        world.check_now()


def test_an_ignored_part_makes_no_entry_wherever_it_moves_and_the_rest_still_does(world, ferry):
    ferry.watched(world, BEN)
    feedback(world).add("ignore", world.changes()[0].id)
    assert world.show()["rules"] == [{"ignore": SKIPPER}]
    ferry.show(skipper="Cleo", rearrange=True)
    assert (world.check_now().found_minor, len(titles(world))) == (True, 1)
    assert world.show()["minor"][0]["reason"].startswith("your rule: ignore")
    ferry.show(skipper="Dora", fare="€5")
    world.check_now()
    assert titles(world)[0] == "A single ticket costs €4 → €5"


def test_a_minor_part_is_told_wherever_it_moves_until_its_rule_is_removed(world, ferry):
    ferry.watched(world, OFFICE, {"office": "High Road"})
    added = feedback(world).add("tell", world.show()["minor"][0]["id"])
    assert ([outcome for outcome, _ in outcomes(added)], titles(world)) == (["told", "told"], [])
    ferry.show(office="Pier Head", rearrange=True)
    world.check_now()
    assert "Pier Head" in world.changes()[0].summary
    feedback(world).remove(added.rule.id)
    ferry.show(office="Mill Lane")
    world.check_now()
    assert (len(titles(world)), world.show()["rules"]) == (1, [])


def test_minor_changes_are_newest_first_and_no_list_reads_them(local, ferry, monkeypatch):
    ferry.watched(local)
    assert local.show()["minor"] == []
    ferry.watched(local, OFFICE, {"office": "High Road"})
    newest, oldest = local.show()["minor"]
    assert newest["at"] > oldest["at"]
    assert {key: oldest[key] for key in ("text", "reason", "times", "part")} == {
        "text": "Our office is in Mill Lane → Our office is in Quay Street",
        "reason": "the footer",
        "times": 1,
        "part": "lines like “Our office is in *”",
    }
    monkeypatch.setattr(type(local.backend.bucket), "get", None)
    assert "minor" not in local.account().show_all()[0]


def test_a_proposal_tells_entries_that_would_go_from_those_that_would_be_shorter(local, ferry):
    ferry.watched(local, FARE, {"skipper": "Cleo", "fare": "€6"}, BEN)
    (proposal,) = feedback(local).propose("ignore", local.changes()[0].id)
    assert outcomes(proposal) == [("not_made", titles(local)[0]), ("shortened", titles(local)[1])]
    assert (proposal.trial.unaffected, proposal.trial.warnings, local.show()["rules"]) == (1, (), [])


def test_an_entry_of_several_parts_needs_a_choice_and_two_rules_add_up(local, ferry):
    ferry.watched(local, BEN | FARE)
    entry = local.changes()[0].id
    skipper, fare = feedback(local).propose("ignore", entry)
    with pytest.raises(InputError, match=f"{skipper.change.id} for “The skipper.*{fare.change.id} for “A single"):
        feedback(local).add("ignore", entry)
    assert outcomes(feedback(local).add("ignore", skipper.change.id))[0][0] == "shortened"
    _, fare = feedback(local).propose("ignore", entry)
    assert outcomes(fare)[0][0] == "not_made"
    assert "would have removed the only entry" in fare.trial.warnings[0]


@pytest.mark.parametrize(
    ("rules", "outcome"), [([], "not_made"), ([{"tell": {"like": "Closed"}}], "shortened_or_not_made")]
)
def test_a_change_with_more_lines_than_are_on_record_is_sure_to_go_only_with_its_whole_part(local, rules, outcome):
    local.save(module="diff", rules=rules, sensitivity="high")
    intro = "<main><h1>Ferry</h1><p>The ferry crosses the sound all year, whatever the weather.</p></main>"
    lines = "".join(f"<p>{letter * 6}</p>" for letter in "abcdefghijklmnopqrst")
    checked(local, f"{intro}<footer></footer>", f"{intro}<footer>{lines}</footer>")
    (proposal,) = feedback(local).propose("ignore", local.changes()[0].id)
    assert (proposal.change.is_cut, outcomes(proposal)[0][0]) == (True, outcome)


def test_the_rest_of_a_check_with_very_many_parts_gives_no_rule_and_keeps_its_entry(local):
    names = ["north", "south", "east", "west", "upper", "lower", "inner", "outer", "old", "new"]
    local.save(module="diff")
    checked(local, *("".join(f"<p>The {name} pier has {n} berths</p>" for name in names) for n in (4, 5)))
    proposals = feedback(local).propose("ignore", local.changes()[0].id)
    added = [feedback(local).add("ignore", each.change.id) for each in proposals]
    assert (len(added), outcomes(added[-1])[0][0]) == (8, "shortened")


def test_the_oldest_entry_of_a_full_log_may_have_had_other_parts(local, ferry, monkeypatch):
    for module in ("model.change_log", "service.rule_trial"):
        monkeypatch.setattr(f"feedscout.{module}.KEPT_TOLD", 2)
    ferry.watched(local, FARE, BEN | {"fare": "€6"}, {"skipper": "Cleo"})
    (proposal,) = feedback(local).propose("ignore", local.changes()[0].id)
    assert [outcome for outcome, _ in outcomes(proposal)] == ["not_made", "shortened_or_not_made"]
    with pytest.raises(InputError, match=r"older than the record.*`drop_lines` filter"):
        feedback(local).propose("ignore", local.changes()[-1].id)


def test_teaching_twice_makes_one_rule(local, ferry):
    ferry.watched(local, BEN, {"skipper": "Cleo"})
    added = [feedback(local).add("ignore", entry.id) for entry in local.changes()]
    assert ([each.is_new for each in added], local.show()["rules"]) == ([True, False], [{"ignore": SKIPPER}])


def test_always_tell_takes_back_the_rule_that_held_the_change_back(local, ferry):
    ferry.watched(local, BEN | {"rearrange": True}, rules=[{"ignore": SKIPPER}])
    added = [feedback(local).add("tell", each["id"]) for each in local.show()["minor"]]
    assert (added[0].replaces.written, local.show()["rules"]) == ({"ignore": SKIPPER}, [{"tell": SKIPPER}])
    ferry.show(skipper="Cleo")
    local.check_now()
    assert titles(local) == ["The skipper on duty is Ben → Cleo"]


def test_a_proposal_names_the_other_rules_that_it_wins_over_or_loses_to(local, ferry):
    ferry.watched(local, BEN, rules=[{"ignore": SKIPPER}, {"ignore": {"within": "main"}}])
    (told,) = feedback(local).propose("tell", local.show()["minor"][0]["id"])
    assert list(map(str, told.overrides)) == ["ignore everything in main"]
    ferry.watched(local, FARE, rules=[{"tell": {"within": "main"}}])
    (ignored,) = feedback(local).propose("ignore", local.changes()[0].id)
    assert (outcomes(ignored), "always tell everything in main, which wins" in ignored.trial.warnings[0]) == ([], True)


def test_a_full_watch_takes_no_further_rule_but_can_reverse_one(local, ferry):
    filler = [{"ignore": {"like": f"filler {n}"}} for n in range(MAX_RULES - 1)]
    ferry.watched(local, FARE, BEN, rules=[*filler, {"ignore": SKIPPER}])
    with pytest.raises(InputError, match="may have 50 rules; remove one"):
        feedback(local).add("ignore", local.changes()[0].id)
    feedback(local).add("tell", local.show()["minor"][0]["id"])
    assert local.show()["rules"] == [*filler, {"tell": SKIPPER}]


def test_of_one_checks_entries_only_that_of_the_text_gives_a_rule(local):
    def listing(count, day):
        job = '<article><h2><a href="/jobs/{0}">Deckhand wanted for boat {0}</a></h2><p>A season.</p></article>'
        return f"<main><h1>Jobs</h1><p>Interviews are held on {day}</p>{''.join(map(job.format, range(count)))}</main>"

    local.save()
    checked(local, listing(6, "Monday"), listing(7, "Friday"))
    entries = {entry.title: entry.id for entry in parsed(local.feed()).entries}
    (proposal,) = feedback(local).propose("ignore", entries["Interviews are held on Monday → Friday"])
    assert outcomes(proposal) == [("not_made", "Interviews are held on Monday → Friday")]
    for title, instead in (("Deckhand wanted for boat 6", "`exclude`"), ("Now watching", "category `status`")):
        with pytest.raises(InputError, match=instead):
            feedback(local).add("ignore", entries[title])


def test_a_values_entry_names_the_options_to_use(local):
    local.save(module={"value": "b"})
    checked(local, "<b>€4</b>", "<b>€5</b>")
    with pytest.raises(InputError, match="`min_change`"):
        feedback(local).add("ignore", local.changes()[0].id)


def test_the_wrong_kind_of_change_and_unknown_ids_are_refused(local, ferry):
    ferry.watched(local, BEN | OFFICE)
    with pytest.raises(InputError, match="told already"):
        feedback(local).add("tell", local.changes()[0].id)
    with pytest.raises(InputError, match="made no entry"):
        feedback(local).add("ignore", local.show()["minor"][0]["id"])
    with pytest.raises(MissingError, match="no recent change or entry ''"):
        feedback(local).add("ignore", "")
    with pytest.raises(MissingError, match="no rule 'x'"):
        feedback(local).remove("x")
    with pytest.raises(MissingError, match="no watch"):
        Feedback(local.account("ann"), "w")


def test_an_invalid_watch_is_not_written_over(local, ferry):
    ferry.watched(local, BEN)
    key, item = document_key(WatchRef("default", "w")), {"url": ferry.show(), "triggers": "often"}
    local.backend.table.put_all({key: item})
    with pytest.raises(InputError, match="'w' is invalid"):
        feedback(local).add("ignore", local.changes()[0].id)
    assert local.backend.table.get(key).record == item


def test_rules_that_are_added_at_once_are_both_kept(local, ferry, monkeypatch):
    ferry.watched(local, BEN, FARE)
    monkeypatch.setattr(local, "wait", lambda **_: time.sleep(0.05))
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(lambda entry: feedback(local).add("ignore", entry.id), local.changes()))
    assert len(local.show()["rules"]) == 2


def test_rules_and_sensitivity_survive_an_export_and_an_import(local):
    rules = [{"ignore": {"like": "*: no # ${HOME}", "under": "010"}}, {"tell": {"within": "#foot .tel"}}]
    local.save(rules=rules, sensitivity="high")
    import_watches(local.account("ann"), "watches.yaml", export_yaml(local.account()))
    assert [local.show("w", "ann")[key] for key in ("rules", "sensitivity")] == [rules, "high"]
