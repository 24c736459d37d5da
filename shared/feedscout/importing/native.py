"""Reads feedscout's own YAML and JSON lists."""

import re
from collections.abc import Iterator, Mapping
from functools import partial

from feedscout.document import with_plain_keys
from feedscout.errors import InputError, Remedy
from feedscout.importing.fields import typed_mapping
from feedscout.importing.job import Job, ParsedFile, job_from
from feedscout.importing.syntax import TITLE_HINT, check_list_size, load_json, load_yaml
from feedscout.model.credentials import SecretText, references_in
from feedscout.model.watch import KEYS_WITH_SECRETS
from feedscout.text.strings import key_spelling, one_line

VARIABLE = re.compile(r"\$(\$?)\{([A-Za-z_]\w*)\}", re.ASCII)
KEYS_WITH_VARIABLES = KEYS_WITH_SECRETS


def documents_in(data: bytes, *, is_json: bool) -> list[object]:
    """The list's documents, not yet validated. Raises InputError."""
    check_list_size(data)
    tops = ([load_json(data)] if data.strip() else []) if is_json else load_yaml(data)
    return [document for top in tops for document in _documents(top)]


def name_in(document: object) -> str | None:
    given = typed_mapping(document)
    name = given.get("id") or given.get("url")
    # An address that holds a password is refused, and not repeated either.
    return one_line(name, 60) if isinstance(name, str) and "@" not in name else None


def read_native(data: bytes, *, is_json: bool) -> ParsedFile:
    documents = enumerate(documents_in(data, is_json=is_json), start=1)
    return ParsedFile("a feedscout list", [job_from(f"watch {n}", partial(_fill, each)) for n, each in documents])


def _documents(top: object) -> Iterator[object]:
    listed = top
    if isinstance(top, dict) and len(top) == 1:
        ((key, below),) = top.items()
        if key_spelling(key) == "watches":
            listed = below
        elif isinstance(below, list) and any(map(name_in, below)):
            raise InputError(f"{one_line(str(key), 60)!r} stands above the list; {TITLE_HINT}")
    for document in listed if isinstance(listed, list) else [listed]:
        if isinstance(document, str) and document.strip():
            if len(document.split()) > 1 and listed is document:
                raise InputError("this is not a list of watches; begin each one with `- url: `")
            yield {"url": document}
        elif not isinstance(document, str) and document not in (None, {}, []):
            yield document


def _fill(document: object, job: Job) -> None:
    job.is_native, job.document = True, with_plain_keys(document)
    for key in KEYS_WITH_VARIABLES:
        if key in job.document:
            job.document[key] = with_variables(job.document[key], key, None)
            for name in references_in({key: job.document[key]}):
                # The file may be a stranger's, and this is the one way for it to reach into the vault.
                job.note(f"it uses your secret {one_line(name, 64)}")


def may_hold_variables(key: str, option: object) -> bool:
    """Of `render`, only a step's value may. A selector stands in the table, where no variable's value belongs."""
    return key_spelling(option) == "value" if key == "render" else key in KEYS_WITH_VARIABLES


def with_variables(value: object, key: str, environment: Mapping[str, str] | None) -> object:
    """Expands `${NAME}` and unescapes `$${NAME}` in the value of a key. An import has no `environment`."""

    def replacement(found: re.Match[str]) -> str:
        is_escaped, name = found.groups()
        if is_escaped:
            return found[0][1:]
        if environment is None:
            problem = "an import reads no environment variable; write {secret: NAME}"
            raise InputError(f"{key}: {problem}", Remedy.READ_ENVIRONMENT)
        if not environment.get(name):
            problem = "empty" if name in environment else "not set"
            raise InputError(f"{key}: the environment variable {name} is {problem}")
        return environment[name]

    def part_of(name: object, part: object) -> object:
        is_literal = isinstance(part, str) and not may_hold_variables(key, name)
        return part if is_literal else with_variables(part, key, environment)

    if isinstance(value, Mapping):
        return {name: part_of(name, part) for name, part in value.items()}
    if isinstance(value, list) and key == "render":
        return [part_of("", part) for part in value]
    if not isinstance(value, str):
        return value
    text = VARIABLE.sub(replacement, value)
    return SecretText(text) if any(not escape for escape, _ in VARIABLE.findall(value)) else text
