"""Recognises an imported file's format from its content, and hands it to that format's reader."""

import re
from dataclasses import replace
from typing import Any

from w3lib.encoding import html_to_unicode

from feedscout.errors import InputError
from feedscout.filters import FILTERS
from feedscout.importing import urlwatch, urlwatch_filters
from feedscout.importing.address_lists import read_addresses, read_opml
from feedscout.importing.changedetection import read_changedetection
from feedscout.importing.changedetection_backup import MAX_ARCHIVE_BYTES, MAX_UNPACKED_BYTES, from_archive, from_json
from feedscout.importing.fields import listed, typed_mapping
from feedscout.importing.job import ParsedFile, check_job_count
from feedscout.importing.native_jobs import read_native
from feedscout.importing.syntax import load_json, load_yaml
from feedscout.importing.table import read_table
from feedscout.importing.table_layout import is_table, layout_of
from feedscout.importing.urlwatch_config import is_config, read_config
from feedscout.model.watch import WATCH_KEYS
from feedscout.text.strings import unknown

FORMAT_NAMES = ("feedscout", "urlwatch", "webchanges", "changedetection", "opml", "csv", "addresses")
MAX_TEXT_BYTES = 5_000_000

_ZIP = (b"PK\x03\x04", b"PK\x05\x06")
_FENCE = re.compile(r"(\s*)```\w*")
_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:["\]]|\{\s*["}]))')
_YAML = re.compile(
    r"""(?:^[ \t-]*|\{(?:[^{]{0,2000}?,)? *)["']?(?:url|navigate|command|watches|defaults)["']?[ \t]*:(?:\s|$)"""
    r"""|\A\s*\[\s*(?:\]|\w+[.:][^\]]*\]\s*\Z)""",
    re.IGNORECASE | re.MULTILINE,
)
_CONFIG = re.compile(
    r"""(?:^[ \t]*|\{(?:[^{]{0,2000}?,)? *)["']?(?:enabled|job_defaults)["']?[ \t]*:(?:\s|$)|^report:[\s{]+\w+:\s""",
    re.IGNORECASE | re.MULTILINE,
)
_MARKUP = re.compile(r"\s*<(?![a-z]+://)|[^<]{0,500}<(?:\?xml|opml)", re.IGNORECASE)
_CHANGEDETECTION_KEYS = {"watching", "settings", "uuid", "time_between_check"}
_OUR_WORDS, _THEIR_WORDS = {*WATCH_KEYS, "watches", "defaults", *FILTERS}, {*urlwatch.KEYS, *urlwatch_filters.NAMES}


def read_jobs(name: str, data: bytes, format_name: str | None = None) -> ParsedFile:
    """Reads a file of any format, or raises InputError. Its `name` only settles what the content leaves open."""
    if format_name is not None and format_name not in FORMAT_NAMES:
        raise InputError(unknown("format", format_name, list(FORMAT_NAMES)))
    if data.startswith(_ZIP):
        if format_name not in (None, "changedetection"):
            raise InputError("this is a zip archive, and only a changedetection.io backup is read from one")
        _check_size(MAX_ARCHIVE_BYTES, data, "an archive")
        parsed = read_changedetection(from_archive(data))
    else:
        _check_size(MAX_UNPACKED_BYTES, data, "a file that is no archive")
        parsed = _read_text(name.lower(), data, format_name)
    check_job_count(len(parsed.jobs))
    if not (parsed.jobs or parsed.recipients):
        raise InputError(f"it was read as {parsed.kind}, and holds no watches")
    return parsed


def _check_size(limit: int, data: bytes, what: str) -> None:
    if len(data) > limit:
        raise InputError(f"{what} may take at most {limit:,} bytes")


def _read_text(name: str, data: bytes, format_name: str | None) -> ParsedFile:
    encoding, text = html_to_unicode(None, data)
    if "\0" in text:
        raise InputError("it is not text; save it as UTF-8, or a backup as a zip archive")
    text = _without_fence(text)
    format_name = format_name or _recognised(name, text)
    data = text.encode(errors="replace")
    if format_name in ("changedetection", "json"):
        parsed = _read_json(name, data, format_name)
    elif format_name in ("feedscout", "urlwatch", "webchanges", "yaml"):
        parsed = _read_list(name, data, format_name)
    else:
        _check_size(MAX_TEXT_BYTES, data, "a list")
        parsed = {"opml": read_opml, "csv": read_table, "addresses": read_addresses}[format_name](text)
    if "\ufffd" in text or not (encoding.startswith("utf") or text.isascii() or "encoding=" in text[:100]):
        return replace(parsed, notes=[*parsed.notes, f"it was read as {encoding}; if letters are wrong, use UTF-8"])
    return parsed


def _without_fence(text: str) -> str:
    """Takes off the ``` lines around a text that was copied from a chat or a manual. Its lines keep their numbers."""
    if (start := _FENCE.match(text)) and (bare := text.rstrip()).endswith("```"):
        return start[1] + bare[start.end() : -3]
    return text


def _recognised(name: str, text: str) -> str:
    if _MARKUP.match(text):
        return "opml"
    if _JSON.match(text) or name.endswith(".json"):
        return "json"
    if any(pattern.search(text[:100_000].replace("\r", "\n")) for pattern in (_YAML, _CONFIG)):
        return "csv" if is_table(text) else "yaml"
    return "csv" if layout_of(text).header or name.endswith((".csv", ".tsv")) else "addresses"


def _read_json(name: str, data: bytes, format_name: str) -> ParsedFile:
    try:
        top = load_json(data)
    except InputError:
        if name.endswith((".yaml", ".yml")):  # JSON is YAML too, and YAML allows more
            return _read_list(name, data, "yaml")
        raise
    if format_name == "changedetection" or _CHANGEDETECTION_KEYS & typed_mapping(top).keys():
        return read_changedetection(from_json(top))
    if is_config(top):
        return read_config(top, is_webchanges=False)
    return read_native(data, is_json=True) if _are_native([top]) else urlwatch.read_urlwatch([top], is_webchanges=False)


def _read_list(name: str, data: bytes, format_name: str) -> ParsedFile:
    if format_name != "feedscout":
        tops = load_yaml(data, is_own=False)
        if len(filled := [top for top in tops if top]) == 1 and is_config(filled[0]):
            return read_config(filled[0], is_webchanges=format_name == "webchanges")
        if format_name != "yaml" or not _are_native(tops):
            return urlwatch.read_urlwatch(tops, is_webchanges=format_name == "webchanges")
    return read_native(data, is_json=name.endswith(".json"))


def _are_native(tops: list[Any]) -> bool:
    """Whether these are our watches, and not urlwatch's jobs.

    Each votes by the keys and filters that only one side has. With no votes, `---` means theirs.
    """
    lead = 0
    for entry in (typed_mapping(entry) for top in tops for entry in listed(top)):
        steps = urlwatch_filters.filters_in(entry.get("filters"))
        words = {*entry, *(name for name, _ in steps)}
        lead += bool(words & _OUR_WORDS - _THEIR_WORDS) - bool(words & _THEIR_WORDS - _OUR_WORDS)
    return lead > 0 or (lead == 0 and not all(isinstance(top, dict | None) for top in tops))
