"""Reading a YAML or JSON list of watches."""

import json
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from feedscout.model.errors import InputError
from feedscout.model.text import one_line
from feedscout.model.watch import UserURL

MAX_FILE_BYTES = 1_000_000
_MAX_VALUES = 500_000
_MOST_ERRORS = 10
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _Loader(yaml.SafeLoader):
    """Leaves scalars as text, for the watch document to interpret: YAML would make 8 of `010` and False of `no`."""

    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def construct_document(self, node: yaml.Node) -> Any:
        waiting = [node]
        for _ in range(_MAX_VALUES):
            if not waiting:
                return super().construct_document(node)
            current = waiting.pop()
            if isinstance(current, yaml.MappingNode):
                names = [key.value for key, _ in current.value if isinstance(key, yaml.ScalarNode)]
                _refuse_repeats(names, f"line {current.start_mark.line + 1}: ")
                waiting += [part for pair in current.value for part in pair]
            elif isinstance(current, yaml.SequenceNode):
                waiting += current.value
        raise InputError(f"it holds over {_MAX_VALUES:,} values, aliases written out, which is the limit")


def read_watches(path: Path, parse: Callable[[object], UserURL]) -> list[UserURL]:
    """Raises InputError, naming the file and each watch that is wrong."""
    try:
        documents = list(_documents(path))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    watches: dict[str, UserURL] = {}
    errors = []
    for number, document in enumerate(documents, start=1):
        try:
            watch = parse(document)
            if watches.setdefault(watch.id, watch) is not watch:
                raise InputError(f"an earlier watch has the id {watch.id!r} too; give each its own `id`")
        except InputError as error:
            errors.append(f"{path}: watch {number}{_label(document)}: {error}")
    if errors:
        more = [f"and {len(errors) - _MOST_ERRORS} more"] if len(errors) > _MOST_ERRORS else []
        raise InputError("\n".join([*errors[:_MOST_ERRORS], *more, "Nothing was saved."]))
    return list(watches.values())


def _documents(path: Path) -> Iterator[object]:
    for top in _loaded(path):
        is_wrapper = isinstance(top, dict) and [str(key).strip().lower() for key in top] == ["watches"]
        listed = next(iter(top.values())) if is_wrapper else top
        for document in listed if isinstance(listed, list) else [listed]:
            if isinstance(document, str) and document.strip():
                if len(document.split()) > 1 and listed is document:
                    raise InputError("this is not a list of watches; begin each one with `- url: `")
                yield {"url": document}
            elif document and not isinstance(document, str):
                yield document


def _loaded(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"a watch list may take at most {MAX_FILE_BYTES:,} bytes; split it")
        if path.suffix.lower() == ".json":
            return [json.loads(data, object_pairs_hook=_mapping)]
        return list(yaml.load_all(data, _Loader))
    except OSError as error:
        raise InputError((error.strerror or "it cannot be read").lower()) from None
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        raise InputError(f"it is not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON: {error.msg}") from None
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = "; indent with spaces, not tabs" if "'\\t'" in str(error.problem) else ""
        raise InputError(f"{line}this is not valid YAML: {error.problem}{hint}") from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    _refuse_repeats([name for name, _ in pairs], "")
    return dict(pairs)


def _refuse_repeats(names: list[str], place: str) -> None:
    """The parsers keep the last value, so a forgotten dash would silently lose a watch."""
    if repeated := [name for name, times in Counter(names).items() if times > 1]:
        raise InputError(f"{place}the key {repeated[0][:60]!r} is given twice in one place")


def _label(document: object) -> str:
    given = {str(key).strip().lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
    name = given.get("id") or given.get("url")
    # An address that holds a password is refused, and not repeated either.
    return f" ({one_line(name, 60)})" if isinstance(name, str) and "@" not in name else ""
