"""How far a crawl has come."""

from dataclasses import dataclass, field

from feedscout.text.strings import counted


@dataclass
class Progress:
    known_url: str
    pattern: str | None
    domains: list[str]
    requests: int = 0
    pages: int = 0
    sitemaps: int = 0
    forbidden: bool = False
    """Whether robots.txt has kept the spider from a page."""
    hops: list[str] = field(default_factory=list)
    """The addresses that have redirected on the way to the current stop."""
    robots_hops: list[str] = field(default_factory=list)
    """Where the robots.txt that the current stop waits for has redirected to."""
    obstacle: str | None = None
    """Why the first start page that failed did so."""
    ending: str | None = None

    def why_nothing_is_left(self) -> str:
        if self.obstacle and not self.pages:
            return self.obstacle
        ending = f"The spider read {counted(self.pages, 'page')}, and nothing is left within its reach."
        if self.forbidden:
            ending += " The site's robots.txt forbids other pages."
        return ending
