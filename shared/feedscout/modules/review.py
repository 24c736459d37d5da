"""What one page means to one watch. The pipeline, `replay` and `preview` all ask this."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field

from feedscout.filters.content import Content, Lines, Unmet
from feedscout.filters.reading import title_of
from feedscout.model.errors import CheckError
from feedscout.model.news import News
from feedscout.model.urldata import URLData
from feedscout.model.watch import Step, UserURL
from feedscout.modules.base import Comparison, Memory, Verdict
from feedscout.modules.recipe import Recipe


@dataclass(frozen=True)
class Past:
    """What a good check leaves for the next."""

    page: URLData
    filters: tuple[Step, ...]
    """Those that it was read with."""
    memory: Memory = field(default_factory=dict)


@dataclass(frozen=True, kw_only=True)
class Review:
    verdict: Verdict
    past: Past
    title: str | None
    is_first: bool
    """There was nothing to compare with."""
    notices: list[News]


def review(watch: UserURL, page: URLData, past: Past | None, fetch: Callable[[str], URLData] | None = None) -> Review:
    """Raises CheckError if the check fails, and `past` then stands."""
    recipe, memory = Recipe.of(watch.filters, watch.module), past.memory if past else {}
    content = recipe.module.read(page)
    title = title_of(content)
    new, old = recipe.filtered(content), _old_content(watch, past) if past else None
    if isinstance(new, Unmet):
        verdict = Verdict(news=[], found=f"that the condition is not met: {new.reason}")
    else:
        comparison = Comparison(
            old=old,
            new=new,
            link=watch.url,
            at=page.fetched_at,
            old_at=past.page.fetched_at if past else None,
            memory=memory,
            fetch=fetch,
            refine=lambda further: _or_empty(recipe.view(further), further),
        )
        verdict = recipe.module.compare(comparison)
    now = Past(page, watch.filters, memory | verdict.memory)
    return Review(verdict=verdict, past=now, title=title, is_first=old is None, notices=[])


def _old_content(watch: UserURL, past: Past) -> Content | None:
    """Read with today's filters, so that an edit is no change.

    A selector that was mended after a redesign finds nothing in the old page. The filters of that time do.
    """
    for filters in (watch.filters, past.filters):
        with suppress(CheckError):
            return _or_empty(Recipe.of(filters, watch.module).view(past.page), past.page)
    return None


def _or_empty(content: Content | Unmet, page: URLData) -> Content:
    return Lines([], page.url) if isinstance(content, Unmet) else content
