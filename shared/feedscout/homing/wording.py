"""A file name, folder path or link text, split into what stays between editions and what changes."""

import re
import unicodedata
from functools import cached_property

from rapidfuzz.distance import OSA

from feedscout.homing.dates import Date, date_in
from feedscout.homing.vocabulary import FILLER, GENERIC, LABELS, LANGUAGES, MONTHS, SEASONS, SYSTEMS, WEAK_LABELS

MAX_LENGTH = 300
"""Characters read of each part of an address, which bounds the cost of a link."""

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9]{5,}")
_HASH = re.compile(r"g?(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z]{2})(?=[A-Z][a-z]{2})")
_ACCENT = re.compile("[\u0300-\u036f]")
_WORD = re.compile(r"[^\W\d_]+")
_LETTER_SUFFIX = re.compile(r"(\d\.\d+|(?<!\d)20\d\d)([a-z])(?![a-z\d])")
_DATE_START = rf"[-_ ]?\d\d?[-_ ](?:(?:\d\d?[-_ ])?20\d\d(?![-_ ]?\d)|\d\d[-_ ]\d\d(?![-_ ]?\d)|{'|'.join(MONTHS)})"
_LABELLED = re.compile(
    rf"(?<![a-z])({'|'.join(sorted(LABELS))}|(?:{'|'.join(sorted(WEAK_LABELS))})(?!{_DATE_START}))"
    r"[-_ ]?(\d{1,3}[a-z]?)(?![a-z\d]|\.\d)"
)
_STAGE = re.compile(
    r"(?<![a-z])(alpha|beta|rc|preview|nightly|snapshot|canary|insiders?|unstable|experimental|draft|pre[-_ ]?release)"
    r"(?![a-z])[-_. ]?(\d{1,3}(?![\d]|\.\d))?"
    r"|(?<=\d)[-_.~+]?(dev|pre|test|ea|(?<=\d)[ab](?=\d))(?![a-z])[-_.]?(\d{1,3}(?!\d))?"
)
# In order of trust: some publishers write win32 for every Windows build.
_PROCESSORS = {
    "arm64": r"arm[-_ ]?64|aarch[-_ ]?64|apple[-_ ]silicon",
    "arm": r"(?<![a-z])arm(?:v\d+l?|hf|el|32)?(?![a-z])",
    "other": r"(?<![a-z])(?:(?:ppc|mips|riscv)(?:64)?(?:le|el)?|s390x?|loong(?:arch)?64|universal2?)(?![a-z])",
    "x64": r"x86[-_ ]64(?:[-_ ]?bits?)?|amd[-_ ]?64|x64|(?<![\d.])64[-_ ]?b(?:its?)?(?![a-z])",
    "x86": r"x86|x32|(?<![a-z])i[3-6]86|ia32|(?<![\d.])32[-_ ]?b(?:its?)?(?![a-z])|(?<=[a-z][-_])386(?![\d.])",
    "x64 ": r"(?<![a-z])(?:(?<=win)|w)64|(?<=win)64",
    "x86 ": r"(?<![a-z])w32|(?<=win)32",
}
_PROCESSOR = re.compile("|".join(f"({pattern})(?!\\d)" for pattern in _PROCESSORS.values()))
_PROCESSOR_NAMES = [name.strip() for name in _PROCESSORS]


class Wording:
    """Each part is worked out when first asked for, as most links are dismissed on their words alone."""

    def __init__(self, raw: str, *, has_versions: bool = False) -> None:
        self.has_versions = has_versions
        plain = raw if raw.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", raw))
        text = _CAMEL.sub(" ", _RUN.sub(_unless_opaque, UUID.sub("§", plain[:MAX_LENGTH]))).lower()
        found = [(match.lastindex or 1, match[0]) for match in _PROCESSOR.finditer(text)]
        self.processor = ""
        if found:
            position, spelling = min(found)
            self.processor = spelling if _PROCESSOR_NAMES[position - 1] == "other" else _PROCESSOR_NAMES[position - 1]
            text = _PROCESSOR.sub(" ", text)
        self.text = text
        """In lower case, without the processor, and with § for each opaque token."""

    @cached_property
    def stage(self) -> tuple[str, int] | None:
        """The kind of pre-release and its number."""
        marks = list(_STAGE.finditer(self.text))
        return (marks[-1][1] or marks[-1][3], int(marks[-1][2] or marks[-1][4] or 0)) if marks else None

    @cached_property
    def labels(self) -> dict[str, str]:
        """As in {"route": "12"}."""
        return {label: number.lstrip("0") for label, number in _LABELLED.findall(self.text)}

    @cached_property
    def core(self) -> str:
        """Without stage and labelled numbers. The letter in 1.1.1w becomes a last number."""
        text = _LABELLED.sub(r"\1 ", _STAGE.sub(" ", self.text))
        return _LETTER_SUFFIX.sub(lambda match: f"{match[1]}.{ord(match[2])}", text)

    @cached_property
    def all_words(self) -> tuple[str, ...]:
        return tuple(word for word in _WORD.findall(self.core) if word not in MONTHS and word not in SEASONS)

    @cached_property
    def words(self) -> tuple[str, ...]:
        """Those that say which file this is, with one spelling for each system and language."""
        words = self.all_words
        # A lone last letter names a part, as in appendix-b, where v2 or b6 would number an edition.
        part = re.search(r"[a-z][-_ ]([a-z])(?:$|[-_ ])", self.core)
        kept = (word for word in words if word not in FILLER or (part and word == part[1] != "v"))
        return tuple(SYSTEMS.get(word) or LANGUAGES.get(word, word) for word in kept)

    @property
    def is_generic(self) -> bool:
        """True of "Download PDF", and of no words at all."""
        return GENERIC.issuperset(self.words)

    @cached_property
    def skeleton(self) -> str:
        """The same for two texts that differ only in figures, months and opaque tokens."""
        text = _WORD.sub(lambda word: "0" if word[0] in MONTHS or word[0] in SEASONS else word[0], self.core)
        return re.sub(r"\d+", "#", text)

    @cached_property
    def date(self) -> Date | None:
        return date_in(self.core, has_versions=self.has_versions)


def _unless_opaque(run: re.Match[str]) -> str:
    """Hashes, and random strings, which change between letters, capitals and digits more often than names do."""
    token = run[0]
    if token.isdigit():
        return token if len(token) <= 20 else "§"
    if _HASH.fullmatch(token) and not re.fullmatch(r"\d{6,8}[a-f]|[a-f]{3,4}\d{4}|\d*(dec|feb)\d+", token.lower()):
        return "§"
    pieces = _PIECE.findall(token)
    if len(token) < 7:
        is_mixed = not (token.isalpha() or token.islower() or token.isupper())
        is_wordless = len(pieces) >= 3 and not re.search(r"[a-zA-Z][a-z]{2}|[A-Z]{3}|x64|x86|^v\d", token)
        return "§" if is_mixed and is_wordless else token
    words = sum(len(piece) for piece in pieces if piece.isalpha() and len(piece) > 3)
    return "§" if len(pieces) >= 6 and len(token) < 2.5 * len(pieces) and words < len(token) / 2 else token


def differences(one: Wording, other: Wording) -> tuple[list[str], list[str]]:
    """The words that only the one has, and only the other. Spacing and a slip in a long word do not count."""
    if "".join(one.words) == "".join(other.words) or "".join(one.all_words) == "".join(other.all_words):
        return [], []
    lost, gained = _unmatched(one.words, other.words), _unmatched(other.words, one.words)
    return ([], []) if "".join(lost) == "".join(gained) else (lost, gained)


def _unmatched(words: tuple[str, ...], others: tuple[str, ...]) -> list[str]:
    return [
        word
        for word in dict.fromkeys(words)
        if word not in others and not any(_is_respelt(word, other) for other in others if other not in words)
    ]


def _is_respelt(word: str, other: str) -> bool:
    if min(len(word), len(other)) >= 3 and (word == f"{other}s" or other == f"{word}s"):
        return True
    return min(len(word), len(other)) >= 7 and word[0] == other[0] and OSA.distance(word, other, score_cutoff=1) <= 1


def overlap(one: Wording, other: Wording) -> float:
    """The share of the two texts' letters that are in common words, from 0 to 1."""
    total = sum(map(len, {*one.words})) + sum(map(len, {*other.words}))
    lost, gained = differences(one, other)
    return 1 - sum(map(len, lost + gained)) / total if total else 1.0
