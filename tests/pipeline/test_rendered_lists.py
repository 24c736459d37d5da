"""The further pages of a listing that is rendered. The renderer is a stand-in."""

from dataclasses import replace

from tests.support.apps import JOBS, count_renders
from tests.support.drawn_sites import SHELL, DrawnSite

STORY = "The harbour looks for someone who knows the tides, and who does not mind the weather. " * 6
ARTICLE = f"<article><h1>A vacancy</h1><p>{STORY}</p></article>"
OPTIONS = {"wait_for": "li", "steps": [{"click": "All"}], "viewport": "400x800"}


def listing(*numbers, more=None):
    items = "".join(f'<li><a href="/jobs/{n}">{JOBS[n % 3]} {n}</a></li>' for n in numbers)
    return f"<h1>Vacancies</h1><ul>{items}</ul>" + (f'<a rel="next" href="{more}">Next</a>' if more else "")


def watch(world, render=OPTIONS, **options):
    world.save(render=render, module={"items": {"item": "li", **options}})
    return world.check_now()


def test_a_next_page_is_rendered_with_the_viewport_alone_and_robots_stay_plain(local):
    app = DrawnSite(local)
    app.draw("/page", listing(6, 5, 4, more="/page?p=2"))
    app.draw("/page?p=2", listing(3, 2, 1), plain=f"<p>{STORY}</p><script src=/widget.js></script>")
    local.site.page(SHELL, "/robots.txt")
    assert len(watch(local, pages=2).news) == 7
    assert app.rendered == ["/page", "/page?p=2"]
    assert app.jobs[1].options == replace(app.jobs[0].options, steps=(), wait_for=None)


def test_full_text_is_rendered_only_where_it_is_a_shell(local):
    app = DrawnSite(local)
    app.draw("/page", listing(3, 2, 1))
    app.draw("/jobs/3", ARTICLE)
    local.site.page(ARTICLE, "/jobs/2")
    local.site.page(SHELL, "/jobs/1")
    watch(local, full_text=True)
    assert {entry.link[-1]: "the tides" in entry.summary for entry in local.changes()} == {
        "3": True,
        "2": True,
        "1": False,
    }
    assert sorted(app.rendered) == ["/jobs/1", "/jobs/3", "/page"]


def test_a_plain_watch_renders_no_linked_page(local):
    app = DrawnSite(local)
    local.site.page(listing(3, 2, 1))
    app.draw("/jobs/3", ARTICLE)
    watch(local, "auto", full_text=True)
    assert (len(local.changes()), app.rendered) == (3, [])


def test_no_item_is_lost_when_renders_use_up_the_time(local):
    app, seconds = DrawnSite(local), [0]

    def slowly(job):
        local.wait(seconds=seconds[0])
        return app.render(job)

    def publish(*pages):
        for path, numbers, more in zip(("/page", "/b", "/c"), pages, ("/b", "/c", None), strict=True):
            app.draw(path, listing(*numbers, more=more))

    count_renders(local, slowly)
    publish([3], [2], [1])
    watch(local, pages=3, full_text=True)
    seconds[0] = 30
    publish([6], [5], [4])
    assert sorted(news.link[-1] for news in local.check_now().news) == ["5", "6"]
    seconds[0] = 0
    publish([7, 6], [5], [4])
    assert sorted(news.link[-1] for news in local.check_now().news) == ["4", "7"]
