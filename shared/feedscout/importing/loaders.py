"""YAML loaders that build nothing but text, lists and mappings."""

import re
from collections import Counter
from typing import Any, ClassVar

import yaml

from feedscout.errors import InputError
from feedscout.filters import FILTERS

TAG = "tag:yaml.org,2002:"
_MAX_VALUES = 500_000
_KEPT_TAGS = (f"{TAG}null", f"{TAG}merge")
_DATA_TAGS = {*_KEPT_TAGS, *(TAG + name for name in ("str", "seq", "map"))}
_TYPED = {
    f"{TAG}bool": re.compile("true|false"),
    f"{TAG}int": re.compile(r"-?(?:0|[1-9][0-9]{0,99})"),
    f"{TAG}float": re.compile(r"-?[0-9]+\.[0-9]+(?:e[-+][0-9]+)?"),
}
"""An export writes these for the options that were saved as JSON's numbers and booleans."""
_CUT_KEYS = {*FILTERS, *(option for kind in FILTERS.values() for option in kind.model_fields)}
_CUT_KEYS |= {"password", "token", "bearer", "cookies", "item", "link", "date", "summary", "picture"}


class Bare(str):
    """A value with no quotes, which another tool may have read as a number or a boolean."""


class Unread:
    """Stands for a value with a tag such as `!include`, which is never followed."""


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text, for the watch document to interpret: YAML would make 8 of `010` and False of `no`."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    _values = 0

    def construct_document(self, node: yaml.Node) -> Any:
        waiting = [node]
        while waiting:
            self._values += 1
            if self._values > _MAX_VALUES:
                raise InputError(f"it holds over {_MAX_VALUES:,} values, aliases written out, which is the limit")
            self.inspect(current := waiting.pop())
            if isinstance(current, yaml.MappingNode):
                names = [key.value for key, _ in current.value if isinstance(key, yaml.ScalarNode)]
                refuse_repeats(names, f"line {current.start_mark.line + 1}: ")
                waiting += [part for pair in current.value for part in pair]
            elif isinstance(current, yaml.SequenceNode):
                waiting += current.value
        return super().construct_document(node)

    def inspect(self, node: yaml.Node) -> None:
        raise NotImplementedError


class OwnLoader(_Loader):
    def inspect(self, node: yaml.Node) -> None:
        is_typed = isinstance(node, yaml.ScalarNode) and node.tag in _TYPED and _TYPED[node.tag].fullmatch(node.value)
        if node.tag not in _DATA_TAGS and not is_typed:
            raise InputError(f"line {node.start_mark.line + 1}: a value that begins with ! needs quotes")
        if isinstance(node, yaml.MappingNode):
            _refuse_cut_filters(node)


class ForeignLoader(_Loader):
    """For another tool's file, where a tag costs one job and not the whole list."""

    def inspect(self, node: yaml.Node) -> None:
        if node.tag not in _DATA_TAGS:
            node.tag = f"{TAG}str" if node.tag in _TYPED and isinstance(node, yaml.ScalarNode) else "!unread"

    def text(self, node: Any) -> str:
        value = str(self.construct_scalar(node))
        return value if getattr(node, "style", None) else Bare(value)


ForeignLoader.add_constructor("!unread", lambda loader, node: Unread())
ForeignLoader.add_constructor(f"{TAG}str", ForeignLoader.text)


def _refuse_cut_filters(mapping: yaml.MappingNode) -> None:
    """To YAML, `css: div #main` is `div` and a comment, and the watch would quietly read the wrong thing."""
    for key, value in mapping.value:
        is_bare = isinstance(key, yaml.ScalarNode) and isinstance(value, yaml.ScalarNode) and not value.style
        if is_bare and key.value.lower() in _CUT_KEYS:
            end = value.end_mark
            if re.compile(r" +#\S").match(end.buffer or "", end.pointer):
                raise InputError(
                    f"line {end.line + 1}: YAML takes the # in {key.value} for a comment; "
                    "put the value in quotes, or a space after the # of a comment"
                )


def refuse_repeats(names: list[str], place: str) -> None:
    """The parsers keep the last value, so a forgotten dash would silently lose a watch."""
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"{place}the key {repeated[0][:60]!r} is given twice in one place")
