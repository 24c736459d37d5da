"""YAML and JSON as people type them: values stay as typed, and a slip is named."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import yaml

from feedscout.errors import InputError
from feedscout.importing.loaders import ForeignLoader, OwnLoader, refuse_repeats

MAX_LIST_BYTES = 1_000_000
TITLE_HINT = "take out the title, or in YAML put a # before it"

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


def load_yaml(data: bytes, *, is_own: bool = True) -> list[Any]:
    """Each document in it. Raises InputError."""
    refuse_long_list(data)
    with _explained():
        return list(yaml.load_all(data, OwnLoader if is_own else ForeignLoader))


def load_json(data: bytes) -> Any:
    """Raises InputError."""
    with _explained():
        # Numbers stay as typed, as they do in YAML: the id 1.10 is not 1.1.
        return json.loads(data, object_pairs_hook=_mapping, parse_float=str)


def refuse_long_list(data: bytes) -> None:
    if len(data) > MAX_LIST_BYTES:
        raise InputError(f"a watch list may take at most {MAX_LIST_BYTES:,} bytes; split it")


@contextmanager
def _explained() -> Iterator[None]:
    try:
        yield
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
    return error.msg if error.doc.lstrip().startswith(("[", "{")) else f"it must begin with [; {TITLE_HINT}"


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
        return f"line {number}: this is not part of a list of watches; {TITLE_HINT}"
    problem = re.sub(r"(alias|handle) .*", r"\1", error.problem or "")  # the name may be a password
    return f"line {mark.line + 1}: this is not valid YAML: {problem}{f'; {hint}' if hint else ''}"


def _hint(hints: dict[str, str], text: str, position: int) -> str | None:
    line = text[text.rfind("\n", 0, position) + 1 :].partition("\n")[0][:300]
    return next((hint for pattern, hint in hints.items() if re.search(pattern, line)), None)


def _mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    refuse_repeats([name for name, _ in pairs], "")
    return dict(pairs)
