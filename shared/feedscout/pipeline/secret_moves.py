"""Moves the secrets that a watch writes out into the vault, and finds the stored watches that still hold some.

Release 0.1.0 kept those of an address or a body in the table. The sync stage moves them when it is woken for a document
that it has answered before. So a program that has just written one still gets the receipt that it waits for.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from feedscout.logins.secrets import replace_inline_secrets, replace_secrets
from feedscout.model.credentials import Value
from feedscout.model.state import WatchState
from feedscout.model.watch import UserURL, name_of
from feedscout.pipeline.backend import Backend
from feedscout.pipeline.ports import ConflictError, Record, Row
from feedscout.pipeline.secret_store import SecretStore
from feedscout.pipeline.store import document_key
from feedscout.text.strings import key_spelling


def with_references(secret_store: SecretStore, watch: UserURL, values: dict[str, str]) -> UserURL:
    """The watch with a reference for each secret that it writes out. `values` gains them, by name."""

    def name_for(value: str) -> str:
        name = secret_store.name_for(watch.owner, value)
        values[name] = value
        return name

    def reference(_: str, value: Value) -> Value:
        return {"secret": name_for(value)} if isinstance(value, str) and value else value

    return replace_inline_secrets(replace_secrets(watch, reference), name_for)


def without_secrets(backend: Backend, watch: UserURL) -> UserURL:
    """Saves the secrets that a stored watch writes out, and gives it with references, which so hold at once."""
    if not watch.written_secrets:
        return watch
    values: dict[str, str] = {}
    moved = with_references(backend.secret_store, watch, values)
    backend.secret_store.set_secrets(watch.owner, values)
    return moved


def holds_secrets(document: Record) -> bool:
    """Whether a stored document writes a secret out in its address or body. It need not be valid."""
    given = {key_spelling(key): value for key, value in document.items()}
    url, body, headers, module, public = map(given.get, ("url", "body", "headers", "module", "public_fields"))
    is_file = isinstance(module, str | dict) and bool(module) and key_spelling(name_of(module)) == "file"
    if is_file or not isinstance(url, str):
        return False
    names = tuple(str(name).strip() for name in (public if isinstance(public, list) else str(public or "").split(",")))
    watch = UserURL(owner="", id="", url=url, body=body if isinstance(body, str) else None, public_fields=names)
    return bool(replace(watch, headers=dict(headers) if isinstance(headers, Mapping) else {}).written_secrets)


def has_secrets_to_move(backend: Backend, state: WatchState) -> bool:
    """Those of a watch whose document is invalid stay until that is mended."""
    if not state.watch.written_secrets:
        return False
    receipt = backend.store.receipt(state.watch.ref).get()
    return receipt is not None and receipt.error is None


def ask_to_move_secrets(backend: Backend, state: WatchState) -> None:
    if has_secrets_to_move(backend, state) and (row := backend.table.get(document_key(state.watch.ref))):
        rewrite(backend, row, row.record)


def move_secrets(backend: Backend, state: WatchState) -> UserURL:
    """Saves the secrets that a state's watch writes out, wakes the sync stage, and gives the watch as it will be."""
    ask_to_move_secrets(backend, state)
    return without_secrets(backend, state.watch)


def rewrite(backend: Backend, row: Row, document: Record) -> None:
    """Writes a document, which wakes the sync stage, unless an edit has come since `row` was read."""
    with suppress(ConflictError):
        if backend.table.get(row.key) == row:  # one that another program wrote has no revision to go by
            backend.table.swap(row.key, document, row.revision)
