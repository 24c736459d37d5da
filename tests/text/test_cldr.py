import runpy
from importlib.resources import files
from pathlib import Path


def test_the_packaged_data_is_what_the_pinned_libraries_give():
    """If not, run `make cldr`."""
    extracted = runpy.run_path(str(Path(__file__).parents[2] / "tools/extract_cldr.py"))["as_json"]()
    assert files("feedscout.text").joinpath("cldr.json").read_text("utf-8").splitlines() == extracted.splitlines()
