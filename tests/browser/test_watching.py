"""From a page that needs JavaScript to the feed, with a real browser."""

import pytest

from tests.support.apps import JOBS, count_renders, serve_app, serve_jobs

pytestmark = pytest.mark.browser


def test_a_shell_is_rendered_once_and_then_followed_by_its_data(world, site):
    renders = count_renders(world)
    serve_app(site)
    serve_jobs(site)
    world.save()

    assert [news.title for news in world.check_now().news][:3] == JOBS
    assert world.show()["rendering"]["chosen_by"] == "auto"
    assert world.show()["rendering"]["data_requests"] == [f"{site.url}/api/jobs"]

    site.requests.clear()
    assert world.check_now().news == []
    assert (site.paths, len(renders)) == (["/api/jobs"], 1)

    serve_jobs(site, ["Lighthouse keeper for the winter", *JOBS])
    assert [news.title for news in world.check_now().news] == ["Lighthouse keeper for the winter"]
    assert len(renders) == 2
