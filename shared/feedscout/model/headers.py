"""Rules for the request headers that a watch may set."""

import re

from feedscout.model.errors import InputError

_NAME = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]{1,100}")
_VALUE = re.compile(r"[\t\x20-\x7e\xa0-\xff]{0,8000}")
_SECRET = re.compile(
    r"auth(?!or(?!i[sz]))|cookie|token|secret|passw|credential|session|signature|jwt|csrf|xsrf|keys?(?![a-z])",
    re.IGNORECASE,
)
_OURS = {"host", "content-length", "transfer-encoding", "connection", "if-none-match", "if-modified-since"}


def checked_headers(headers: dict[str, str]) -> dict[str, str]:
    cleaned = {name.strip(): value.strip() for name, value in headers.items()}
    for name, value in cleaned.items():
        if not _NAME.fullmatch(name):
            raise InputError(f"{name[:60]!r} is not a header name")
        if name.lower() in _OURS:
            raise InputError(f"feedscout sets {name} itself")
        if not _VALUE.fullmatch(value):
            raise InputError(f"the value of {name} must be one line of at most 8,000 Latin-1 characters")
    if len({name.lower() for name in cleaned}) < len(headers):
        raise InputError("a header is given twice, in two spellings")
    return cleaned


def is_secret(name: str) -> bool:
    return _SECRET.search(name) is not None
