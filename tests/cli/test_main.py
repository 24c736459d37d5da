"""The core's messages are neutral, and each front end adds its own advice."""

import ast
import re
from pathlib import Path

import pytest

import feedscout
from feedscout.cli.main import ADVICE
from feedscout.document import parse_watch
from feedscout.errors import DocumentError, Remedy, advising
from feedscout.model.watch import WatchRef
from feedscout.pipeline.store import document_key

EMPTY_SELECTOR = {"url": "https://example.org/", "filters": [{"css": None}]}


def test_a_message_has_no_advice_unless_a_front_end_gives_it():
    with advising({Remedy.QUOTE_YAML: "do this"}), pytest.raises(DocumentError) as advised:
        parse_watch(EMPTY_SELECTOR, "ann")
    with pytest.raises(DocumentError) as neutral:
        parse_watch(EMPTY_SELECTOR, "ann")
    assert str(neutral.value).endswith("css: it has no value")
    assert advised.value.problems == (("filters", f"{neutral.value}; do this"),)


def test_the_command_line_has_advice_for_every_remedy():
    assert set(ADVICE) == set(Remedy)


def test_no_message_of_the_core_names_a_command_or_a_flag():
    def texts(path):
        tree = ast.parse(path.read_text())
        docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
        return [str(node.value) for node in ast.walk(tree) if isinstance(node, ast.Constant) and node not in docstrings]

    package = Path(feedscout.__file__).parent
    core = [path for path in package.rglob("*.py") if path.relative_to(package).parts[0] not in ("cli", "admin")]
    named = [text for path in core for text in texts(path) if re.search(r"`feedscout |[\s`]--[a-z]", text)]
    assert [text for text in named if not text.startswith("sam deploy ")] == []  # the same for every front end


@pytest.mark.parametrize(
    ("bearer", "remedy"), [("plain", Remedy.REFER_TO_SECRET), ({"secret": "missing"}, Remedy.SAVE_SECRET)]
)
def test_a_stored_refusal_gets_the_advice_of_whoever_shows_it(world, bearer, remedy):
    item = {"url": "https://example.org/", "login": {"bearer": bearer}}
    world.backend.table.put_all({document_key(WatchRef("default", "w")): item})
    world.settle(lambda: True)
    neutral = world.show()["invalid"]
    with advising(ADVICE):
        assert world.show()["invalid"] == f"{neutral}; {ADVICE[remedy]}"
