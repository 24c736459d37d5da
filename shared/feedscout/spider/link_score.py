"""How likely a link is to lead to the file's parent page. One point is about a doubling of the odds."""

import heapq
import math
import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from urllib.parse import urlsplit

from feedscout.cpu_limit import check_cpu_limit
from feedscout.page.links import Link
from feedscout.spider import crawlwords as lexicon
from feedscout.spider.traps import file_kind, is_calendar

MAX_WORDS = 12
MAX_LABELS = 20_000
_SIFTED = 200
"""Characters at the end of an address."""


@dataclass
class Usage:
    """What the site's links have said so far, which tells a rare word from one that is everywhere."""

    links: int = 0
    words: dict[str, int] = field(default_factory=dict)
    """For each word of the file's address, the links that had it."""
    labels: dict[str, int] = field(default_factory=dict)
    """For each link text, by checksum, the addresses that it has led to."""


@dataclass(frozen=True)
class Reading:
    """What one link says, before its words are weighed."""

    shared: frozenset[str]
    """Words of the file's address that are in the link's text or last segment."""
    above: frozenset[str]
    """Those that are only in its folders."""
    label: str
    points: float


class Nose:
    def __init__(self, known_url: str, usage: Usage) -> None:
        self._usage = usage
        parts = urlsplit(known_url)
        *self._folders, name = parts.path.split("/")[1:]
        self._kind = file_kind(known_url)
        in_folders = [word for word in lexicon.words_of("/".join(self._folders)) if word not in lexicon.STORAGE]
        values = [part.partition("=")[2] for part in parts.query.split("&") if len(part) < 80]
        in_name = lexicon.words_of(" ".join([name, *values]))
        telling = [word for word in [*in_name, *in_folders] if lexicon.is_telling(word) and word != self._kind]
        self._words = list(dict.fromkeys(telling))[:MAX_WORDS]
        themes = {*map(lexicon.theme_of, self._words), lexicon.THEME_OF_KIND.get(self._kind or "")}
        self._themes = {theme for theme in themes if theme} - lexicon.ANY_FILE
        self._akin = lru_cache(maxsize=8192)(self._find_akin)

    def read(self, link: Link) -> Reading:
        check_cpu_limit()
        parts = urlsplit(link.url)
        folders, _, name = parts.path.rstrip("/").rpartition("/")
        text = lexicon.words_of(link.text)
        own = {*text, *lexicon.words_of(f"{name} {parts.query}")}
        outer = set(lexicon.words_of(folders))
        shared = self._shared(own)
        points = (
            max(self._theme(own), self._theme(outer) / 3)
            + self._nearness(parts.path)
            - self._dullness(own | outer)
            - _bulk(link.url, text)
        )
        label = " ".join(word for word in text if not word.isdigit())
        return Reading(
            shared, self._shared(outer) - shared, f"{zlib.crc32(label.encode()):x}" if link.text else "", points
        )

    def shortlist(self, urls: Sequence[str], most: int) -> Sequence[str]:
        """A first sifting, by words alone. The rest still count toward how rare a word is."""
        if len(urls) <= most:
            return urls

        def interest(url: str) -> tuple[float, int]:
            check_cpu_limit()
            words = set(lexicon.words_of(url.split("/", 3)[-1][-_SIFTED:]))
            return len(self._shared(words)) + self._theme(words) / 4, -url.count("/")

        self._usage.links += len(urls) - most
        return heapq.nlargest(most, urls, key=interest)

    def learn(self, readings: Iterable[Reading]) -> int:
        """Count links to addresses that are new to the crawl. Returns how many of their texts are new as well."""
        usage, novelty = self._usage, 0
        for reading in readings:
            usage.links += 1
            novelty += bool(reading.label) and reading.label not in usage.labels
            for word in sorted(reading.shared | reading.above):
                usage.words[word] = usage.words.get(word, 0) + 1
            if reading.label and (reading.label in usage.labels or len(usage.labels) < MAX_LABELS):
                usage.labels[reading.label] = usage.labels.get(reading.label, 0) + 1
        return novelty

    def promise(self, reading: Reading) -> float:
        words = math.fsum(map(self._weight, reading.shared)) + math.fsum(map(self._weight, reading.above)) / 2
        return reading.points + words - self._staleness(reading.label)

    def richness(self, links: Sequence[Link]) -> float:
        """Files of a kind are kept together, so a page that has the file's kin is near its parent."""
        kin = [link.url for link in links if self._kind and file_kind(link.url) == self._kind]
        counts = Counter(urlsplit(url).path.split("/")[1:-1] == self._folders for url in kin)
        is_own_folder = any(word not in lexicon.STORAGE for word in lexicon.words_of("/".join(self._folders)))
        return min(len(kin), 4) / 8 + (1.0 if counts[True] and is_own_folder else 0.0)

    def _find_akin(self, word: str) -> tuple[str, ...]:
        return tuple(own for own in self._words if lexicon.are_akin(own, word))

    def _shared(self, words: set[str]) -> frozenset[str]:
        return frozenset(own for word in words for own in self._akin(word))

    def _weight(self, word: str) -> float:
        """A word of the file's name counts by its rarity: the site's own name is in every address."""
        rarity = math.log2((self._usage.links + 100) / (self._usage.words.get(word, 0) + 1))
        return min(rarity, 8.0) * (0.15 if word.isdigit() else 0.6)

    def _theme(self, words: set[str]) -> float:
        """Rates are found under Prices, any file under Downloads, and a file of unknown theme under any theme."""
        themes = {theme for word in words if (theme := lexicon.theme_of(word))}
        if themes & self._themes:
            return 4.0
        if themes & lexicon.ANY_FILE:
            return 3.0
        return (0.5 if self._themes else 3.0) if themes else 0.0

    def _nearness(self, path: str) -> float:
        """A file often lies in or below its page's folder."""
        names = path.strip("/").split("/")
        common = 0
        while common < min(len(names), len(self._folders)) and names[common] == self._folders[common]:
            common += 1
        if not self._shared(set(lexicon.words_of("/".join(names[:common])))):
            return 0.0
        return min(common, 4) + (1.0 if common == len(names) else 0.0)

    def _dullness(self, words: set[str]) -> float:
        """Every site has these pages, and they hold no files unless the file is named for them."""
        return 2.0 if any(not self._akin(word) for word in words & lexicon.DULL) else 0.0

    def _staleness(self, label: str) -> float:
        """A text that has led to many addresses, such as Next or a filter's name, marks an endless series."""
        return min(math.log2(self._usage.labels.get(label, 1)) / 2, 2.5)


def _bulk(url: str, text: Sequence[str]) -> float:
    """Days, filtered views and articles with a sentence for a title are most of a site, and seldom a file's home."""
    return 2.0 * is_calendar(url) + 0.5 * min(url.count("&"), 4) + 0.25 * min(max(len(text) - 4, 0), 4)
