"""Pages that hold nothing until their scripts have run."""

from feedscout.filters.content import Markup
from feedscout.resilience.glance import BRIEF, Glance
from feedscout.resilience.wording import asks_for_scripts, is_placeholder, plain

_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #react-root, app-root, [ng-view], [ui-view]"
_DATA_TYPES = ("json", "template")


def is_shell(page: Glance) -> bool:
    if page.size > BRIEF or not _runs_scripts(page):
        return False
    said = [passage for passage in page.passages if not is_placeholder(passage.text)]
    if not said:  # a webcam's page or a comic has a picture and no words
        return (
            _has_empty_mount(page)
            or bool(page.passages)
            or not page.find("img:not(noscript *), video, iframe:not(noscript *)")
        )
    beyond_frame = [passage.text for passage in said if not passage.is_frame]
    if not _has_empty_mount(page):
        return False
    # Text beside an empty mount may be all that a short page has to say, unless it is just the site's name.
    return not beyond_frame or (_pleads_for_scripts(page) and all(plain(t) in plain(page.title) for t in beyond_frame))


def awaits_scripts(selected: Markup) -> bool:
    """What a selector chose in a shell is the place where the content will be drawn."""
    texts = (node.text(separator=" ").strip() for node in selected.nodes)
    return any(node.tag in ("html", "body") for node in selected.nodes) or all(map(is_placeholder, texts))


def _runs_scripts(page: Glance) -> bool:
    return any(not (script.attributes.get("type") or "").endswith(_DATA_TYPES) for script in page.find("script"))


def _has_empty_mount(page: Glance) -> bool:
    """Frameworks draw the page into an element with one of a few names."""
    texts = (mount.text(separator=" ").strip() for mount in page.find(_MOUNTS)[:5])
    return any(not text or is_placeholder(text) for text in texts)


def _pleads_for_scripts(page: Glance) -> bool:
    return any(asks_for_scripts(node.text(separator=" ")) for node in page.find("noscript")[:5])
