"""`${NAME}` in a login or a header. Only the command line reads these: on a server they would be the server's."""

from collections.abc import Mapping

from feedscout.errors import InputError
from feedscout.importing.native import KEYS_WITH_VARIABLES, VARIABLE
from feedscout.model.credentials import Hidden
from feedscout.text.strings import key_spelling


def with_environment(document: object, environment: Mapping[str, str]) -> object:
    def expanded(value: object, key: str) -> object:
        if isinstance(value, Mapping):
            return {name: expanded(part, key) for name, part in value.items()}
        if not isinstance(value, str):
            return value
        text = VARIABLE.sub(lambda found: found[0][1:] if found[1] else variable(found[2], key), value)
        return Hidden(text) if any(not escape for escape, _ in VARIABLE.findall(value)) else text

    def variable(name: str, key: str) -> str:
        if not environment.get(name):
            raise InputError(
                f"{key}: the environment variable {name} is {'empty' if name in environment else 'not set'}"
            )
        return environment[name]

    if not isinstance(document, Mapping):
        return document
    return {
        key: expanded(value, key_spelling(key)) if key_spelling(key) in KEYS_WITH_VARIABLES else value
        for key, value in document.items()
    }
