"""The diff module: one entry for each check that finds the content changed."""

from html import escape

from feedscout.filters.content import Content, Lines, Opaque
from feedscout.filters.reading import as_lines
from feedscout.model.news import News
from feedscout.modules.alignment import align
from feedscout.modules.base import Comparison, FeedgenModule
from feedscout.modules.headline import headline
from feedscout.modules.redline import redline


class Diff(FeedgenModule):
    """One entry for each change, with the changed words marked."""

    name = "diff"

    def prepare(self, content: Content) -> Content:
        return content if isinstance(content, Opaque) else as_lines(content)

    def news(self, comparison: Comparison) -> list[News]:
        old, new = comparison.old, comparison.new
        if old is None or old == new:
            return []
        if isinstance(old, Lines) and isinstance(new, Lines):
            hunks = align(old, new)
            if not hunks:
                return []
            title, html = headline(hunks), redline(hunks)
        else:
            if isinstance(old, Opaque) and isinstance(new, Opaque) and old.sha256 == new.sha256:
                return []
            title = "The file changed"
            html = f"<p><del>{escape(_described(old))}</del></p>\n<p><ins>{escape(_described(new))}</ins></p>"
        return [News(title=title, link=comparison.link, published=comparison.at, html=html)]


class Auto(Diff):
    """Choose the module that suits the page. That is diff, for every page."""

    name = "auto"


def _described(content: Content) -> str:
    if isinstance(content, Opaque):
        return f"{content.media_type or 'file'}, {content.size:,} bytes, SHA-256 {content.sha256}"
    return "a page of text"
