"""A page with a subject of several parts and a footer round it, for teaching a watch."""

from dataclasses import dataclass, field

from tests.support.loopback import Site

_ABOUT = (
    "<p>The ferry has crossed the sound since the harbour was built, and takes walkers, bicycles and small vans.</p>"
    "<p>Tickets are sold on board, and the crew will help with prams, wheelchairs and heavy luggage if you ask.</p>"
)
_CLOSING = "<p>Dogs travel free of charge, and must be kept on a lead for the whole of the crossing.</p>"


@dataclass
class FerryPage:
    site: Site
    words: dict = field(default_factory=lambda: {"fare": "€4", "skipper": "Anna", "office": "Mill Lane"})
    is_rearranged: bool = False

    def show(self, *, rearrange=False, **words):
        """Serves the page with these words changed. To `rearrange` moves the skipper and the office elsewhere."""
        self.words |= words
        self.is_rearranged ^= rearrange
        order = -1 if self.is_rearranged else 1
        fare = f"<p>A single ticket costs {self.words['fare']}</p>"
        subject = [f"<p>The skipper on duty is {self.words['skipper']}</p>", f"{_ABOUT}{fare}{_CLOSING}"]
        footer = [f"<p>Our office is in {self.words['office']}</p>", '<p><a href="/terms">Terms</a></p>']
        return self.site.page(
            '<html lang="en"><title>Ferry</title><nav><a href="/">Home</a> <a href="/news">News</a></nav>'
            f"<main><h1>The ferry</h1>{''.join(subject[::order])}</main>"
            f"<footer>{''.join(footer[::order])}</footer></html>"
        )

    def watched(self, world, *changes, **document):
        """Saves the watch `w`, and checks it once as the page is and once after each change of its words."""
        world.save(**document)
        for words in ({}, *changes):
            self.show(**words)
            world.check_now()
        return self
