"""Filters and modules from another package. The one in the manual is installed as an installer would leave it."""

import json
import sys
import tomllib

import pytest

from feedscout import plugin, replay
from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.filters import FILTERS
from feedscout.modules import MODULES
from feedscout.modules.recipe import Recipe
from feedscout.modules.review import review
from tests.filters.test_filters import URL, lines, page
from tests.test_manual import BLOCKS, RESULTS, needs_plugin, result_of, table_after

MANUAL = {block.kind: block.text for block in BLOCKS if block.place.startswith("extending.md")}
HEADER = "from feedscout.plugin import *\n"


@pytest.fixture
def install(tmp_path, monkeypatch):
    installed = []

    def restart():
        for registry in (FILTERS, MODULES):
            monkeypatch.setattr(registry, "_loaded", {})
        for name in installed:
            sys.modules.pop(name, None)

    def install(name, source, **groups):
        folder = tmp_path / name
        (info := folder / f"{name}-1.0.dist-info").mkdir(parents=True, exist_ok=True)
        (folder / f"{name}.py").write_text(source)
        (info / "METADATA").write_text(f"Metadata-Version: 2.1\nName: {name}\nVersion: 1.0\n")
        sections = (f"[feedscout.{group}]\n{points}\n" for group, points in groups.items())
        (info / "entry_points.txt").write_text("".join(sections))
        monkeypatch.syspath_prepend(folder)
        installed.append(name)
        restart()

    yield install
    restart()


@pytest.fixture
def harbour(install):
    groups = {
        group.removeprefix("feedscout."): "\n".join(f"{name} = {target}" for name, target in points.items())
        for group, points in tomllib.loads(MANUAL["toml"])["project"]["entry-points"].items()
    }
    install("feedscout_harbour", MANUAL["python"], **groups)


def a_filter(body):
    return f"{HEADER}class It(TextFilter):\n def lines(self, page): {body}"


def a_module(body):
    return f"{HEADER}class It(Module):\n def entries(self, old, new, memory): {body}"


@pytest.mark.parametrize("block", [block for block in BLOCKS if block.kind in RESULTS and needs_plugin(block)])
def test_the_example_gives_the_result_shown(block, harbour, tmp_path):
    assert result_of(block, tmp_path) == block.text.splitlines()


def test_the_manual_has_a_row_for_each_public_name():
    assert {row[0][0] for row in table_after("## The names", "extending.md")} == set(plugin.__all__)


def test_memory_lasts_through_the_pipeline(harbour, world, site):
    world.save(module="record")
    for count in (2, 3, 1, 3, 4):
        site.page("<li>ship" * count)
        world.check_now()
    assert [entry.title for entry in world.changes()] == ["A record: 4 lines", "A record: 3 lines"]


@pytest.mark.parametrize(
    ("step", "reason"),
    [({"head": "many"}, "valid integer"), ({"head": {"cuont": 1}}, "did you mean 'count'"), ("haed", "mean 'head'")],
)
def test_a_plugin_is_validated_like_a_built_in(harbour, step, reason):
    with pytest.raises(ValueError, match=reason):
        replay({"url": URL, "filters": [step]}, [])


def test_a_line_that_comes_back_keeps_its_links(harbour):
    (line,) = Recipe.of([{"head": 1}], "diff").view(page("<p><a href=a.pdf>Plan</a><p>More")).lines
    assert line.links == ((0, 4, "a.pdf"),)


def test_a_filter_sees_the_source_behind_the_lines(install):
    install("raw", a_filter("return page.source"), filters="raw = raw:It")
    assert lines("<p>Text<img src=a.png>", {"css": "img"}, "raw") == ['<img src="a.png">']


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("import not_installed", "ModuleNotFoundError"),
        ("def (", "SyntaxError"),
        ("raise SystemExit(3)", "SystemExit"),
        ("It = 4", "not a complete subclass"),
        (HEADER + "class It(TextFilter): pass", "not a complete subclass"),
        (a_module("pass"), "not a complete subclass"),
        (a_filter("pass") + "\n def model_post_init(self, _): {}['key']", "KeyError"),
    ],
)
def test_a_plugin_that_cannot_be_loaded_refuses_only_its_own_watches(harbour, install, source, reason):
    install("broken", source, filters="broken = broken:It")
    with pytest.raises(ValueError, match=f"the plugin broken failed: .*{reason}"):
        replay({"url": URL, "filters": ["broken"]}, [])
    assert lines("<p>a<p>b", {"css": "p"}, {"head": 1}) == ["a"]


def test_a_package_with_damaged_metadata_hides_no_other(harbour, install):
    install("damaged", "", filters="no equals sign")
    assert lines("<p>a<p>b", {"head": 1}) == ["a"]


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (a_filter("1 / 0"), "the plugin it failed: ZeroDivisionError"),
        (a_filter("return [4]"), "the plugin it failed"),
        (a_filter("return iter(str, None)"), "over 100,000 lines"),
        (a_filter("raise CheckError('no ships')"), "^no ships$"),
        (a_module("return ['text']"), "the plugin it failed"),
        (a_module("memory['a'] = {1}; return []"), "not JSON serializable"),
        (a_module("memory['a'] = 'a' * 100_000; return []"), "bytes of memory"),
        (a_module("return iter(lambda: Entry('a'), None)"), "over 1,000 entries"),
    ],
    ids=lambda text: text[-25:],
)
def test_a_plugin_that_misbehaves_fails_the_check_with_the_cause(install, source, reason):
    install("faulty", source, filters="it = faulty:It", modules="it = faulty:It")
    watch = parse_watch({"url": URL} | ({"filters": "it"} if "TextFilter" in source else {"module": "it"}), "ann")
    with pytest.raises(CheckError, match=reason):
        review(watch, page("<p>Text"), None)


def test_a_plugin_that_breaks_later_fails_its_watch_and_no_other(install, cli, site, tmp_path):
    install("fickle", a_filter("return page.lines"), filters="fickle = fickle:It")
    url = site.page("<p>Fare 2")
    watches = [{"id": "a", "url": url, "filters": ["fickle"]}, {"id": "b", "url": url}]
    (file := tmp_path / "watches.json").write_text(json.dumps(watches))
    cli("apply", file)
    cli("check")
    install("fickle", "import gone", filters="fickle = fickle:It")
    site.page("<p>Fare 3")
    printed = cli("check", status=1)
    assert "the plugin fickle failed" in printed
    assert "Fare 2 → 3" in printed
    assert "[failing]" in cli("list")
    cli("remove", "a")


def test_an_entry_of_a_plugin_is_made_safe(install):
    entry = "Entry('A\\x00\\nB', '<script>x</script><a href=/b onclick=y>b</a>', 'javascript:z')"
    install("rough", a_module(f"yield {entry}"), modules="rough = rough:It")
    ((news,),) = replay({"url": URL, "module": "rough"}, [page("<p>Text")])
    assert (news.title, news.link) == ("A B", URL)
    assert news.html == '<a href="https://example.org/b" rel="noopener noreferrer">b</a>'


def test_a_built_in_name_wins_and_a_shared_name_is_refused(install):
    install("one", a_filter("return ['one']"), filters="css = one:It\nsame = one:It")
    install("two", a_filter("return ['two']"), filters="same = two:It")
    assert lines("<p>Text", {"css": "p"}) == ["Text"]
    with pytest.raises(ValueError, match="both one:It and two:It"):
        lines("<p>Text", "same")
