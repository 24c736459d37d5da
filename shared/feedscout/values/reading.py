"""What the value module follows."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal


@dataclass(frozen=True, kw_only=True)
class Reading:
    """A number, a state, or both. With neither, the filters left nothing."""

    number: Decimal | None = None
    currency: str = ""
    written: str = ""
    """The number for a reader, with its currency."""
    state: str = ""
    """A stock state, or any short text that has no number."""
    subject: str = ""
    """The product's name, if the page gives it."""
    others: Mapping[Decimal, str] = field(default_factory=dict)
    """The further numbers in the text, each as written. Beside a price, only prices."""

    def __str__(self) -> str:
        return ", ".join(filter(None, (self.written, self.state))) or "no value"

    def is_comparable(self, other: "Reading") -> bool:
        """`€` is `EUR`, and a currency that is left out is no change of currency."""
        names = {each.currency.upper().rstrip(".") for each in (self, other) if each.currency}
        return len(names) < 2 or any(names.issubset(spellings.split()) for spellings in _SPELLINGS)

    def is_same_amount(self, other: "Reading") -> bool:
        return self.number == other.number and self.is_comparable(other)

    def is_same(self, other: "Reading") -> bool:
        return self.is_same_amount(other) and self.state.casefold() == other.state.casefold()


_SPELLINGS = (
    "EUR € EURO EUROS",
    "GBP £",
    "JPY ¥ ￥ 円",
    "CNY ¥ ￥ 元",
    "INR ₹ RS",
    "CHF FR SFR",
    "PLN ZŁ",
    "CZK KČ",
    "HUF FT",
    "RUB ₽ РУБ",
    "UAH ₴ ГРН",
    "TRY ₺ TL",
    "KRW ₩ 원",
    "BRL R$",
    "RON LEI",
    *(f"{code} KR" for code in ("DKK", "ISK", "NOK", "SEK")),
    *(f"{code} {code[:2]}$ {code[0]}$ $ DOLLAR DOLLARS" for code in ("AUD", "CAD", "HKD", "MXN", "NZD", "SGD", "USD")),
)
