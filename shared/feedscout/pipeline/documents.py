"""Watch documents as they stand in the table, where users may also write them directly."""

from typing import Any

from feedscout.document import document_of, parse_watch
from feedscout.logins.secrets import exchanged
from feedscout.model.credentials import Value
from feedscout.model.errors import InputError
from feedscout.model.records import FORMAT, require_known_format
from feedscout.model.watch import UserURL, checked_name
from feedscout.pipeline.ports import Record, Row
from feedscout.pipeline.store import watch_of


def record_of(watch: UserURL) -> Record:
    document = {key: value for key, value in document_of(watch).items() if value is not None and key != "id"}
    return {**document, "format": FORMAT, **({"trusted": True} if watch.trusted else {})}


def watch_in(row: Row, *, is_local: bool) -> UserURL:
    """Raises InputError, or FormatError for a document that a later release wrote."""
    ref = watch_of(row.key)
    for name in (ref.owner, ref.id):
        if checked_name(name) != name:
            raise InputError(f"the key {name!r} has spaces around it, or accents that are separate characters")
    require_known_format(row.record)
    document: dict[str, Any] = {"id": ref.id} | {key: value for key, value in row.record.items() if key != "format"}
    trusted = is_local and document.pop("trusted", False) is True
    watch = parse_watch(document, ref.owner, trusted=trusted)
    if watch.id != ref.id:
        raise InputError(f"id: {watch.id!r} differs from the item's key, which says {ref.id!r}")
    return exchanged(watch, _only_reference)


def _only_reference(place: str, value: Value) -> Value:
    if isinstance(value, str) and value:
        raise InputError(
            f"{place}: the table is no place for a secret; save it with `feedscout secret set NAME`, "
            "and write {secret: NAME} here"
        )
    return value
