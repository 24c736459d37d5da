"""A file name, folder path or link text, split into what stays between editions and what changes."""

import re
from functools import cached_property, lru_cache

from rapidfuzz.distance import OSA

from feedscout.locator.vocabulary import FILLER, GENERIC, LABELS, LANGUAGES, SYSTEMS, WEAK_LABELS
from feedscout.text.dates import is_weekday
from feedscout.text.name_dates import MONTHS, SEASONS, Date, date_in
from feedscout.text.strings import without_accents
from feedscout.text.words import split_camel_case

MAX_LENGTH = 200
"""Characters read of each part of an address, which bounds the cost of a link."""
_MAX_PAIRS = 16
"""Texts that differ in more pairs of words are unlike, however those are spelt."""

UUID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}", re.IGNORECASE)
_RUN = re.compile(r"[A-Za-z0-9]{5,}")
_HASH = re.compile(r"g?(?=.*\d)(?=.*[a-f])[0-9a-f]{7,}", re.IGNORECASE)
_PIECE = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"[^\W\d_]+")
_PART = re.compile(r"(?:[a-z]|\d(?=..$))[-_ ]([a-z])(?:$|[-_ ])")
_NUMBER = re.compile(r"\d+")
_VERSION = re.compile(r"(?<!\d)\d+(?:\.\d+)+")
_DOTTED_DATE = re.compile(r"\d\d?\.\d\d?\.(?:19|20)\d\d|(?=0|...0)\d\d\.\d\d\.\d\d")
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
_PROCESSOR_HINT = re.compile("32|64|86|arm|apple|ppc|mips|riscv|s390|universal")  # far cheaper to search for
_PROCESSOR_NAMES = [name.strip() for name in _PROCESSORS]


class Wording:
    """Each part is worked out when first asked for, as most links are dismissed on their words alone."""

    def __init__(self, raw: str, *, has_versions: bool = False) -> None:
        self.has_versions = has_versions
        plain = without_accents(raw)
        text = split_camel_case(_RUN.sub(_unless_opaque, UUID.sub("§", plain[:MAX_LENGTH])), " ").lower()
        self.processor = ""
        if _PROCESSOR_HINT.search(text) and (found := [(m.lastindex or 1, m[0]) for m in _PROCESSOR.finditer(text)]):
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
        if any(map(is_weekday, words)) and self.date and len(self.date.read("ymd")) == 3:
            words = tuple(word for word in words if not is_weekday(word))
        # A lone last letter names a part, as in appendix-b, where v2 or b6 would number an edition.
        part = _PART.search(self.core)
        kept = (word for word in words if word not in FILLER or (part and word == part[1] != "v"))
        return tuple(SYSTEMS.get(word) or LANGUAGES.get(word, word) for word in kept)

    @cached_property
    def vocabulary(self) -> dict[str, int]:
        """Each word once, in order, with its length."""
        return {word: len(word) for word in self.words}

    @cached_property
    def spellings(self) -> tuple[str, str]:
        """Run together, with and without filler, since a word may be filler only when it stands alone."""
        return "".join(self.words), "".join(self.all_words)

    @cached_property
    def numbers(self) -> list[int]:
        return numbers_in(self.core)

    @cached_property
    def versions(self) -> list[list[int]]:
        return [numbers_in(found) for found in _VERSION.findall(self.core) if not _DOTTED_DATE.fullmatch(found)]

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


@lru_cache(maxsize=256)
def wording_of(raw: str, has_versions: bool = False) -> Wording:
    """The links of a page share few folders and texts, which are then read once."""
    return Wording(raw, has_versions=has_versions)


def numbers_in(text: str) -> list[int]:
    return [int(number) for number in _NUMBER.findall(text)]


def _unless_opaque(run: re.Match[str]) -> str:
    """Hashes, and random strings, which change between letters, capitals and digits more often than names do."""
    token = run[0]
    if token.isalpha() and (token.islower() or token.istitle()):
        return token
    if token.isdigit():
        return token if len(token) <= 20 else "§"
    if _HASH.fullmatch(token) and not re.fullmatch(r"\d{6,8}[a-f]|[a-f]{3,4}\d{4}|\d*(dec|feb)\d+", token.lower()):
        return "§"
    pieces = _PIECE.findall(token)
    if len(token) < 7:
        is_mixed = not (token.isalpha() or token.islower() or token.isupper())
        is_wordless = len(pieces) >= 3 and not re.search(r"[a-zA-Z][a-z]{2}|[A-Z]{3}|x64|x86|^v\d", token)
        is_hash = len(pieces) >= 3 and re.fullmatch("[0-9a-f]{6}", token) and not re.search("dec|feb", token)
        return "§" if is_hash or (is_mixed and is_wordless) else token
    words = sum(len(piece) for piece in pieces if piece.isalpha() and len(piece) > 3)
    return "§" if len(pieces) >= 6 and len(token) < 2.5 * len(pieces) and words < len(token) / 2 else token


def differences(one: Wording, other: Wording) -> tuple[list[str], list[str]]:
    """The words that only the one has, and only the other. Spacing and a slip in a long word do not count."""
    if one.words == other.words or one.spellings[0] == other.spellings[0] or one.spellings[1] == other.spellings[1]:
        return [], []
    lost = [word for word in one.vocabulary if word not in other.vocabulary]
    gained = [word for word in other.vocabulary if word not in one.vocabulary]
    if len(lost) * len(gained) <= _MAX_PAIRS:
        respelt = {word for a in lost for b in gained if _is_respelt(a, b) for word in (a, b)}
        if respelt:
            lost, gained = ([word for word in words if word not in respelt] for words in (lost, gained))
    return ([], []) if "".join(lost) == "".join(gained) else (lost, gained)


def _is_respelt(word: str, other: str) -> bool:
    if min(len(word), len(other)) >= 3 and (word == f"{other}s" or other == f"{word}s"):
        return True
    return min(len(word), len(other)) >= 7 and word[0] == other[0] and OSA.distance(word, other, score_cutoff=1) <= 1


def overlap(one: Wording, other: Wording) -> float:
    """The share of the two texts' letters that are in common words, from 0 to 1."""
    lost, gained = differences(one, other)
    if not lost and not gained:
        return 1.0
    return 1 - sum(map(len, lost + gained)) / (sum(one.vocabulary.values()) + sum(other.vocabulary.values()))
