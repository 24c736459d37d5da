"""The examples in docs/watches.md are true."""

import doctest
import re
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

import pytest
import yaml

from feedscout import URLData, replay
from feedscout.cli.watchlist import read_watches
from feedscout.document import WatchDocument, parse_watch
from feedscout.filters import FILTERS
from feedscout.filters.reading import as_lines
from feedscout.model.errors import InputError
from feedscout.modules.recipe import Recipe

MANUAL = (Path(__file__).parents[1] / "docs" / "watches.md").read_text(encoding="utf-8")
BLOCKS = re.findall(r"^```(\w+)\n(.*?)^```$", MANUAL, re.MULTILINE | re.DOTALL)
LISTS = [text for kind, text in BLOCKS if kind == "yaml" and not text.startswith("filters:")]
FILTER_EXAMPLES = [(text, BLOCKS[n + 1][1]) for n, (_, text) in enumerate(BLOCKS) if text.startswith("filters:")]
(HTML,) = (text for kind, text in BLOCKS if kind == "html")
(SESSION,) = (text for kind, text in BLOCKS if kind == "pycon")

URL = "https://example.org/prices"
NOW = datetime(2027, 1, 1, tzinfo=UTC)


def page(html):
    return URLData(url=URL, body=html.encode(), headers={"Content-Type": "text/html; charset=utf-8"}, fetched_at=NOW)


def table_after(words):
    """The rows of the next table. Each cell is the list of what it has in backticks."""
    rows = re.search(r"(^\|.*\n)+", MANUAL[MANUAL.index(words) :], re.MULTILINE)[0].splitlines()[2:]
    return [[re.findall("`(.*?)`", cell) for cell in row.split("|")[1:-1]] for row in rows]


def schedules(trigger):
    return [each.expression for each in parse_watch({"url": URL, "triggers": trigger}, "ann").timetable.schedules(NOW)]


def test_every_key_and_filter_has_a_row():
    assert {row[0][0] for row in table_after("## Keys")} == set(WatchDocument.model_fields)
    assert {row[0][0] for row in table_after("## Filters")} == set(FILTERS)


@pytest.mark.parametrize("text", LISTS, ids=range(len(LISTS)))
def test_each_watch_list_can_be_applied(text, tmp_path):
    path = tmp_path / "watches.yaml"
    path.write_text(text, encoding="utf-8")
    assert len(read_watches(path, partial(parse_watch, owner="ann"))) == text.count("example.org")


@pytest.mark.parametrize(("text", "shown"), FILTER_EXAMPLES, ids=range(len(FILTER_EXAMPLES)))
def test_each_filter_example_gives_the_lines_shown(text, shown):
    watch = parse_watch({"url": URL, **yaml.safe_load(text)}, "ann")
    content = as_lines(Recipe.of(watch.filters, watch.module).view(page(HTML)))
    assert [line.text for line in content.lines] == shown.splitlines()


@pytest.mark.parametrize("trigger", [trigger for row in table_after("## Triggers") for trigger in row[1]])
def test_each_example_trigger_is_one_schedule(trigger):
    assert len(schedules(trigger)) == 1


@pytest.mark.parametrize(("trigger", "shown"), [(row[0][0], row[1]) for row in table_after("**Splits.**")])
def test_triggers_split_as_shown(trigger, shown):
    assert schedules(trigger) == shown


@pytest.mark.parametrize("trigger", [row[0][0] for row in table_after("**Refused on save**")])
def test_the_triggers_shown_as_refused_are_refused(trigger):
    with pytest.raises(InputError, match="triggers, item 1"):
        schedules(trigger)


def test_the_entry_shown_is_the_one_that_diff_writes():
    _, (news,) = replay({"url": URL}, [page(HTML), page(HTML.replace("€4", "€5"))])
    body = re.sub(r' style="[^"]*"|</?p\b[^>]*>', "", news.html).replace("\n", "<br>")
    assert f"> **{news.title}**\n>\n> {body}\n" in MANUAL


def test_the_replay_session_prints_what_is_shown():
    session = doctest.DocTestParser().get_doctest(SESSION, {}, "replay", "watches.md", 0)
    results = doctest.DocTestRunner(verbose=False).run(session)
    assert (results.failed, results.attempted) == (0, SESSION.count(">>>"))
