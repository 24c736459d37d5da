"""Watch documents as they stand in the table, where users may also write them directly."""

from typing import Any

from feedscout.document import document_of, parse_watch
from feedscout.model.errors import InputError
from feedscout.model.headers import is_secret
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
    require_storable(watch, is_local=is_local)
    return watch


def require_storable(watch: UserURL, *, is_local: bool) -> None:
    if not is_local and (secret := next(filter(is_secret, watch.headers), None)):
        raise InputError(f"headers: {secret} looks like a secret, and a deployment's table is no place for one")
