"""A file whose link is drawn by scripts. The renderer is a stand-in; tests/browser/test_files.py has the real one."""

import pytest

from feedscout.document import parse_watch
from feedscout.errors import CheckError
from feedscout.fetch.parent_search import MAX_RENDERS
from feedscout.model.watch import WatchRef
from feedscout.service.preview import find_file
from tests.support.drawn_sites import SHELL, DrawnSite
from tests.support.publisher import Publisher

TEXT = "<h1>Downloads</h1><p>The harbour publishes its rates and its terms here, for all who moor with us.</p>"
SCRIPT = '<script src="/widget.js"></script>'


@pytest.fixture
def shop(site):
    return Publisher(site)


def links(*names):
    return "<ul>" + "".join(f'<li><a href="/files/{name}">{name}</a>' for name in names) + "</ul>"


def offer(app, shop, *names, plain=SHELL):
    shop.offer(*names)
    app.draw("/downloads", TEXT + links(*names), plain)


def follow(world, file="rates-1.pdf", name="w", render="auto", **options):
    world.save(name, f"/files/{file}", module={"file": options}, render=render)
    return world.check_now(name)


def editions(world):
    return [entry.link.rpartition("/")[2] for entry in reversed(world.changes())]


def located(world, render="auto", **options):
    document = {"url": f"{world.site.url}/files/rates-1.pdf", "module": {"file": options}, "render": render}
    backend = world.backend
    watch = parse_watch(document, "default")
    return find_file(watch, None, backend.settings, backend.now, make_fetcher=backend.make_fetcher)


@pytest.mark.parametrize("plain", [SHELL, TEXT + SCRIPT], ids=["shell", "widget"])
def test_a_parent_whose_scripts_draw_the_link_is_rendered_from_then_on(world, shop, plain):
    offer(app := DrawnSite(world), shop, "rates-2.pdf", plain=plain)
    assert located(world, parent="/downloads").choice.url == shop.url("rates-2.pdf")
    assert follow(world, parent="/downloads").error is None
    assert world.show()["rendering"]["chosen_by"] == "auto"
    assert world.show()["rendering"]["last_render"] == world.now.isoformat()

    offer(app, shop, "rates-3.pdf", plain=plain)
    world.site.requests.clear()
    world.fire()
    assert world.site.paths == ["/downloads", "/files/rates-3.pdf"]
    assert (editions(world), world.notices()) == (["rates-2.pdf", "rates-3.pdf"], ["Now watching"])


def test_the_sources_of_both_ways_are_left_with_the_watch(local, shop):
    offer(DrawnSite(local), shop, "rates-1.pdf")
    follow(local, parent="/downloads")
    local.fire()
    state = local.backend.store.state(WatchRef("default", "w")).get()
    assert (len(state.sources), state.stale_sources) == (2, ())
    local.account().remove("w")
    assert local.objects("snapshots/") + local.objects("downloads/") == []
    assert "source#" not in str(local.rows())


def test_options_are_for_the_parent_and_the_file_is_shared_with_a_plain_watch(local, shop):
    shop.offer("rates-1.pdf")
    (app := DrawnSite(local)).draw("/app#/rates", TEXT + links("rates-1.pdf"))
    follow(local, name="plain", parent="/downloads")
    assert (
        follow(local, "rates-1.pdf#page=2", render={"steps": [{"click": "Rates"}]}, parent="/app#/rates").error is None
    )
    assert (app.rendered, len(app.jobs[0].options.steps), len(local.objects("downloads/"))) == (["/app#/rates"], 1, 1)


def test_a_watch_that_works_plainly_does_not_render_while_its_link_is_briefly_missing(local, shop):
    app = DrawnSite(local)
    app.draw("/about", TEXT)
    offer(app, shop, "rates-1.pdf", plain=TEXT + links("rates-1.pdf") + SCRIPT)
    follow(local, start="/downloads")
    offer(app, shop, plain=f'{TEXT}<a href="/about">About us</a>{SCRIPT}')
    assert all("gone from its parent" in local.check_now().error for _ in range(2))
    offer(app, shop, "rates-2.pdf", plain=TEXT + links("rates-2.pdf") + SCRIPT)
    assert (local.check_now().error, app.rendered, local.show()["rendering"]) == (None, [], None)


def test_a_file_that_is_gone_in_the_browser_too_leaves_the_watch_plain(local, shop):
    offer(app := DrawnSite(local), shop, plain=TEXT + SCRIPT)
    assert "gone from its parent" in follow(local, parent="/downloads").error
    assert (app.rendered, local.show()["rendering"]) == (["/downloads"], None)


def test_a_site_that_becomes_an_app_moves_the_watch_with_no_entry_and_its_siblings_known(local, shop):
    app, names = DrawnSite(local), ("timetable-1.pdf", "timetable-2.pdf")
    shop.offer(*names)
    follow(local, names[0], parent="/downloads", pin=f"/files/{names[0]}")
    offer(app, shop, *names)
    assert ("JavaScript shell" in local.check_now().error, app.rendered) == (True, [])
    assert (local.check_now().error, local.check_now().error) == (None, None)
    assert (editions(local), local.notices()) == ([names[0]], ["Now watching"])


def test_links_that_an_edit_of_render_reveals_are_no_new_editions(local, shop):
    app, plain = DrawnSite(local), TEXT + links("timetable-1.pdf") + SCRIPT
    offer(app, shop, "timetable-1.pdf", "timetable-2.pdf", plain=plain)
    for render in ("auto", "always", "always", "never"):
        assert follow(local, "timetable-1.pdf", render=render, parent="/downloads").error is None
    assert (editions(local), len(app.rendered)) == (["timetable-1.pdf"], 2)


def test_an_edition_that_comes_with_an_edit_of_render_is_told(local, shop):
    app = DrawnSite(local)
    shop.offer("rates-2031-08.pdf")
    follow(local, "rates-2031-08.pdf", parent="/downloads")
    names = "rates-2031-08.pdf", "rates-2031-09.pdf"
    offer(app, shop, *names, plain=TEXT + links(*names))
    follow(local, "rates-2031-08.pdf", render="always", parent="/downloads")
    assert editions(local) == list(names)


def test_a_file_that_is_pinned_on_a_shell_knows_its_siblings(local, shop):
    offer(DrawnSite(local), shop, "timetable-1.pdf", "timetable-2.pdf")
    follow(local, "timetable-1.pdf", parent="/downloads", pin="/files/timetable-1.pdf")
    assert (local.check_now().error, editions(local)) == (None, ["timetable-1.pdf"])


def test_the_crawl_renders_shells_and_obeys_robots(world, shop):
    offer(app := DrawnSite(world), shop, "rates-2.pdf")
    app.draw("/", '<a href="/downloads">Downloads</a> <a href="/private/rates">Rates</a>')
    app.draw("/private/rates", links("rates-2.pdf"))
    world.site.page(SHELL, "/sitemap.xml")
    world.site.serve("/robots.txt", "User-agent: *\nDisallow: /private/", content_type="text/plain")
    assert follow(world).error is None
    assert (world.show()["parent_url"], world.show()["rendering"]["chosen_by"]) == (shop.parent, "auto")
    assert (app.rendered, editions(world)) == (["/", "/downloads", "/downloads"], ["rates-2.pdf"])
    assert located(world).choice.url == shop.url("rates-2.pdf")


def test_the_crawl_takes_no_steps_and_reads_a_shell_as_it_is_if_that_cannot_be_rendered(local, shop):
    offer(app := DrawnSite(local), shop, "rates-2.pdf")
    local.site.page(f'<nav><a href="/downloads">Downloads</a></nav>{SHELL}', "/")
    assert follow(local, render={"steps": [{"click": "All"}], "viewport": "400x800"}).error is None
    assert [(len(job.options.steps), job.options.viewport) for job in app.jobs] == [(n, (400, 800)) for n in (0, 0, 1)]


def test_the_crawl_renders_only_so_many_pages(local):
    app, paths = DrawnSite(local), [f"/{word}" for word in "abcdefghijkl"]
    for path in ("/", *paths):
        app.draw(path, "".join(f'<a href="{each}">Part {each}</a>' for each in paths))
    assert f"rendered {MAX_RENDERS} of the 13 pages" in follow(local).error
    assert len(app.rendered) == MAX_RENDERS


@pytest.mark.parametrize("options", [{}, {"parent": "/downloads"}])
def test_never_renders_nothing(local, shop, options):
    offer(app := DrawnSite(local), shop, "rates-2.pdf")
    choice = located(local, "never", **options).choice
    assert (bool(follow(local, render="never", **options).error), choice and choice.url) == (True, None)
    assert app.rendered == []


@pytest.mark.parametrize(
    ("plain", "render", "options"),
    [
        (SHELL, "auto", {"parent": "/downloads"}),
        (TEXT + SCRIPT, "auto", {"parent": "/downloads"}),
        (TEXT + SCRIPT, "always", {"parent": "/downloads"}),
        (SHELL, "auto", {}),
    ],
)
def test_with_no_browser_the_error_says_what_mends_that(local, shop, plain, render, options):
    local.site.page(plain, "/downloads")
    local.save("page", "/downloads", render="always")
    remedy = local.check_now("page").error.rstrip(".")
    assert remedy in follow(local, render=render, **options).error
    try:
        found = located(local, render, **options)
        said = found.ending or found.choice.reason
    except CheckError as error:
        said = str(error)
    assert remedy in said
