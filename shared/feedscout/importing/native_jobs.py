"""Turns a feedscout list into jobs. An import reads no environment, so a variable becomes a secret to be typed."""

import re
from collections.abc import Mapping
from functools import partial

from feedscout.document import parse_watch, with_plain_keys
from feedscout.importing.job import Job, ParsedFile, job_from
from feedscout.importing.native import KEYS_WITH_VARIABLES, VARIABLE, documents_in, with_variables
from feedscout.model.credentials import SecretText
from feedscout.model.records import fingerprint
from feedscout.model.watch import DEFAULT_OWNER

_SCHEMES = ("", "Bearer ", "Basic ", "Token ")
"""What may be quoted of the text around a variable. Any other could be part of the secret."""


def read_native(data: bytes, *, is_json: bool) -> ParsedFile:
    documents = enumerate(documents_in(data, is_json=is_json, parse=_check_defaults), start=1)
    return ParsedFile("a feedscout list", [job_from(f"watch {n}", partial(_fill, each)) for n, each in documents])


def _check_defaults(document: object) -> None:
    _fill(document, job := Job("defaults"))
    parse_watch(job.document, DEFAULT_OWNER)


def _fill(document: object, job: Job) -> None:
    job.is_native, job.document = True, with_plain_keys(document)
    for key in KEYS_WITH_VARIABLES:
        if key in job.document:
            unexpanded = {name: f"${{{name}}}" for _, name in VARIABLE.findall(repr(job.document[key]))}
            job.document[key] = _with_references(with_variables(job.document[key], key, unexpanded), job)


def _with_references(value: object, job: Job) -> object:
    """Puts a reference in the place of each value that has a variable."""
    if isinstance(value, Mapping):
        return {name: _with_references(part, job) for name, part in value.items()}
    if isinstance(value, list):
        return [_with_references(part, job) for part in value]
    if not (isinstance(value, SecretText) and (variable := VARIABLE.search(value))):
        return value
    name, whole = re.sub("^_+", "", variable[2])[:56] or "variable", value.strip()
    if whole == variable[0]:
        job.note(f"an import reads no environment, so {whole} became the secret {name}")
    else:
        name = f"{name}-{fingerprint(whole)[:4]}"
        shown = f", `{whole}`" if whole.removesuffix(variable[0]) in _SCHEMES else f" that has {variable[0]} in it"
        job.note(f"an import reads no environment, so the secret {name} stands for the whole value{shown}")
    return {"secret": name}
