"""Pages that show nothing until their scripts have run."""

from selectolax.lexbor import LexborNode

from feedscout.blocked.glance import Glance
from feedscout.blocked.phrases import asks_for_scripts, is_placeholder, plain
from feedscout.page.content import Markup

_MOUNTS = "#root, #app, #__next, #__nuxt, #___gatsby, #q-app, #react-root, app-root, [ng-view], [ui-view]"
_MEDIA = ":is(img, video, iframe):not(noscript *)"
_DATA_TYPES = ("json", "template")


def is_shell(page: Glance) -> bool:
    if page.root is None or not _runs_scripts(page):
        return False
    said = [passage for passage in page.passages if not is_placeholder(passage.text)]
    if not has_empty_mount(page.root):
        is_a_picture = not page.passages and page.find(_MEDIA)  # a webcam or a comic needs no words
        return not said and not is_a_picture
    # Text beside an empty mount may be all that a short page has to say, unless it is just the site's name.
    beyond_frame = [passage.text for passage in said if not passage.is_frame]
    if not beyond_frame:
        headlines = (passage.text for passage in said if passage.tag == "h1" and not passage.is_link)
        return _pleads_for_scripts(page) or all(plain(text) in plain(page.title) for text in headlines)
    return _pleads_for_scripts(page) and all(plain(text) in plain(page.title) for text in beyond_frame)


def awaits_scripts(selected: Markup) -> bool:
    """What a selector chose in a shell is the whole of it, or the place where the content will be drawn."""
    texts = (node.text(separator=" ").strip() for node in selected.nodes)
    return any(node.tag in ("html", "body") for node in selected.nodes) or all(map(is_placeholder, texts))


def has_empty_mount(root: LexborNode) -> bool:
    """Frameworks draw the page into an element with one of a few names."""
    texts = (mount.text(separator=" ").strip() for mount in root.css(_MOUNTS)[:5])
    return any(not text or is_placeholder(text) for text in texts)


def _runs_scripts(page: Glance) -> bool:
    return any(not (script.attributes.get("type") or "").endswith(_DATA_TYPES) for script in page.find("script"))


def _pleads_for_scripts(page: Glance) -> bool:
    return any(asks_for_scripts(node.text(separator=" ")) for node in page.find("noscript")[:5])
