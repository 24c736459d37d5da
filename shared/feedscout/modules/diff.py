"""The diff module: one entry for each check that finds the content changed."""

from contextlib import suppress
from html import escape

from feedscout.filters.content import Content, Lines, Opaque
from feedscout.filters.reading import as_lines
from feedscout.model.errors import CheckError
from feedscout.model.news import News
from feedscout.model.text import counted
from feedscout.modules.alignment import align
from feedscout.modules.base import Comparison, FeedgenModule, Verdict
from feedscout.modules.headline import headline
from feedscout.modules.redline import redline


class Diff(FeedgenModule):
    """One entry for each change, with the changed words marked."""

    name = "diff"

    def compare(self, comparison: Comparison) -> Verdict:
        new, old = _comparable(comparison.new), None
        with suppress(CheckError):
            old = _comparable(comparison.old) if comparison.old else None
        news = self._news(old, new, comparison)
        if isinstance(new, Opaque):
            return Verdict(news=news, found=f"a file of {counted(new.size, 'byte')}")
        found = f"{counted(len(new.lines), 'line')} of text"
        return Verdict(news=news, found=found, watched=tuple(line.text for line in new.lines))

    def _news(self, old: Content | None, new: Content, comparison: Comparison) -> list[News]:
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


def _comparable(content: Content) -> Lines | Opaque:
    return content if isinstance(content, Opaque) else as_lines(content)


def _described(content: Content) -> str:
    if isinstance(content, Opaque):
        return f"{content.media_type or 'file'}, {content.size:,} bytes, SHA-256 {content.sha256}"
    return "a page of text"
