"""Reading a YAML or JSON list of watches."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, ClassVar

import yaml

from feedscout.filters import FILTERS
from feedscout.model.errors import InputError
from feedscout.model.text import one_line
from feedscout.model.watch import UserURL

MAX_FILE_BYTES = 1_000_000
_MAX_VALUES = 500_000
_MOST_ERRORS = 10
_TITLE_HINT = "take out the title, or in YAML put a # before it"
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")
_DATA_TAGS = {*_KEPT_TAGS, *(f"tag:yaml.org,2002:{name}" for name in ("str", "seq", "map"))}
_CUT_KEYS = {*FILTERS, *(option for kind in FILTERS.values() for option in kind.model_fields)}
_CUT_KEYS |= {"password", "token", "bearer", "cookies", "item", "link", "date", "summary", "picture"}

# The parsers' own messages speak of tokens. Each pattern is searched in the line that they stopped at.
_ANY_HINTS = {
    r"^\s*```": "take out the ``` lines",
    "\u00a0": "it holds a no-break space; type an ordinary one",
}
_YAML_HINTS = _ANY_HINTS | {
    r"[:,] *\$\{": "put ${NAME} in quotes",
    r"\t": "use spaces, not tabs",
    r"[-:\[,] *[*@%`!]": "put the value in quotes",
    r'"[^"]*\\': "put a value with a backslash in single quotes",
    r"^[ -]*[\w-]+: +(?:\[[^\]]*\][^\s\]]|[^\s\"'\[{].*:(?: |$))": "put the value in single quotes",
}
_JSON_HINTS = _ANY_HINTS | {
    r"^\s*(?://|/\*|#)": "JSON has no comments",
    "[“”]|^[^\"]*'": 'JSON takes straight double quotes: "',
}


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
            if current.tag not in _DATA_TAGS:
                raise InputError(f"line {current.start_mark.line + 1}: a value that begins with ! needs quotes")
            if isinstance(current, yaml.MappingNode):
                _refuse_cut_filters(current)
                names = [key.value for key, _ in current.value if isinstance(key, yaml.ScalarNode)]
                _refuse_repeats(names, f"line {current.start_mark.line + 1}: ")
                waiting += [part for pair in current.value for part in pair]
            elif isinstance(current, yaml.SequenceNode):
                waiting += current.value
        raise InputError(f"it holds over {_MAX_VALUES:,} values, aliases written out, which is the limit")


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
        if not is_wrapper and _is_titled_list(top):
            raise InputError(f"{one_line(str(next(iter(top))), 60)!r} stands above the list; {_TITLE_HINT}")
        for document in listed if isinstance(listed, list) else [listed]:
            if isinstance(document, str) and document.strip():
                if len(document.split()) > 1 and listed is document:
                    raise InputError("this is not a list of watches; begin each one with `- url: `")
                yield {"url": document}
            elif not isinstance(document, str) and document not in (None, {}, []):
                yield document


def _is_titled_list(top: object) -> bool:
    values = list(top.values()) if isinstance(top, dict) else []
    return len(values) == 1 and isinstance(values[0], list) and any(_label(item) for item in values[0])


def _loaded(path: Path) -> list[Any]:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
        if len(data) > MAX_FILE_BYTES:
            raise InputError(f"a watch list may take at most {MAX_FILE_BYTES:,} bytes; split it")
        if path.suffix.lower() == ".json":
            # Numbers stay as typed, as they do in YAML: the id 1.10 is not 1.1.
            return [json.loads(data, object_pairs_hook=_mapping, parse_float=str)] if data.strip() else []
        return list(yaml.load_all(data, _Loader))
    except OSError as error:
        raise InputError((error.strerror or "it cannot be read").lower()) from None
    except (UnicodeDecodeError, yaml.reader.ReaderError) as error:
        raise InputError(f"it is not UTF-8 text ({error.reason}); save it as UTF-8") from None
    except json.JSONDecodeError as error:
        raise InputError(f"line {error.lineno}: this is not valid JSON: {_json_problem(error)}") from None
    except yaml.MarkedYAMLError as error:
        raise InputError(_yaml_problem(error)) from None
    except RecursionError:
        raise InputError("it is nested too deeply") from None
    except ValueError as error:
        raise InputError(str(error)) from None


def _json_problem(error: json.JSONDecodeError) -> str:
    before, after = error.doc[: error.pos].rstrip(), error.doc[error.pos :]
    if re.match(r",\s*[\]}]", after) or (before.endswith(",") and after.startswith(("]", "}"))):
        return "take out the comma before the closing bracket"
    if hint := _hint(_JSON_HINTS, error.doc, error.pos):
        return hint
    return error.msg if error.doc.lstrip().startswith(("[", "{")) else f"it must begin with [; {_TITLE_HINT}"


def _yaml_problem(error: yaml.MarkedYAMLError) -> str:
    mark = error.problem_mark
    if mark is None:
        return f"this is not valid YAML: {error.problem}"
    text = (mark.buffer or "").removeprefix("\ufeff")
    hint = _hint(_YAML_HINTS, mark.buffer or "", mark.pointer)
    lines = ((number, line.strip()) for number, line in enumerate(text.splitlines()[: mark.line], start=1))
    number, first = next(((number, line) for number, line in lines if line and not line.startswith("#")), (0, ""))
    if "\u00a0" in text and not hint:  # it makes a key of its line, and the parser stops further down
        hint = "look for a no-break space, and type an ordinary one"
    if re.fullmatch(r"\w[^:]*", first):
        return f"line {number}: this is not part of a list of watches; {_TITLE_HINT}"
    problem = re.sub(r"(alias|handle) .*", r"\1", error.problem or "")  # the name may be a password
    return f"line {mark.line + 1}: this is not valid YAML: {problem}{f'; {hint}' if hint else ''}"


def _hint(hints: dict[str, str], text: str, position: int) -> str | None:
    line = text[text.rfind("\n", 0, position) + 1 :].partition("\n")[0][:300]
    return next((hint for pattern, hint in hints.items() if re.search(pattern, line)), None)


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
