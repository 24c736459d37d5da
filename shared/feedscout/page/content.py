"""The forms that a page takes on its way through the filters."""

from dataclasses import dataclass, field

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
    language: str = ""
    """The page's language tag in lower case, or empty. It decides what `1.234` means."""


@dataclass(frozen=True)
class Plain:
    """A text that is not HTML, before it is broken into lines: JSON, XML, plain text, or the text of a PDF."""

    text: str
    media_type: str
    base: str
    language: str = ""
    is_picked: bool = field(default=False, compare=False)
    """The user asked for this very text, so none of it is noise."""

    def own_lines(self) -> list[Line] | None:
        """For a kind of text that is not read row by row, such as a feed."""
        return None


@dataclass(frozen=True)
class Lines:
    lines: list[Line]
    base: str
    language: str = field(default="", compare=False)
    is_picked: bool = field(default=False, compare=False)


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
