"""Generated sites for the spider's benchmark.

A site is built with no regard to the file that will be sought. About one page in thirty is a document page, with a
list of files. One of those is then drawn at random to be the parent, so every other is a decoy made the same way.
"""

import random
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import accumulate

PAGES = 5000
HOME = "https://www.example.org"

# (a word for file names, page titles). Some of each are unknown to the spider, as on real sites.
KINDS = [
    ("rates", ["Rates", "Prices", "Fees and charges", "What it costs"]),
    ("pricelist", ["Price list", "Pricing", "Trade customers"]),
    ("timetable", ["Timetables", "Schedules", "Plan your journey"]),
    ("report", ["Reports", "Publications", "Our performance"]),
    ("form", ["Forms", "Documents", "How to apply"]),
    ("manual", ["Manuals", "Downloads", "Support"]),
    ("minutes", ["Minutes", "Meetings", "Governance"]),
    ("brochure", ["Brochures", "Resources", "Find out more"]),
    ("policy", ["Policies", "Documents", "Rules"]),
    ("results", ["Results", "Statistics", "Monitoring"]),
    ("map", ["Maps", "Downloads", "Getting here"]),
    ("register", ["Register", "Open data", "Licences"]),
]
FOOTER = ["About us", "Contact", "Privacy", "Terms", "Careers", "Accessibility"]


@dataclass(eq=False)
class Page:
    path: str
    title: str
    topic: list[str]
    up: "Page | None" = None
    links: list[tuple[str, str]] = field(default_factory=list)
    kind: str | None = None
    """Set on document pages."""


class Builder:
    """Topics are made-up words with Zipf's frequencies, so a file's words also occur where it is not."""

    def __init__(self, seed: str) -> None:
        self.random = random.Random(seed)
        syllables = [first + second for first in "bdfghklmnprstvz" for second in "aeiou"]
        self._words = ["".join(self.random.choices(syllables, k=self.random.randint(2, 4))) for _ in range(3000)]
        self._odds = list(accumulate(1 / (rank + 5) for rank in range(len(self._words))))
        self.root = Page("/", "Home", [])
        self.pages = {"/": self.root}
        for title in FOOTER:
            self.place(self.root, f"/{slug(title)}", title, [])

    def words(self, count: int) -> list[str]:
        return self.random.choices(self._words, cum_weights=self._odds, k=count)

    def place(self, up: Page, path: str, title: str, topic: list[str]) -> Page:
        wanted, copies = path, 1
        while path in self.pages:
            copies += 1
            path = f"{wanted}-{copies}"
        page = self.pages[path] = Page(path, title, topic, up)
        up.links.append((path, title))
        return page

    def child(self, up: Page, address: Callable[[Page, str], str], documents: float = 1 / 30) -> Page:
        """Four pages in ten repeat a word of the page above. Three document pages in ten are titled by topic alone."""
        topic = self.words(self.random.randint(1, 3))
        if up.topic and self.random.random() < 0.4:
            topic[0] = self.random.choice(up.topic)
        title, kind = " ".join(topic).capitalize(), None
        if self.random.random() < documents:
            kind, titles = self.random.choice(KINDS)
            draw = self.random.random()
            if draw < 0.35:
                title, topic = self.random.choice(titles), up.topic or topic
            elif draw < 0.7:
                title = f"{title}: {self.random.choice(titles).lower()}"
        page = self.place(up, address(up, title), title, topic)
        page.kind = kind
        return page

    def grow(self, top: Page, count: int, fan: tuple[int, int], address: Callable[[Page, str], str]) -> None:
        """Level by level, until the site has `count` pages."""
        queue = [top]
        for up in queue:
            for _ in range(self.random.randint(*fan)):
                if len(self.pages) >= count:
                    return
                queue.append(self.child(up, address))

    def cross_link(self, most: int) -> None:
        pages = list(self.pages.values())
        for page in pages[1:]:
            page.links += [(to.path, to.title) for to in self.random.sample(pages, self.random.randint(0, most))]

    def listing(self, name: str, count: int, item: Callable[[Page], Page]) -> None:
        """Twenty items a page, with a pager that shows the neighbours and every tenth page."""
        first = self.place(self.root, f"/{slug(name)}", name, [])
        lists = [first]
        for number in range(2, count // 21 + 1):
            lists.append(Page(f"{first.path}/page/{number}", str(number), [], first))
            self.pages[lists[-1].path] = lists[-1]
        for position, page in enumerate(lists):
            for _ in range(20):
                item(page)
            near = (other for other in range(len(lists)) if abs(other - position) <= 3 or other % 10 == 9)
            page.links += [(lists[other].path, str(other + 1)) for other in near]


def slug(title: str) -> str:
    return "-".join(title.lower().replace(":", "").split())


def nested(up: Page, title: str) -> str:
    return f"{up.path.rstrip('/')}/{slug(title)}"


def unnested(up: Page, title: str) -> str:
    return f"/{slug(title)}"


def deep_tree(site: Builder) -> None:
    site.grow(site.root, PAGES, (3, 7), nested)
    site.cross_link(2)


def flat(site: Builder) -> None:
    site.grow(site.root, PAGES, (50, 90), unnested)
    site.cross_link(3)


def blog(site: Builder) -> None:
    """Nine pages in ten are posts. Any of them may have an attachment, but a file with editions has a fixed page."""

    def post(up: Page) -> Page:
        topic = site.words(site.random.randint(4, 8))
        if site.random.random() < 0.1:
            topic[-1] = slug(site.random.choice(site.random.choice(KINDS)[1]))
        title = " ".join(topic).capitalize()
        month = f"{site.random.randint(2015, 2026)}/{site.random.randint(1, 12):02}"
        return site.place(up, f"/{month}/{slug(title)}", title, topic)

    site.listing("News", PAGES * 9 // 10, post)
    site.root.links += site.pages["/news"].links[:10]
    site.grow(site.root, PAGES, (3, 7), nested)
    site.cross_link(3)


def wiki(site: Builder) -> None:
    site.grow(site.root, PAGES, (5, 15), lambda up, title: f"/index.php?id={site.random.randrange(10**9)}")
    site.cross_link(12)


def decoys(site: Builder) -> None:
    """A fifth of the site is a Downloads section, rich in files and promising words, that lacks the file."""

    def entry(up: Page) -> Page:
        page = site.child(up, lambda _, title: f"/downloads/{slug(title)}", documents=1.0)
        page.kind = f"decoy {page.kind}"
        return page

    site.listing("Downloads", PAGES // 5, entry)
    site.grow(site.root, PAGES, (5, 15), nested)
    site.cross_link(2)


def bushy(site: Builder) -> None:
    site.grow(site.root, PAGES, (5, 15), nested)
    site.cross_link(2)
