"""The forms that a page takes on its way through the filters."""

from dataclasses import dataclass

from selectolax.lexbor import LexborNode


@dataclass(frozen=True, slots=True)
class Line:
    """One line of text as a reader sees it."""

    text: str
    links: tuple[tuple[int, int, str], ...] = ()
    """(start, end, href as written). Positions count only the characters that are not spaces."""


@dataclass(frozen=True)
class Markup:
    """Parts of an HTML page, in page order. None lies inside another."""

    nodes: list[LexborNode]
    base: str
    selector: str | None = None
    """The selector that chose them, for error messages."""


@dataclass(frozen=True)
class Plain:
    """A text that is not HTML, before any filter has read it."""

    text: str
    media_type: str
    base: str


@dataclass(frozen=True)
class Lines:
    lines: list[Line]
    base: str


@dataclass(frozen=True)
class Opaque:
    """A file that is not text."""

    sha256: str
    size: int
    media_type: str
    name: str = ""
    url: str = ""


@dataclass(frozen=True)
class Unmet:
    """What a condition gives when it does not hold: valid, and empty. Later filters and modules never see it."""

    reason: str


Content = Markup | Plain | Lines | Opaque
