"""Spotting dates by their shape, which is quick and needs no language data."""

import re

_YEAR = r"(?P<year>(?:19|20)\d\d|[^\D0-9]{4})(?!\d)"
_DAY = r"(?P<day>\d{1,2})(?:st|nd|rd|th|er|º|°)?(?!\d)"
_WORD = r"(?P<word>(?:[^\W\d_]|[\u0900-\u0dff]){3,14})"
# Without a year, only a likely month tells "5 May" from "5 min".
_MONTH = (
    r"(?P<word>(?:jan|jän|feb|f[eé]v|m[aä]r|maa|mrt|a[pbv]r|ma[yigj]|mei|ju[nli]|aug|ago|aoû|se[pt]|o[ckut]t|nov|"
    r"d[eéi][czs]|ene|gen|giu|lug|янв|фев|мар|апр|ма[йя]|июн|июл|авг|сен|окт|ноя|дек)"
    r"(?:[a-zа-я]?|uary?|ruary?|uari|ruari|ch|il|ust|ustus|[a-z]?[eio][mn]?b(?:er|re|ro)|[eo]mber|[vr]?ier|let|"
    r"[a-z]?[ez]i?ro|zo|ço|[ihg]o|gio|gno|lio|sto|r?aio|naio|ile|rt|ubre|[а-я]{2,5}))(?!\w)"
)
_OF = r"[\s.,/-]{1,4}(?:(?:de|del|of)\s)?"
_START = r"(?<![\d.:/-])"

YEAR_FIRST = re.compile(
    rf"(?<!\d){_YEAR}\s?(?P<mark>[-/.]|(?=[年년])).?\s?(?<![\d])(?P<month>\d\d?)\s?(?:(?P=mark)(?<=[-/.])|[月월])"
    r"\s?(?P<day>\d\d?)(?!\d)\s?[日일]?"
)
NUMERIC = re.compile(
    rf"{_START}(?P<one>\d\d?)(?P<mark>[-/.]) ?(?P<two>\d\d?)(?P=mark) ?(?P<year>(?:19|20)\d\d|(?<! )\d\d)(?!\.?\d)"
)
WORDED = (
    re.compile(rf"(?<![\d:]){_DAY}(?:{_OF})?{_WORD}{_OF}{_YEAR}"),
    re.compile(rf"(?<!\w){_WORD}[\s.]{{1,3}}{_DAY}[\s.,/]{{1,4}}{_YEAR}"),
    re.compile(rf"(?<!\d){_YEAR}[\s.,/-]{{1,3}}(?:m\. )?{_WORD}[\s./-]{{1,3}}{_DAY}(?!:)"),
    re.compile(rf"(?<!\d){_DAY}\s[Tt]háng\s(?P<month>\d\d?)(?:,|\snăm)?\s{_YEAR}"),
    re.compile(rf"(?<![\d:]){_DAY}(?:-|\s){_MONTH}(?:-|,?\s['’])(?P<year>\d\d)(?![\d:])", re.IGNORECASE),
)
YEARLESS = (
    re.compile(rf"(?<![\w:]){_DAY}{_OF}{_MONTH}", re.IGNORECASE),
    re.compile(rf"(?<!\w){_MONTH}[\s.]{{1,3}}{_DAY}(?!:)", re.IGNORECASE),
    re.compile(r"(?<!\d)(?P<month>\d\d?)\s?[月월]\s?(?P<day>\d\d?)\s?[日일]"),
    re.compile(r"^[\[(]?(?P<month>[01]\d)-(?P<day>[0-3]\d)[\])]?(?= \d\d:|$)"),
)
MONTH_AND_YEAR = re.compile(rf"(?<!\w){_MONTH}{_OF}{_YEAR}", re.IGNORECASE)
RELATIVE = re.compile(
    r"\b(?:\d{1,3}|an?|one)\s?\w{1,12}\.?\s(?:ago|fa|geleden|sedan|siden|sitten|temu|назад|тому|önce|atrás|"
    r"(?:yang\s)?lalu|trước)\b|\b(?:vor|hace|há|il y a|před|acum)\s(?:\d{1,3}|eine[mr]|un[ae]?|uma?)\s?[^\W\d]{1,10}|"
    r"\d{1,3}\s?(?:秒|分钟|分鐘|分|小时|小時|時間|天|日|周|週間|个月|[かヶ]月|年|분|시간|일|주)\s?[前전]|"
    r"\b(?:just now|today|yesterday|heute|gestern|aujourd['’]hui|hoy|ayer|hoje|ontem|oggi|ieri|vandaag|gisteren|"
    r"сегодня|вчера|dzisiaj|wczoraj)\b(?=\W*$|\W+(?:\w{1,4} )?\d)|^hier(?=\W*$|\W+(?:à )?\d)|"
    r"(?:今天|昨天|今日|昨日)(?!\D)",
    re.IGNORECASE,
)
IN_ADDRESS = re.compile(r"(?<![\da-z])((?:19|20)\d\d)([/-]?)(0[1-9]|1[0-2])\2(0[1-9]|[12]\d|3[01])(?![\da-z])")
CLOCK = re.compile(r"(?<![\d:])([01]?\d|2[0-3]):([0-5]\d)(?::([0-5]\d))?\s?(?:([ap])\.?m\b\.?)?", re.IGNORECASE)

_MOST_READ = 5000
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"[^\W\d_]")
_DATE_WORDS = re.compile(
    r"\b(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?|posted|published|updated|on|at|uhr)\b", re.I
)


def full_date(text: str) -> re.Match[str] | None:
    """The first date with a day, a month and a year."""
    if not _DIGIT.search(text := text[:_MOST_READ]):
        return None
    found = [match for shape in (YEAR_FIRST, NUMERIC, *WORDED) if (match := shape.search(text)) and _is_likely(match)]
    return min(found, key=lambda match: (not _has_likely_month(match), match.start()), default=None)


def partial_date(text: str) -> re.Match[str] | None:
    """The first that needs the time of the check, or lacks its day."""
    text = text[:_MOST_READ]
    return next((match for shape in (RELATIVE, *YEARLESS, MONTH_AND_YEAR) if (match := shape.search(text))), None)


def is_only_date(text: str) -> bool:
    """It has no more words than go with a date, such as its weekday."""
    match = (full_date(text) or partial_date(text)) if len(text) < 60 else None
    rest = CLOCK.sub("", f"{text[: match.start()]} {text[match.end() :]}") if match else text
    return match is not None and len(_LETTER.findall(_DATE_WORDS.sub("", rest))) <= 3


def is_month(word: str) -> bool:
    return re.fullmatch(_MONTH, word, re.IGNORECASE) is not None


def _has_likely_month(match: re.Match[str]) -> bool:
    word = match.groupdict().get("word")
    return word is None or is_month(word)


def _is_likely(match: re.Match[str]) -> bool:
    parts = match.groupdict()
    if match.re is not NUMERIC:
        return 1 <= int(parts["day"]) <= 31 and 1 <= int(parts.get("month") or 1) <= 12
    low, high = sorted((int(parts["one"]), int(parts["two"])))
    is_version = parts["mark"] == "." and len(parts["year"]) == 2 and len(parts["one"] + parts["two"]) < 4
    return 1 <= low <= 12 and high <= 31 and not is_version
