"""The watch key `render`, as people type it."""

import pytest

from feedscout.document import parse_watch, stored_document
from feedscout.errors import InputError
from feedscout.model.render import BrowserStep, Target


def watch(render, url="https://example.org/app#/jobs", **keys):
    return parse_watch({"url": url, "render": render} | keys, "default")


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        (" Always ", "always"),
        (True, "always"),
        ("no", "never"),
        ({}, "always"),
        ({"screenshot": "false", "steps": None}, "always"),
        ({"Wait-For": " .price ", "SCREENSHOT": "yes"}, {"wait_for": ".price", "screenshot": True}),
        ({"wait_for": {"Text": "In stock"}}, {"wait_for": {"text": "In stock"}}),
        ({"viewport": " 390 × 844 px"}, {"viewport": "390x844"}),
        ({"viewport": {"Width": "390", "height": 844}}, {"viewport": "390x844"}),
        ({"viewport": [390, 844]}, {"viewport": "390x844"}),
        ({"steps": {"Click": "More"}}, {"steps": [{"click": "More"}]}),
        ({"steps": ["scroll", None, {"scroll": "3"}]}, {"steps": [{"scroll": "bottom"}, {"scroll": 3}]}),
        ({"steps": [{"wait": "1,5 s"}, {"wait": "250ms"}]}, {"steps": [{"wait": 1.5}, {"wait": 0.25}]}),
        ({"steps": [{"click": 2}]}, {"steps": [{"click": "2"}]}),
        (
            {"steps": [{"fill": {"Selector": "#zip", "value": 1011, "optional": "true"}}]},
            {"steps": [{"fill": {"selector": "#zip", "value": "1011", "optional": True}}]},
        ),
    ],
)
def test_each_spelling_is_stored_as_one_and_reads_back_the_same(typed, clean):
    assert watch(typed).render == clean == watch(clean).render
    assert watch(typed).source.key == watch(clean).source.key


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("sometimes", "write auto, always, never, or options"),
        (["click"], "write auto, always, never, or options"),
        ({"waitfor": "x"}, "unknown option 'waitfor'; did you mean 'wait_for'?"),
        ({"wait_for": None}, "wait_for: it has no value"),
        ({"wait_for": {"text": "a", "selector": "b"}}, "wait_for: give only one of selector and text"),
        ({"viewport": "99999x1"}, "viewport: write the width and height as in 1280x800"),
        ({"screenshot": "maybe"}, "screenshot: write true or false"),
        ({"steps": [{"click": "a"}, {"goto": "file:///x"}]}, "steps: step 2: unknown action 'goto'"),
        ({"steps": [{"click": "a", "wait": 1}]}, "steps: step 1: write one `action: options` pair"),
        ({"steps": [{"click": None}]}, "steps: step 1: click: write a selector or a text"),
        ({"steps": [{"fill": "#q"}]}, "steps: step 1: fill: give its `selector` and its `value`"),
        ({"steps": [{"fill": {"value": "open", "sesame": None}}]}, "fill: an option has no value; put a text that"),
        ({"steps": [{"press": {"selector": "#q"}}]}, "steps: step 1: press: give its `key`"),
        ({"steps": [{"click": {"text": "a", "times": 51}}]}, "times: write a whole number from 1 to 50"),
        ({"steps": [{"wait": 2000}]}, "wait: write a number of seconds up to 30"),
        ({"steps": [{"wait": -1}]}, "wait: write a number of seconds up to 30"),
        ({"steps": [{"wait": 20}, {"wait": 11}]}, "they may wait at most 30 s in all"),
        ({"steps": ["scroll"] * 31}, "steps: there may be at most 30"),
    ],
)
def test_a_wrong_one_names_the_place_and_the_cause(typed, message):
    with pytest.raises(InputError, match=r"^render: ") as caught:
        watch(typed)
    assert message in str(caught.value)


def test_auto_and_never_share_the_plain_source_and_auto_is_not_stored():
    plain = parse_watch({"url": "https://example.org/app"}, "default")
    assert watch("auto").source.key == watch("never").source.key == plain.source.key
    assert "render" not in stored_document(watch("auto"))
    assert watch("never").recipe != watch("auto").recipe


def test_a_rendered_source_is_told_apart_by_its_fragment_and_its_options():
    sources = [watch("auto"), watch("always"), watch("always", "https://example.org/app"), watch({"wait_for": "li"})]
    assert len({each.source.key for each in sources}) == 4


def test_steps_are_read_from_their_short_and_long_forms():
    steps = [{"click": "More"}, {"press": "Enter"}, {"scroll": 3}, {"wait": 2}, {"wait": {"text": "Done"}}]
    assert watch({"steps": steps}).source.render.steps == (
        BrowserStep(action="click", target=Target(selector="More", text="More")),
        BrowserStep(action="press", value="Enter"),
        BrowserStep(action="scroll", times=3),
        BrowserStep(action="wait", seconds=2),
        BrowserStep(action="wait", target=Target(text="Done")),
    )
