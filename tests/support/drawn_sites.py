"""A site whose pages are shells, and a renderer that knows what their scripts would draw."""

from urllib.parse import urlsplit

from feedscout.browser.job import Failure, Outcome, Rendered
from tests.support.apps import count_renders

SHELL = '<div id="root"></div><script src="/app.js"></script>'


class DrawnSite:
    def __init__(self, world):
        self.site, self.drawn = world.site, {}
        self.jobs = count_renders(world, self.render)

    @property
    def rendered(self):
        """The paths, in order."""
        return [job.url.removeprefix(self.site.url) for job in self.jobs]

    def draw(self, path, content, plain=SHELL):
        self.drawn[path] = content
        self.site.page(plain, path.partition("#")[0])

    def render(self, job):
        if (content := self.drawn.get(job.url.removeprefix(self.site.url))) is None:
            return Outcome(failure=Failure(message=f"nothing was drawn at {urlsplit(job.url).path}"))
        return Outcome(page=Rendered(url=job.url, html=f"<title>Harbour</title>{content}", text=content, size=100))
