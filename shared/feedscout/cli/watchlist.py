"""Reading a YAML or JSON list of watches."""

from collections.abc import Callable
from pathlib import Path

from feedscout.errors import InputError
from feedscout.importing.native import documents_in, name_in
from feedscout.importing.syntax import MAX_LIST_BYTES
from feedscout.model.watch import UserURL

_MOST_ERRORS = 10


def read_watches(path: Path, parse: Callable[[object], UserURL]) -> list[UserURL]:
    """Raises InputError, naming the file and each watch that is wrong."""
    try:
        documents = documents_in(read_up_to(path, MAX_LIST_BYTES), is_json=path.suffix.lower() == ".json")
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
            name = name_in(document)
            errors.append(f"{path}: watch {number}{f' ({name})' if name else ''}: {error}")
    if errors:
        more = [f"and {len(errors) - _MOST_ERRORS} more"] if len(errors) > _MOST_ERRORS else []
        raise InputError("\n".join([*errors[:_MOST_ERRORS], *more, "Nothing was saved."]))
    return list(watches.values())


def read_up_to(path: Path, limit: int) -> bytes:
    """One byte over the limit at most, which is enough for the reader to refuse it."""
    try:
        with path.open("rb") as file:
            return file.read(limit + 1)
    except OSError as error:
        raise InputError((error.strerror or "it cannot be read").lower()) from None
