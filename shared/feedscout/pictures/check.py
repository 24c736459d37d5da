"""One check of a watch's embedded files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime
from html import escape
from typing import Any

from feedscout.model.files import PICTURE_TYPES
from feedscout.model.news import OWN_FILE, STATUS, Ignored, News
from feedscout.model.resources import MAX_RESOURCES, MISSING_AFTER, PIXEL, Resource
from feedscout.page.pictures import INLINE, Embedded
from feedscout.pictures.changes import Change, Gallery, Picture, changes_between, shown_in
from feedscout.text.strings import counted


@dataclass(frozen=True)
class Viewer:
    look: Callable[[Sequence[str]], Sequence[Resource]]
    """What is at each of these addresses, in their order."""
    folder: str | None = None
    """Where the watch's copies are published, if anywhere."""


@dataclass(frozen=True, kw_only=True)
class Inspection:
    resources: tuple[Resource, ...]
    news: list[News]
    notices: list[News]
    ignored: tuple[Ignored, ...]
    memory: dict[str, Any]
    found: str


def inspect(
    embedded: Sequence[Embedded],
    viewer: Viewer,
    memory: Mapping[str, Any],
    link: str,
    at: datetime,
    *,
    in_place_only: bool,
) -> Inspection:
    """`in_place_only`: which files the page has is no news, as after an edit of the filters, or on a listing."""
    past, watched = Gallery.load(memory), embedded[:MAX_RESOURCES]
    resources = tuple(viewer.look([each.url for each in watched if not each.url.startswith(INLINE)]))
    old = past or Gallery()
    pictures, unknown = _sorted_out(watched, resources, old)
    changes = changes_between(old.pictures, pictures) if past else []
    # One that has not loaded yet may be the successor of one that has gone, so that waits.
    is_undecided = any(each.error is None and each.url not in old.unseen for each in unknown)
    waiting = [change.old for change in changes if change.old and not change.new and is_undecided]
    beyond = {each.url for each in embedded[MAX_RESOURCES:]}
    changes = [change for change in changes if _is_news(change, old, waiting, beyond, in_place_only)]
    is_fresh_start = past is None or in_place_only
    missing = [each for each in resources if each.error]
    untold = [each for each in missing if each.url not in old.missing]
    shown = [side.copy for change in changes for side in (change.new, change.old) if side]
    gallery = Gallery(
        pictures=(pictures + waiting)[: 2 * MAX_RESOURCES],
        unseen=[each.url for each in unknown if is_fresh_start or each.url in old.unseen]
        + sorted(beyond)[:MAX_RESOURCES],
        missing=[each.url for each in missing],
        shown=list(dict.fromkeys(shown + shown_in(memory))),
    )
    over = f"only the first {MAX_RESOURCES} are checked; narrow the page with a filter"
    return Inspection(
        resources=resources,
        news=[change_entry(changes, link, at, viewer.folder)] if changes else [],
        notices=[missing_notice(untold, link, at)] if untold else [],
        ignored=(Ignored(counted(len(beyond), "embedded file"), over),) if beyond else (),
        memory=gallery.dump(),
        found=counted(len(pictures) + len(unknown), "embedded file")
        + (f" of {len(embedded)} (the limit)" if beyond else ""),
    )


def _sorted_out(
    watched: Sequence[Embedded], resources: Sequence[Resource], old: Gallery
) -> tuple[list[Picture], list[Resource]]:
    """Those whose bytes are known, if only from an earlier check, and those whose bytes are not."""
    seen, earlier = {each.url: each for each in resources}, {each.url: each for each in old.pictures}
    pictures, unknown = [], []
    for each in watched:
        resource = seen.get(each.url) or Resource(each.url, each.url.removeprefix(INLINE))
        if resource.sha256 is None and each.url in earlier:
            pictures.append(replace(earlier[each.url], label=each.label, times=each.times))
        elif resource.sha256 is None:
            unknown.append(resource)
        elif resource.kind != PIXEL:
            pictures.append(Picture(each.url, each.label, each.times, resource.sha256, resource.kind))
    return pictures, unknown


def _is_news(change: Change, old: Gallery, waiting: list[Picture], beyond: set[str], in_place_only: bool) -> bool:
    if change.is_in_place:
        return True
    is_first_sight = change.old is None and change.new is not None and change.new.url in old.unseen
    is_still_there = (
        change.new is None and change.old is not None and (change.old in waiting or change.old.url in beyond)
    )
    return not (in_place_only or is_first_sight or is_still_there)


def change_entry(changes: Sequence[Change], link: str, at: datetime, folder: str | None) -> News:
    """`folder` is where the watch's copies are published, if anywhere."""
    more = f" (and {len(changes) - 1} more)" if len(changes) > 1 else ""
    html = "\n<hr>\n".join(_section(change, folder) for change in changes)
    return News(title=_headline(changes[0]) + more, link=link, published=at, html=html)


def missing_notice(resources: Sequence[Resource], link: str, at: datetime) -> News:
    rows = "".join(f"<li>{_link(each.url)}: {escape(each.error or '')}</li>" for each in resources)
    text = f"These have failed to load {MISSING_AFTER} times running. The rest of the page is still watched."
    html = f"<p>{text}</p>\n<ul>{rows}</ul>"
    return News(title="Embedded files cannot be loaded", link=link, published=at, html=html, categories=(STATUS,))


def _headline(change: Change) -> str:
    picture = change.new or change.old
    assert picture, "a change has a side"
    noun = "Picture" if picture.kind in PICTURE_TYPES or picture.url.startswith(INLINE) else "Embedded file"
    verb = "changed" if change.old and change.new else "added" if change.new else "removed"
    is_renamed = change.old and change.old.label != picture.label
    return f"{noun} {verb}: {f'{change.old.label} → ' if change.old and is_renamed else ''}{picture.label}"


def _section(change: Change, folder: str | None) -> str:
    sides = [(name, side) for name, side in (("Before", change.old), ("After", change.new)) if side]
    address = sides[-1][1].url
    link = "" if address.startswith(INLINE) else f"<br>{_link(address)}"
    heading = f"<p><strong>{escape(_headline(change))}</strong>{link}</p>"
    return "\n".join([heading, *(_shown(name, side, folder) for name, side in sides)])


def _shown(name: str, picture: Picture, folder: str | None) -> str:
    if folder is None or picture.url.startswith(INLINE):
        return f"<p>{name}: SHA-256 <code>{escape(picture.sha256)}</code></p>"
    address = f"{OWN_FILE}{folder}{picture.copy}"
    if picture.kind in PICTURE_TYPES:
        return f'<p>{name}:<br><img src="{address}" alt="{name}: {escape(picture.label)}"></p>'
    return f'<p>{name}: <a href="{address}">download</a></p>'


def _link(url: str) -> str:
    return f'<a href="{escape(url)}">{escape(url)}</a>'
