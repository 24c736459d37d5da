"""Reviews a page for the process stage where the way of fetching it may change: plain HTTP, or a browser.

A watch with `render: auto` is moved to a browser here, by trying it. Pages that were fetched in different ways differ
for that reason alone, so they are compared only if the site itself forced the move.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from feedscout.errors import CheckError, NoBrowserError, platform_faults
from feedscout.fetch.fetcher import Fetcher, fetch_page
from feedscout.model.messages import ProcessJob
from feedscout.model.news import News
from feedscout.model.render import gives_the_same_page
from feedscout.model.source import FetchResult
from feedscout.model.state import WatchState
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.modules.browser_choice import is_readable, review_or_render
from feedscout.modules.review import PreviousCheck, Review, review
from feedscout.page.stored_page import without_lines
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.fetch_source import fetch_source, snapshot_of
from feedscout.pipeline.rate_limits import respecting_rate_limits


@dataclass
class PageReview:
    """One job's review. `watch` and `result` are those of the rendered source afterwards, if it moved there."""

    backend: Backend
    fetcher: Fetcher
    state: WatchState
    job: ProcessJob
    result: FetchResult
    past: PreviousCheck | None
    run: Callable[[UserURL, URLData, PreviousCheck | None], Review]
    tried: list[str]
    """Gets the key of a source that the watch began to follow for a trial."""
    watch: UserURL = field(init=False)
    _rendered: FetchResult | None = field(init=False, default=None)

    def of(self, page: URLData) -> Review:
        """Raises CheckError."""
        state, old = self.state, self.state.baseline
        is_new = self.past is None or (old is not None and old.render is not None)
        # One bad reply does not move a watch that has worked over plain HTTP.
        if is_new or state.error_count or not state.has_handled(0):
            self.watch, reviewed = review_or_render(state.watch, page, self._reviewed, self._render, is_new=is_new)
        else:
            self.watch, reviewed = state.watch, self._reviewed(state.watch, page)
        if self._rendered and self.watch != state.watch:
            self.result = replace(self._rendered, number=max(self._rendered.number, self.result.number))
        if not self._starts_afresh(self.watch):
            return reviewed
        news = self._news_the_old_way() if self.watch == state.watch or is_new else []
        return replace(reviewed, verdict=replace(reviewed.verdict, news=news, changes=()))

    def _reviewed(self, watch: UserURL, page: URLData) -> Review:
        past = self.past
        if past and self._starts_afresh(watch):
            past = PreviousCheck(page, watch.filters, without_lines(past.memory))
        return self.run(watch, page, past)

    def _starts_afresh(self, watch: UserURL) -> bool:
        old, past = self.state.baseline, self.past
        if old is None or past is None or gives_the_same_page(old.render, watch.source.render):
            return False
        has_site_changed = watch.needs_browser and old.render is None and past.filters == watch.filters
        return not (has_site_changed and is_readable(watch, past.page))

    def _news_the_old_way(self) -> list[News]:
        """What changed between the last check and an edit of `render`, which one more fetch of the old kind shows."""
        old, watch = self.state.baseline, self.watch
        assert old, "there is nothing to start afresh from without one"
        with suppress(CheckError), respecting_rate_limits(self.backend, watch.url):
            page = fetch_page(self.fetcher, replace(watch.source, render=old.render))
            return review(watch, page, self.past).verdict.news
        return []

    def _render(self, watch: UserURL) -> URLData:
        backend, source, asked = self.backend, watch.source, self.result.at
        with platform_faults():
            backend.store.follow(source.key, watch, backend.now())
            self.tried.append(source.key)
            fetched = fetch_source(backend, self.fetcher, source, asked if self.job.is_manual else None)
            if (latest := fetched.source.latest) is None or fetched.outcome == "postponed":
                raise CheckError(fetched.note)
            if latest.snapshot is None:
                raise (NoBrowserError if latest.lacks_browser else CheckError)(latest.error)
            self._rendered = replace(latest, at=max(latest.at, asked))
            return replace(snapshot_of(backend, source.key, latest.snapshot), fetched_at=self._rendered.at)
