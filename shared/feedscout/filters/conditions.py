"""Filters that let the content pass as it is, or hold all of it back."""

from collections.abc import Callable
from decimal import Decimal
from typing import Annotated, ClassVar, Protocol, Self

from pydantic import AfterValidator, BeforeValidator, Field, PrivateAttr, model_validator

from feedscout.cpu_limit import check_cpu_limit
from feedscout.filters.base import Filter
from feedscout.filters.patterns import MAX_LISTED, Pattern, Text, listed, matching
from feedscout.page.amounts import Figure, figures, figures_of
from feedscout.page.content_types import Content, Unmet, as_lines
from feedscout.text.numbers import Amount, Mark, plain_number
from feedscout.text.strings import visible

_QUOTES = str.maketrans("‘’“”", "''\"\"")


def _folded(text: str) -> str:
    """Normalises case, spaces and quotes, which a user who types a phrase from a page does not reproduce."""
    return " ".join(visible(text).translate(_QUOTES).casefold().split())


def _phrase(text: str) -> str:
    if not _folded(text):
        raise ValueError("a blank text is in every page")
    return text


Phrase = Annotated[Text, AfterValidator(_phrase)]
Bound = Annotated[Decimal, Field(max_digits=40)]


class _TextCondition(Filter):
    is_condition = gives_markup = reads_only_text = True

    text: Annotated[list[Phrase], BeforeValidator(listed)] = Field(default=[], max_length=MAX_LISTED)
    pattern: Annotated[list[Pattern], BeforeValidator(listed)] = Field(default=[], max_length=MAX_LISTED)

    @model_validator(mode="after")
    def _asks_something(self) -> Self:
        if not (self.text or self.pattern):
            raise ValueError("give a text or a pattern to look for")
        return self

    def sought_words(self) -> list[str]:
        return self.text + self.pattern

    def _found(self, content: Content) -> str | None:
        lines = [line.text for line in as_lines(content).lines]
        whole = _folded(" ".join(lines))
        if phrase := next((phrase for phrase in self.text if _folded(phrase) in whole), None):
            return repr(phrase)
        return " or ".join(map(repr, self.pattern)) if matching(self.pattern, lines) else None


class IfContains(_TextCondition):
    """Tell changes only while the content has one of these texts."""

    name = "if_contains"

    def apply(self, content: Content) -> Content | Unmet:
        wanted = " or ".join(map(repr, self.text + self.pattern))
        return content if self._found(content) else Unmet(f"the text does not contain {wanted}")


class IfLacks(_TextCondition):
    """Tell changes only while the content has none of these texts."""

    name = "if_lacks"

    def apply(self, content: Content) -> Content | Unmet:
        found = self._found(content)
        return Unmet(f"the text contains {found}") if found else content


class Price(Protocol):
    """What a bound needs of a module's reading of a product."""

    @property
    def number(self) -> Decimal | None: ...
    @property
    def written(self) -> str: ...
    @property
    def is_sold_out(self) -> bool: ...


def _counted(found: list[Figure]) -> list[Amount]:
    return [figure.amount for figure in [each for each in found if not each.is_aside] or found]


class NumberCondition(Filter):
    is_condition = gives_markup = reads_only_text = True
    side: ClassVar[str]

    bound: Bound
    decimal: Mark | None = None
    _value_in: Callable[[Content], Price | None] | None = PrivateAttr(default=None)

    def testing(self, value_in: Callable[[Content], Price | None]) -> Self:
        """A copy that tests the value which the watch follows, where there is one, and beside it only money."""
        copy = self.model_copy()
        copy._value_in = value_in
        return copy

    def apply(self, content: Content) -> Content | Unmet:
        value = self._value_in(content) if self._value_in else None
        bound = f"{self.side} {plain_number(self.bound)}"
        if value and value.number is not None:
            is_met = self._is_passed_by(value.number) or self._has_passing_money(content)
            return content if is_met else Unmet(f"{value.written} is not {bound}")
        if value and value.is_sold_out:
            return content if self._has_passing_money(content) else Unmet("the product is sold out, and has no price")
        found = _counted(figures(as_lines(content), self.decimal))
        if any(self._is_passed_by(amount.number) for amount in found):
            return content
        return Unmet(f"no number is {bound}" if found else "the text has no number")

    def _has_passing_money(self, content: Content) -> bool:
        """Such as a used copy's price. Only time limits the search, since a long page must not fail a price's watch."""
        text, found = as_lines(content, may_be_empty=True), list[Figure]()
        for line in text.lines:
            check_cpu_limit()
            found += figures_of(line, text.language, self.decimal)
        return any(amount.currency and self._is_passed_by(amount.number) for amount in _counted(found))

    def _is_passed_by(self, number: Decimal) -> bool:
        return number > self.bound if self.side == "above" else number < self.bound


class IfAbove(NumberCondition):
    """Tell changes only while a number in the content (on a product's page, a price) is above a bound."""

    name = "if_above"
    side = "above"


class IfBelow(NumberCondition):
    """Tell changes only while a number in the content (on a product's page, a price) is below a bound."""

    name = "if_below"
    side = "below"
