"""Says why a preview used a browser, and how the checks of a rendered page would be made."""

from collections.abc import Callable
from dataclasses import dataclass

from feedscout.blocked.phrases import BlockedError, Cause
from feedscout.errors import CheckError, NothingFoundError
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.modules.browser_choice import review_or_render
from feedscout.modules.review import Review

_UNFINISHED = "the page is unfinished without its scripts"


@dataclass(frozen=True)
class BrowserUse:
    reason: str
    data_requests: tuple[str, ...] = ()
    """The addresses that checks would ask in place of a render."""


def review_as_checked(
    watch: UserURL, fetch: Callable[[UserURL], URLData], run: Callable[[UserURL, URLData], Review], *, is_new: bool
) -> tuple[str | None, Review]:
    """Reviews the page that a check would choose, and says why if it is the rendered one. Raises CheckError."""
    reason = _why_always_rendered(watch) or _UNFINISHED

    def noting_failure(tried: UserURL, page: URLData) -> Review:
        nonlocal reason
        try:
            return run(tried, page)
        except CheckError as error:
            reason = _why_plain_failed(error)
            raise

    chosen, review = review_or_render(watch, fetch(watch), noting_failure, fetch, is_new=is_new)
    return reason if chosen.source.render else None, review


def _why_always_rendered(watch: UserURL) -> str | None:
    """Why the watch's page is rendered without a look at the plain one, if it is."""
    if (options := watch.source.render) is None:
        return None
    if watch.needs_browser:
        return "its checks have found that the page needs one"
    return "the watch compares pixels" if options.compares_pixels else "the watch asks for one"


def _why_plain_failed(error: CheckError) -> str:
    if isinstance(error, BlockedError) and error.cause is Cause.SHELL:
        return "the page is empty without its scripts"
    return "what the watch looks for is drawn by scripts" if isinstance(error, NothingFoundError) else _UNFINISHED
