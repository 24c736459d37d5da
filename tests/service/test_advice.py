"""The core's messages are neutral, and each front end adds its own advice."""

import pytest

from feedscout.cli.main import ADVICE
from feedscout.document import parse_watch
from feedscout.errors import DocumentError, Remedy, advising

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
