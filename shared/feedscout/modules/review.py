"""Runs one check of a page for one watch: screens it, filters it and asks the module.

The pipeline, `replay` and `preview` all come through here.
"""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial

from feedscout.blocked.detect import awaits_scripts, refuse_announced_bot_check, require_real_page, screen
from feedscout.blocked.incomplete import IncompleteError, require_complete
from feedscout.blocked.phrases import BlockedError, Cause
from feedscout.cpu_limit import TooSlowError, cpu_limit
from feedscout.errors import CheckError
from feedscout.healing.healer import Healer, SelectorOptions, replaced, written_in
from feedscout.healing.picks import noting_doubts
from feedscout.healing.replacements import Replacement, Replacements
from feedscout.listing.feeds import feed_title
from feedscout.listing.json_listing import has_known_list, has_lost_its_list, known_list
from feedscout.model.forwarding import is_a_stub
from feedscout.model.memory import Memory
from feedscout.model.news import News
from feedscout.model.resources import Resource
from feedscout.model.rules import Rule
from feedscout.model.urldata import URLData
from feedscout.model.watch import Step, UserURL, name_of
from feedscout.modules import notices
from feedscout.modules.auto import Auto
from feedscout.modules.base import Comparison, Verdict
from feedscout.modules.diff import Diff
from feedscout.modules.entry_marks import EntryMarks
from feedscout.modules.items import Items
from feedscout.modules.minor_changes import log_changes
from feedscout.modules.recipe import Recipe
from feedscout.modules.shells import as_compared, changes_in_the_frame, noting_shell
from feedscout.modules.unmet import while_unmet
from feedscout.modules.visual import Visual
from feedscout.page.content_types import Content, Lines, Plain, Unmet, as_lines
from feedscout.page.page import Page
from feedscout.page.page_data import PageData, is_data
from feedscout.page.parsing import without_cost_check
from feedscout.page.pictures import embedded_in
from feedscout.page.stored_page import OutdatedError, stored_page, storing, without_lines
from feedscout.pictures import PictureSource, check_pictures, switched_off
from feedscout.screenshots.crops import Crop, illustrated
from feedscout.screenshots.marks import Shots
from feedscout.screenshots.shot import Shot
from feedscout.text.placeholders import is_placeholder

Fetch = Callable[[str], URLData]


@dataclass(frozen=True)
class PreviousCheck:
    """What a good check leaves for the next."""

    page: URLData
    filters: tuple[Step, ...]
    """Those that it was read with."""
    memory: Memory = field(default_factory=dict)
    checked_at: datetime | None = None
    """When the page was last fetched, if that was later. A fetch that finds it unchanged is not reviewed."""


@dataclass(frozen=True, kw_only=True)
class Review:
    verdict: Verdict
    past: PreviousCheck
    title: str | None
    is_first: bool
    """There was nothing to compare with."""
    is_met: bool
    """The watch's conditions hold, if it has any."""
    notices: list[News]
    healed: tuple[Replacement, ...]
    """The selectors that are followed in place of the watch's own."""
    unsure_picks: tuple[str, ...] = ()
    markup: Page | None
    """What the filters left of the page while it was still HTML."""
    resources: tuple[Resource, ...] = ()
    entry_marks: EntryMarks | None = None
    """Only until the crops are made, since it holds every pixel."""
    crops: tuple[Crop, ...] = ()
    """The pictures that the entries show, to be stored before them."""


def review(
    watch: UserURL,
    page: URLData,
    past: PreviousCheck | None,
    fetch: Fetch | None = None,
    picture_source: PictureSource | None = None,
    *,
    has_lasted: bool = False,
) -> Review:
    """Raises CheckError if the check fails, and `past` then stands.

    A page that looks incomplete raises IncompleteError, unless that `has_lasted`.
    """
    if past and past.page.url != page.url and is_a_stub(past.page):  # to follow it at last is no change
        past = PreviousCheck(page, watch.filters)
    with cpu_limit():
        try:
            reviewed = _screened(watch, page, past, fetch, has_lasted)
        except OutdatedError:
            reviewed = _screened(
                watch, page, past and replace(past, memory=without_lines(past.memory)), fetch, has_lasted
            )
    reviewed = _with_pictures(watch, _with_crops(reviewed, picture_source), past, picture_source)
    verdict, now = reviewed.verdict, reviewed.past
    news, memory = log_changes(verdict.news, verdict.changes, now.memory, page.fetched_at)
    now = replace(now, page=past.page if past and verdict.keeps_old else now.page, memory=now.memory | memory)
    return replace(reviewed, verdict=replace(verdict, news=news), past=now)


def _with_crops(reviewed: Review, picture_source: PictureSource | None) -> Review:
    """This has an allowance of time to itself, and whatever fails in it costs only the pictures."""
    marks, reviewed = reviewed.entry_marks, replace(reviewed, entry_marks=None)
    if marks and picture_source and (folder := picture_source.folder):
        with suppress(CheckError, OutdatedError), cpu_limit():
            news, crops = illustrated(marks.verdict.news, marks.of_each(), marks.shots, folder, picture_source.fetch)
            return replace(reviewed, verdict=replace(reviewed.verdict, news=news), crops=tuple(crops))
    return reviewed


def _with_pictures(
    watch: UserURL, reviewed: Review, past: PreviousCheck | None, picture_source: PictureSource | None
) -> Review:
    verdict, now, page = reviewed.verdict, reviewed.past, reviewed.past.page
    if not (watch.check_embedded_resources and picture_source):
        return replace(reviewed, past=replace(now, memory=switched_off(now.memory)))
    # A listing's pictures come and go with its items.
    is_listing = (verdict.chosen or name_of(watch.module)) == Items.name
    seen = check_pictures(
        embedded_in(reviewed.markup) if reviewed.markup else [],
        picture_source,
        now.memory,
        watch.shown_url,
        page.fetched_at,
        in_place_only=is_listing or (past is not None and past.filters != watch.filters),
    )
    hashes = {each.url: each.sha256 for each in seen.resources if each.sha256}
    news = verdict.news + seen.news if reviewed.is_met else []
    return replace(
        reviewed,
        verdict=replace(
            verdict, news=news, ignored=verdict.ignored + seen.ignored, found=f"{verdict.found} and {seen.found}"
        ),
        past=replace(now, page=replace(page, resources=hashes), memory=now.memory | seen.memory),
        notices=reviewed.notices + seen.notices,
        resources=seen.resources,
    )


def _screened(
    watch: UserURL, page: URLData, past: PreviousCheck | None, fetch: Fetch | None, has_lasted: bool
) -> Review:
    recipe = Recipe.of(watch.filters, watch.module)
    refuse_announced_bot_check(page)
    content = recipe.module.read(page)
    sought = [words for step in recipe.filters for words in step.sought_words()]
    is_shell = screen(page, content, past.page if past else None, watch.shown_url, sought)
    old, memory = _unfiltered(recipe, past, content), past.memory if past else {}
    if isinstance(content, Page) and recipe.follows_the_page:
        content, old = as_compared(recipe, content, old, memory, is_shell=is_shell, has_lasted=has_lasted)
        is_shell = False
    if is_shell and isinstance(recipe.module, Visual) and isinstance(content, Page):
        is_shell = _only_asks_to_wait(content)
    if not is_shell:
        if not has_lasted and not _has_its_list(recipe, content, memory):
            if recipe.follows_the_page and has_lost_its_list(content, old, memory):
                raise IncompleteError("the reply has lost its list", len(page.body))
            require_complete(page, content, past.page if past else None, old, sought)
        return _reviewed(watch, recipe, page, (content, old), past, fetch, has_lasted)
    # A shell shows nothing, but it may carry the data that the watch is after.
    if recipe.picks_data and not isinstance(recipe.module, Visual):
        with suppress(CheckError):
            reviewed = _reviewed(watch, recipe, page, (content, old), past, fetch, has_lasted)
            if not (reviewed.markup and reviewed.markup.selector and awaits_scripts(reviewed.markup)):
                return reviewed
    raise BlockedError(Cause.SHELL)


def _only_asks_to_wait(page: Page) -> bool:
    """A picture needs no words, but "Loading" with nothing drawn is still no page."""
    texts = page.tree.texts
    return bool(texts) and all(map(is_placeholder, texts)) and not page.css("canvas, svg, img, video")


def _has_its_list(recipe: Recipe, content: Content, memory: Memory) -> bool:
    """JSON that still has its list of records is whole, however far that has shrunk. A query that misses fails."""
    if not (isinstance(recipe.module, Auto | Items) and known_list(memory).scope):
        return False
    return is_data(content) if recipe.picks_data else has_known_list(content, memory)


def _reviewed(
    watch: UserURL,
    recipe: Recipe,
    page: URLData,
    unfiltered: tuple[Content, Content | None],
    past: PreviousCheck | None,
    fetch: Fetch | None,
    has_lasted: bool,
) -> Review:
    """`unfiltered` has the page and the last good one, as the module reads them."""
    content, earlier = unfiltered
    memory, html = past.memory if past else {}, content.page if isinstance(content, PageData) else content
    shots, entry_marks = _shots(page, past, unfiltered), None
    title = html.title if isinstance(html, Page) else feed_title(html) if isinstance(html, Plain) else None
    if isinstance(content, PageData):
        recipe = replace(recipe, filters=[step for step in recipe.filters if not step.only_removes])
    options = SelectorOptions(recipe.module, {} if recipe.names_json else recipe.module.selectors)
    healer = Healer(Replacements.from_memory(memory).only(written_in(recipe.filters, options.by_step)))
    # The old page is read with today's filters, so that an edit is no change.
    new, old = healer.filtered(recipe.filters, content, earlier)
    if past and old is None:
        old = _as_it_was_read(watch, past)

    def apply_filters(further: URLData) -> Content:
        found = _replaced(recipe, healer.replacements).view(further)
        options.mark(healer, found, healer.replacements)
        return _or_empty(found, further)

    is_comparable = past is not None and past.filters == watch.filters
    if isinstance(new, Unmet):
        filters = _replaced(recipe, healer.replacements).filters
        whole = _before_the_filters(recipe, page, content)
        verdict = while_unmet(new, options.replaced(healer), filters, whole, memory, page.fetched_at)
    elif is_comparable and isinstance(old, Content) and (quiet := recipe.module.unchanged(old, new, memory)):
        verdict = quiet
    else:
        if watch.check_embedded_resources and isinstance(recipe.module, Auto | Diff):
            new, old = _even_without_text(new), _even_without_text(old) if isinstance(old, Page) else old
        options.heal(healer, new, old)
        options.mark(healer, new, healer.replacements)
        options.mark(healer, old, healer.before)
        comparison = Comparison(
            old=_or_empty(old, past.page) if past and old else None,
            new=new,
            link=watch.shown_url,
            at=page.fetched_at,
            old_at=past.page.fetched_at if past else None,
            memory=memory,
            fetch=partial(_real_page, fetch) if fetch else None,
            apply_filters=apply_filters,
            checked_before=past.checked_at or past.page.fetched_at if past else None,
            rules=tuple(map(Rule.of, watch.rules)),
            tells_minor=watch.sensitivity == "high",
            shots=shots,
            has_lasted=has_lasted,
        )
        module = recipe.module_for(new, options.replaced(healer))
        verdict = module.compare(comparison)
        if not watch.filters and isinstance(recipe.module, Auto | Diff):
            verdict = verdict.joined(changes_in_the_frame(comparison))
        entry_marks = EntryMarks(module, comparison, verdict, shots) if shots and verdict.news else None
    if not is_comparable or healer.replacements.in_force != healer.before.in_force:
        verdict = replace(verdict, keeps_old=False)  # the next check might not be able to read it
    memory = noting_shell(memory, content)
    untold_doubts, memory = noting_doubts(healer.doubts, memory)
    if isinstance(content, Page) and recipe.reads_every_line:
        memory = memory | storing(content, earlier)
    else:
        memory = without_lines(memory)
    return Review(
        verdict=verdict,
        past=PreviousCheck(page, watch.filters, healer.replacements.into(memory | verdict.memory)),
        title=title or None,
        is_first=old is None,
        is_met=not isinstance(new, Unmet),
        notices=[notices.selector_healed(watch.shown_url, page.fetched_at, each) for each in healer.untold]
        + [notices.pick_in_doubt(watch.shown_url, page.fetched_at, each.text) for each in untold_doubts],
        healed=healer.selectors,
        unsure_picks=tuple(each.text for each in healer.doubts),
        markup=content.page if isinstance(content, PageData) else healer.markup,
        entry_marks=entry_marks,
    )


def _before_the_filters(recipe: Recipe, page: URLData, content: Content) -> Content:
    """A filter may change a page in place, and one that removes a part leaves it empty. So it is read again."""
    if not isinstance(content, Page) or all(step.is_condition for step in recipe.filters):
        return content
    with without_cost_check():
        return recipe.module.read(page)


def _shots(page: URLData, past: PreviousCheck | None, unfiltered: tuple[Content, Content | None]) -> Shots | None:
    new, old = (each.page if isinstance(each, PageData) else each for each in unfiltered)
    shot = Shot.of(page, new)
    return Shots(Shot.of(past.page, old) if past else None, shot) if shot else None


def _even_without_text(content: Content) -> Content:
    """A part that holds only pictures is no selector that finds nothing."""
    if isinstance(content, Page) and not (lines := as_lines(content, may_be_empty=True)).lines and embedded_in(content):
        return lines
    return content


def _real_page(fetch: Fetch, url: str) -> URLData:
    page = fetch(url)
    require_real_page(page, asked=url)
    return page


def _unfiltered(recipe: Recipe, past: PreviousCheck | None, new: Content) -> Content | None:
    """Lines that were stored for a page are of no use if the reply is now read as something else."""
    if past is None:
        return None

    def parsed() -> Content | None:
        with suppress(CheckError), without_cost_check():
            return recipe.module.read(past.page)
        return None

    may_be_stored = recipe.reads_every_line and isinstance(new, Page)
    return (stored_page(past.memory, parsed) if may_be_stored else None) or parsed()


def _as_it_was_read(watch: UserURL, past: PreviousCheck) -> Content | Unmet | None:
    """A selector that was edited after a redesign finds nothing in the old page. The filters of that time do."""
    try:
        return _replaced(Recipe.of(past.filters, watch.module), Replacements.from_memory(past.memory)).view(past.page)
    except TooSlowError:
        raise  # they once read it in time, and to start afresh would lose a change
    except CheckError:
        return None


def _replaced(recipe: Recipe, replacements: Replacements) -> Recipe:
    return replace(recipe, filters=[replaced(step, replacements) for step in recipe.filters])


def _or_empty(content: Content | Unmet, page: URLData) -> Content:
    return Lines([], page.url) if isinstance(content, Unmet) else content
