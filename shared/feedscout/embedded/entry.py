"""The entries about embedded files."""

from collections.abc import Sequence
from datetime import datetime
from html import escape

from feedscout.embedded.finding import INLINE
from feedscout.embedded.gallery import Change, Picture
from feedscout.model.files import PICTURE_TYPES
from feedscout.model.news import OWN_FILE, STATUS, News
from feedscout.model.resources import MISSING_AFTER, Resource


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
