"""Decides, for a watch with `render: auto`, whether its page needs a browser. Checks and previews both ask here."""

from collections.abc import Callable
from dataclasses import replace

from feedscout.blocked.detect import awaits_scripts, has_scripts, may_be_a_template, may_be_unfinished
from feedscout.blocked.frames import is_a_bare_frame
from feedscout.blocked.incomplete import IncompleteError
from feedscout.blocked.phrases import BlockedError, Cause
from feedscout.errors import NOTHING_FOUND, CheckError, NoBrowserError, NothingFoundError
from feedscout.model.urldata import URLData
from feedscout.model.watch import UserURL
from feedscout.modules.review import Review, review
from feedscout.modules.shells import is_read_by_its_data
from feedscout.modules.value import Value
from feedscout.page.content_types import read
from feedscout.page.main_content import PAGE_TAGS
from feedscout.page.page import Page
from feedscout.text.placeholders import says_loading

_MORE_THAN_A_WIDGET = 60
"""Characters that scripts must add to a page which has a few words of its own."""


def review_or_render(
    watch: UserURL,
    page: URLData,
    run: Callable[[UserURL, URLData], Review],
    render: Callable[[UserURL], URLData],
    *,
    is_new: bool,
) -> tuple[UserURL, Review]:
    """Reviews the plain page, or the rendered one if only that serves. Returns the watch as it is to be fetched.

    `is_new` says that the watch has no plain baseline, so that a page which merely looks unfinished is rendered too.
    """
    if not watch.may_switch_to_browser:
        return watch, run(watch, page)
    rendering = replace(watch, needs_browser=True)
    try:
        plain = run(watch, page)
    except CheckError as error:
        if not _may_be_mended_by_scripts(error, page):
            raise
        try:
            return rendering, run(rendering, render(rendering))
        except CheckError as second:
            raise _the_cause(error, second) from None
    is_unfinished = is_new and _looks_unfinished(plain)
    if not (is_unfinished or (is_new and _looks_unfinished(plain, may_be_a_template))):
        return watch, plain
    return _the_better(watch, plain, lambda: run(rendering, render(rendering)), is_unfinished=is_unfinished)


def _the_better(
    watch: UserURL, plain: Review, in_browser: Callable[[], Review], *, is_unfinished: bool
) -> tuple[UserURL, Review]:
    """For a plain page that could be watched. Unless it `is_unfinished`, it stands if the browser fails."""
    try:
        rendered = in_browser()
    except NoBrowserError as error:
        if _only_says_loading(plain):
            raise _the_cause(BlockedError(Cause.SHELL), error) from None
        found = f"{plain.verdict.found}, but the page seems to need JavaScript, and {error}"
        return watch, replace(plain, verdict=replace(plain.verdict, found=found))
    except CheckError:
        if is_unfinished:
            raise
        return watch, plain
    before, after = set(plain.verdict.watched), rendered.verdict.watched
    gain = sum(len(line) for line in after if line not in before)
    is_better = before != set(after) if is_unfinished else gain >= _MORE_THAN_A_WIDGET
    return (replace(watch, needs_browser=True), rendered) if is_better else (watch, plain)


def is_readable(watch: UserURL, page: URLData) -> bool:
    """Whether this plain page would have served the watch without a browser."""
    try:
        return not _looks_unfinished(review(watch, page, None))
    except CheckError:
        return False


def _may_be_mended_by_scripts(error: CheckError, page: URLData) -> bool:
    if _is_a_shell(error):
        return True
    if not isinstance(error, NothingFoundError | IncompleteError) or not has_scripts(page):
        return False
    content = read(page)
    return isinstance(content, Page) and (isinstance(error, NothingFoundError) or _is_unfinished(content))


def _is_a_shell(error: CheckError) -> bool:
    return isinstance(error, BlockedError) and error.cause is Cause.SHELL


def _the_cause(plain: CheckError, rendered: CheckError) -> CheckError:
    """Of the two failures, the one to tell. A selector that finds nothing in either is simply wrong."""
    lacks_browser = isinstance(rendered, NoBrowserError)
    if not _is_a_shell(plain):
        may_be_drawn = lacks_browser and isinstance(plain, NothingFoundError)
        return CheckError(f"{plain}. JavaScript may draw it, but {rendered}") if may_be_drawn else plain
    if _is_a_shell(rendered):
        return CheckError(f"{NOTHING_FOUND}the page stays empty in a browser too")
    if isinstance(rendered, IncompleteError) or str(rendered).startswith(NOTHING_FOUND):
        return rendered
    return CheckError(f"{Cause.SHELL.value[0]}, and {rendered}")


def _is_unfinished(page: Page) -> bool:
    return is_a_bare_frame(page) or may_be_unfinished(page)


def _looks_unfinished(reviewed: Review, test: Callable[[Page], bool] = _is_unfinished) -> bool:
    """What the watch would follow only says "Loading", or is a whole page that meets the test."""
    markup = reviewed.markup
    if markup is None or is_read_by_its_data(reviewed.past.memory) or reviewed.verdict.chosen == Value.name:
        return False
    if not has_scripts(reviewed.past.page):
        return False
    is_a_part = markup.selector and not any(node.tag in PAGE_TAGS for node in markup.roots)
    return awaits_scripts(markup) if is_a_part else test(markup)


def _only_says_loading(reviewed: Review) -> bool:
    lines, markup = reviewed.verdict.watched, reviewed.markup
    return any(map(says_loading, lines)) and (len(lines) <= 2 or (markup is not None and is_a_bare_frame(markup)))
