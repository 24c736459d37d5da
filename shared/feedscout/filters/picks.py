"""The filter that watches or ignores the parts of a page that a user has clicked on."""

from collections.abc import Iterable, Sequence
from dataclasses import fields
from typing import Annotated, Self

from pydantic import BeforeValidator, Field, TypeAdapter, WithJsonSchema, model_validator

from feedscout.errors import NothingFoundError
from feedscout.filters.base import Filter
from feedscout.page.anchors import MAX_OWNERS, Anchor, Mark, find
from feedscout.page.content_types import Content, as_page
from feedscout.page.nodes import Node
from feedscout.page.page import Page
from feedscout.page.selectors import outermost
from feedscout.text.strings import unknown

MAX_PICKS = 12
_LONGEST_VALUE = 1000
_KEYS = [each.name for each in fields(Mark)]


def _checked(written: object, *, may_have_owners: bool = True) -> object:
    """Refuses what pydantic lets through in a plain dataclass."""
    if not isinstance(written, dict):
        raise ValueError("a part is a mapping, which a click in the web app's preview writes; for a selector, use css")
    owners = written.get("of", []) if may_have_owners else []
    for key, value in written.items():
        if key not in _KEYS and not (key == "of" and may_have_owners):
            raise ValueError(unknown("key", str(key), _KEYS))
        if key != "of" and len(str(value)) > _LONGEST_VALUE:
            raise ValueError(f"{key} may have at most {_LONGEST_VALUE:,} characters")
    if not isinstance(owners, list) or len(owners) > MAX_OWNERS:
        raise ValueError(f"`of` is a list of at most {MAX_OWNERS} parts")
    if (place := written.get("place")) and not all(map(str.isdecimal, str(place).partition("/")[::2])):
        raise ValueError("write `place` as in 2/3")
    if len(str(written.get("lines", ""))) > 7:
        raise ValueError("`lines` is too large")
    for owner in owners:
        _checked(owner, may_have_owners=False)
    return written


_MARK = {key: value for key, value in TypeAdapter(Mark).json_schema().items() if key != "title"}
_ANCHOR = _MARK | {"properties": _MARK["properties"] | {"of": {"type": "array", "items": _MARK}}}
Anchors = Annotated[
    tuple[Annotated[Anchor, BeforeValidator(_checked), WithJsonSchema(_ANCHOR)], ...], Field(max_length=MAX_PICKS)
]


class Pick(Filter):
    """Watch or ignore parts that were picked in the web app. Each is known by what it is, not where it stands."""

    name = "pick"
    needs_markup = gives_markup = True

    watch: Anchors = ()
    ignore: Anchors = ()

    @model_validator(mode="after")
    def _has_a_part(self) -> Self:
        if not (self.watch or self.ignore):
            raise ValueError("it names no part; give `watch` or `ignore`")
        return self

    @property
    def only_removes(self) -> bool:  # type: ignore[override]
        return not self.watch

    def apply(self, content: Content) -> Page:
        page = as_page(content)
        watched = [node for anchor in self.watch for node in find(page, anchor, is_ignored=False).nodes]
        ignored = (find(page, anchor, is_ignored=True).sure for anchor in self.ignore)
        return self.cut(page, watched, filter(None, ignored))

    def cut(self, page: Page, watched: Sequence[Node], ignored: Iterable[Node]) -> Page:
        """What is left of the page, given where its parts are. Raises NothingFoundError if no watched one is there."""
        what = ", ".join(map(str, self.watch))
        if self.watch and not watched:
            raise NothingFoundError(f"what was picked is not on the page: {what}")
        gone = outermost([node.source for node in ignored if not any(map(node.holds, watched))])
        kept = outermost([node.source for node in sorted(watched, key=lambda node: node.start)])
        rest = page.without(gone)
        return rest.narrowed(kept, what) if kept else rest
