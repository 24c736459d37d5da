"""A small page that draws a list from a JSON address, for tests of the browser."""

import json
from dataclasses import replace
from functools import partial

from feedscout.fetch.browser_fetcher import BrowserFetcher, render_here

JOBS = ["Harbour pilot for the night shift", "Crane operator at the east quay", "Ferry engineer with a licence"]
DRAW = """
const draw = (jobs) => document.querySelector("#root").innerHTML = "<h1>Vacancies</h1><ul>" + jobs.map(
  (job) => `<li><a href="/jobs/${job.id}">${job.title}</a></li>`).join("") + "</ul>";
"""
LOAD = 'fetch("/api/jobs").then((reply) => reply.json()).then((data) => draw(data.jobs));'


def serve_json(site, path, value, **headers):
    return site.serve(path, json.dumps(value), content_type="application/json", **headers)


def serve_jobs(site, titles=JOBS, path="/api/jobs", **beside):
    """Newest first, with ids that stay."""
    jobs = [{"id": len(titles) - place, "title": title} for place, title in enumerate(titles)]
    return serve_json(site, path, {"jobs": jobs, **beside})


def serve_app(site, script=LOAD, body='<div id="root"></div>', path="/page"):
    """A shell whose script has `draw(jobs)` at hand."""
    site.serve(f"{path}.js", DRAW + script, content_type="text/javascript")
    return site.page(f'{body}<script src="{path}.js"></script>', path)


def count_renders(world, renderer=render_here):
    """Gives the list that each of the world's render jobs is added to."""
    jobs = []

    def counted(job):
        jobs.append(job)
        return renderer(job)

    world.backend = replace(world.backend, make_fetcher=partial(BrowserFetcher, renderer=counted))
    return jobs
