"""Numbers as people write them: 1,299.50 and 1.299,50 and 1 299,50 and 1'299.50."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

import regex

from feedscout.page.content import NO_LANGUAGE

Mark = Literal[".", ","]

_COMMA_LANGUAGES = frozenset(
    {
        *("af", "az", "be", "bg", "bs", "ca", "cs", "da", "de", "el", "es", "et", "eu", "fi", "fo", "fr", "gl", "hr"),
        *("hu", "hy", "id", "is", "it", "ka", "kk", "ky", "lb", "lt", "lv", "mk", "nb", "nl", "nn", "no", "pl", "pt"),
        *("ro", "ru", "sk", "sl", "sq", "sr", "sv", "tr", "uk", "uz", "vi"),
    }
)
_POINT_REGIONS = frozenset({"ch", "li", "mx", "us", "419", "do", "gt", "hn", "ni", "pa", "pe", "pr", "sv"})
"""Where speakers of those languages write a decimal point."""
_IN_THOUSANDTHS = frozenset({"BHD", "IQD", "JOD", "KWD", "LYD", "OMR", "TND", "KD", "BD"})
_IN_WHOLE_UNITS = frozenset({"CLP", "COP", "HUF", "IDR", "ISK", "JPY", "KRW", "VND", "Ft", "Rp", "₫", "₩", "円", "원"})
_CURRENCY = "|".join(
    [
        r"(?:\b(?:US|AU|CA|NZ|HK|MX|NT|[ACRS]))?\p{Sc}|[円元원]",
        r"(?<!\p{L})(?:AED|ARS|AUD|BGN|BRL|CAD|CHF|CNY|CZK|DKK|EGP|EUR|GBP|HKD|ILS|INR|MXN|MYR|NGN|NOK|NZD|PHP|PLN|RON",
        r"RSD|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|USD|ZAR|BTC|RM|TL|Rs\.?|S?Fr\.|[Kk]r\.?|zł|Kč|lei|лв\.?|грн|руб\.?|[Ee]uros?",
        *sorted(name for name in _IN_THOUSANDTHS | _IN_WHOLE_UNITS if name.isascii()),
        r"dollars?)(?!\p{L})",
    ]
)
_SCALES = {"k": 3, "K": 3, "M": 6, "bn": 9, "万": 4, "萬": 4, "만": 4, "億": 8, "亿": 8}
_SCALES |= {" million": 6, " billion": 9, " Mio": 6, " Mrd": 9}
_NUMBER = regex.compile(
    rf"""
    (?:(?<![\w)%]|\d\ ?\p{{Sc}})(?<minus>[-−–])(?=\S))?
    (?:(?<currency>{_CURRENCY})\ ?(?<minus>[-−])?|(?<![\p{{Latin}}\d_]|\d[.,:]))
    (?<digits>
        \d{{1,3}}(?:[ '’]\d{{3}}(?!\d)){{1,8}}+(?:[.,]\d++)?+
      | \d++(?:[.,٫٬]\d++)*+
      | (?<![\w.])\.\d++
    )
    (?!:\d)
    (?:(?<!\D)[eE](?<exponent>[-+]?\d{{1,3}})\b
      | (?<scale>{"|".join(map(regex.escape, _SCALES))})(?!\p{{Latin}})
      | (?<currency>€)(?<cents>\d\d)(?![\d.,€])
      | [.,:](?:--?|[–—])(?!\d)
    )?
    (?(currency)|(?:\ ?(?<currency>{_CURRENCY})(?!\d))?)
    """,
    regex.VERBOSE,
)
_DATE = regex.compile(r"(?<!\d)(?:\d{4}-\d\d-\d\d|\d\d?/\d\d?/\d{2,4})(?!\d)")
_GROUPED = regex.compile(r"[1-9]\d{0,2}(?:_\d{3})+|[1-9]\d?(?:_\d\d)+_\d{3}")
"""In threes, or in lakhs and crores."""
_PLAIN_FORMS = str.maketrans("．，", ".,")
_MOST_DIGITS = 60


@dataclass(frozen=True)
class Amount:
    number: Decimal
    currency: str
    """As written, or empty."""
    text: str
    start: int


def decimal_mark(language: str) -> Mark | None:
    """None if the language is not known."""
    name, *rest = language.split("-")
    if not name:
        return None
    return "," if name in _COMMA_LANGUAGES and _POINT_REGIONS.isdisjoint(rest) else "."


def amounts(text: str, language: str = "", mark: Mark | None = None) -> Iterator[Amount]:
    """Dates, times of day and versions are not numbers. `mark` overrules the language."""
    plain = _DATE.sub(lambda date: "_" * len(date[0]), text.translate(_PLAIN_FORMS))
    for match in _NUMBER.finditer(plain):
        currency = match["currency"] or ""
        number = _number(match["digits"], mark or _likely_mark(language, currency, is_scaled=bool(match["scale"])))
        if number is not None:
            power = int(match["exponent"] or 0) + _SCALES.get(match["scale"], 0)
            cents = f".{match['cents']}" if match["cents"] and "." not in number else ""
            value = Decimal(f"{'-' if match['minus'] else ''}{number}{cents}e{power}")
            yield Amount(value, currency, text[match.start() : match.end()], match.start())


def _likely_mark(language: str, currency: str, *, is_scaled: bool) -> Mark | Literal["either"] | None:
    """Which mark is the decimal one in `1.234` or `1,234`. None if neither is."""
    if currency in _IN_WHOLE_UNITS and not is_scaled:
        return None
    if currency in _IN_THOUSANDTHS:
        return decimal_mark(language) or "either"
    # A number with a currency was written for people, even inside JSON.
    return decimal_mark("" if currency and language == NO_LANGUAGE else language) or ("either" if is_scaled else None)


def _number(written: str, likely_mark: str | None) -> str | None:
    """In the form that Decimal reads. The shape decides wherever it can, since pages often name a wrong language."""
    if len(written) > _MOST_DIGITS:
        return None
    text = "".join(str(unicodedata.decimal(char, char)) for char in written)
    text = regex.sub("[ '’٬]", "_", text)
    marks = regex.findall("[.,٫]", text)
    if not marks:
        return text.replace("_", "")
    whole, last, fraction = text.rpartition(marks[-1])
    may_be_group = last != "٫" and len(set(marks)) == 1 and "_" not in text
    is_group = len(marks) > 1 or likely_mark not in (last, "either")
    if may_be_group and is_group and _GROUPED.fullmatch(text.replace(last, "_")):
        return text.replace(last, "")
    grouped = regex.sub("[.,]", "_", whole)
    if last in whole or "٫" in whole or ("_" in grouped and not _GROUPED.fullmatch(grouped)):
        return None
    return f"{grouped}.{fraction}".replace("_", "")
