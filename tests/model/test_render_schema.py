"""The JSON Schema of `render` agrees with its validation."""

import pytest
from jsonschema import Draft202012Validator

from feedscout.errors import InputError
from feedscout.model.render_key import checked_render
from feedscout.schema import watch_schema
from tests.admin.test_rendered_pages import RENDERS

SCHEMA = Draft202012Validator(watch_schema()["properties"]["render"])
WRONG_STEPS = [
    {"clik": "More"},
    {"click": ""},
    {"click": {"times": 2}},
    {"click": {"text": "a", "selector": "b"}},
    {"click": {"text": "a", "times": 51}},
    {"click": "a", "press": "Enter"},
    {"fill": "#q"},
    {"fill": {"selector": "#q"}},
    {"select": {"value": "L"}},
    {"press": {"selector": "#q"}},
    {"wait": 31},
    {"wait": {"seconds": 1, "text": "a"}},
]


@pytest.mark.parametrize("render", [*RENDERS, True, False, {"steps": ["scroll"]}])
def test_a_valid_value_fits_as_written_and_as_stored(render):
    SCHEMA.validate(render)
    SCHEMA.validate(checked_render(render))


@pytest.mark.parametrize(
    "render",
    ["sometimes", {"wait": "a"}, {"viewport": "big"}, {"screenshot": 7}, *({"steps": [step]} for step in WRONG_STEPS)],
)
def test_a_wrong_value_is_refused_by_both(render):
    assert not SCHEMA.is_valid(render)
    with pytest.raises(InputError):
        checked_render(render)
