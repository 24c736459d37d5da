"""Signs that a link is another variant of a file, however alike the two addresses are."""

import re
from collections.abc import Mapping

from feedscout.locator.shape import Shape
from feedscout.locator.vocabulary import ALTERNATIVES, COMPANIONS, LANGUAGES, REGIONS, SIDECAR_FORMATS, SYSTEMS
from feedscout.locator.wording import differences

_BARE_BITS = re.compile(r"(?<!\d)(?<!\d[._])(32|64)(?!\.?\d)")
_CHANNEL_FOLDER = re.compile(r"(?:^|/)(?:dev|testing|test|edge|daily)(?:/|$)")


def other_variant(known: Shape, link: Shape, *, is_vouched_for: bool = False) -> str | None:
    """Why the link is a different file, as a sentence for the user. A link's text may vouch for its kind."""
    signs = [_format, _pre_release, _processor, _system, _language, _region, _packaging, _label]
    if known.outline == link.outline:
        signs = [_pre_release, _processor, _label]  # with the same words, the rest cannot apply
    elif not is_vouched_for:
        signs.append(_companion)
    return next((reason for sign in signs if (reason := sign(known, link))), None)


def is_pre_release(shape: Shape) -> bool:
    return bool(shape.name.stage or shape.folder.stage or _CHANNEL_FOLDER.search(shape.folder.text))


def _format(known: Shape, link: Shape) -> str | None:
    """Whoever reads a CSV file cannot use a PDF in its place."""
    if link.format == known.format:
        return None
    if link.format in SIDECAR_FORMATS:
        return "It is a checksum or signature."
    if link.is_page:
        return "It is a web page."
    return f"It is in another format ({link.format})." if link.format and known.format else None


def _pre_release(known: Shape, link: Shape) -> str | None:
    """Whoever began with a stable release follows stable ones. A product may itself be named Alpha."""
    if known.folder.stage or _CHANNEL_FOLDER.search(known.folder.text):
        return None
    stage, own = link.name.stage or link.folder.stage, known.name.stage
    if own and (not known.name.text.startswith(own[0]) or not stage or stage[0] == own[0]):
        return None
    return "It is a pre-release." if is_pre_release(link) else None


def _processor(known: Shape, link: Shape) -> str | None:
    """A build for one processor does not run on another, and an unmarked build is often the other one."""
    ours, theirs = _stated_processor(known), _stated_processor(link)
    if known.is_program:
        our_bits, their_bits = _bare_bits(known), _bare_bits(link)
        # Between data-63.zip and data-64.zip the number counts editions.
        if (our_bits and their_bits) or known.name.skeleton != link.name.skeleton:
            ours, theirs = known.name.processor or our_bits or ours, link.name.processor or their_bits or theirs
    return "It is for another architecture." if ours != theirs else None


def _stated_processor(shape: Shape) -> str:
    return shape.name.processor or shape.folder.processor or shape.query.processor


def _bare_bits(shape: Shape) -> str:
    bits = _BARE_BITS.search(shape.name.text)
    return {"32": "x86", "64": "x64"}[bits[1]] if bits else ""


def _marks(shape: Shape, meanings: Mapping[str, str]) -> set[str]:
    """Those in the name, or failing that, in the folders and parameters."""
    named = {meanings[word] for word in shape.name.words if word in meanings}
    return named or {meanings[word] for word in shape.folder.words + shape.query.words if word in meanings}


def _system(known: Shape, link: Shape) -> str | None:
    """A publisher with one system may begin or cease to name it, and then it is mostly Windows."""
    ours, theirs = _marks(known, SYSTEMS), _marks(link, SYSTEMS)
    if ours == theirs or ours & theirs or not known.is_program:
        return "It is for another operating system." if ours and theirs and not ours & theirs else None
    is_implied = not (ours and theirs) and (ours | theirs == {"windows"} or known.format in ("dmg", "deb", "rpm"))
    return None if is_implied else "It is for another operating system."


def _languages(shape: Shape) -> set[str]:
    """A two-letter code inside a name is more often a word, as in plan-de-ville."""
    words = shape.name.all_words
    named = {word for word in words if len(word) > 3} | {*words[:1], *words[-2:]}
    placed = {
        re.sub(r"[-_ ][a-z]{2}$", "", part) for part in re.split("[/=&]", f"{shape.folder.text}/{shape.query.text}")
    }
    return {LANGUAGES[word] for word in named | placed if word in LANGUAGES}


def _language(known: Shape, link: Shape) -> str | None:
    """Translations share all but a word. English often goes unmarked."""
    ours, theirs = _languages(known), _languages(link)
    lost, gained = ours - theirs - {*link.name.words}, theirs - ours - {*known.name.words}
    return "It is in another language." if (lost | gained) - {"en"} else None


def _region(known: Shape, link: Shape) -> str | None:
    """Regional cuts share all but a word, too."""
    ours, theirs = _marks(known, REGIONS), _marks(link, REGIONS)
    lost, gained = differences(known.name, link.name)
    is_named = any(word in REGIONS for word in lost + gained)
    return "It is for another region." if ours != theirs and (is_named or (ours and theirs)) else None


def _companion(known: Shape, link: Shape) -> str | None:
    """Sources, symbols and notes are named after the file that they come with."""
    lost, gained = ({COMPANIONS[w] for w in words if w in COMPANIONS} for words in differences(known.name, link.name))
    return f"It is another kind of file: only one of the two says “{min(lost ^ gained)}”." if lost ^ gained else None


def _packaging(known: Shape, link: Shape) -> str | None:
    """An installer and a portable copy are offered side by side, as are a CSV and a shapefile in zip files."""
    for meanings in ALTERNATIVES:
        ours, theirs = ({meanings[word] for word in shape.name.words if word in meanings} for shape in (known, link))
        if ours and theirs and not ours & theirs:
            return f"It is packed another way ({min(theirs)})."
    return None


def _label(known: Shape, link: Shape) -> str | None:
    """Route 14 is no edition of route 12."""
    theirs = link.folder.labels | link.query.labels | link.name.labels
    for label, number in (known.folder.labels | known.query.labels | known.name.labels).items():
        if theirs.get(label, number) != number:
            return f"It is for {label} {theirs[label]}, not {number}."
    return None
