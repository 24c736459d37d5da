"""An address, read as a file's name, format and place."""

import re
from functools import cached_property
from urllib.parse import unquote, unquote_plus

from feedscout.locator.vocabulary import PAGE_FORMATS, PROGRAM_FORMATS, SCRIPT_FORMATS
from feedscout.locator.wording import MAX_LENGTH, UUID, Wording, wording_of
from feedscout.text.address_keys import FILE, address_key, is_signature

_PARTS = re.compile(r"(?:[a-zA-Z]+://)?([^/?#]*)([^?#]*)\??([^#]*)")
_EXTENSION = re.compile(r"\.((?:tar\.)?(?:7z|[a-z]{2}[a-z0-9]{0,7}|[a-z]\d[a-z]))$", re.IGNORECASE)
_INNER_FILE = re.compile(
    r"\.(?:pdf|zip|csv|xlsx?|docx?|od[st]|exe|msi|dmg|7z|t?gz|xz|json|xml|txt|ics)$", re.IGNORECASE
)
_SAME_FORMAT = {"tgz": "tar.gz", "jpeg": "jpg", "yml": "yaml", "htm": "html"}


class Shape:
    def __init__(self, url: str) -> None:
        self.url = url
        parts = _PARTS.match(url)
        host, path, query = parts.groups() if parts else ("", "", "")
        self.host = host.lower().removeprefix("www.")
        pairs = [unquote_plus(pair) for pair in query.split("&") if pair and FILE.counts(pair)]
        self.key = address_key(url, FILE)
        """The same for all spellings of one address."""
        self._pairs = [pair for pair in pairs if not is_signature(pair)]
        self._folders = [unquote(segment.partition(";")[0]) for segment in path.split("/")[-30:] if segment]
        name = self._take_name()
        extension = _EXTENSION.search(name[-20:])
        suffix = extension[1].lower() if extension else ""
        self.format = "" if suffix in SCRIPT_FORMATS else _SAME_FORMAT.get(suffix, suffix)
        """The extension, or nothing if the address does not tell."""
        stem = name[: -len(suffix) - 1] if suffix else name
        self._stem = stem[: -len(suffix) - 1] if suffix and stem.lower().endswith(f".{suffix}") else stem

    def _take_name(self) -> str:
        """The file's name may be last in the path, in a parameter, or before a token or /download."""
        if self._folders and _INNER_FILE.search(self._folders[-1][-6:]):
            return self._folders.pop()
        for position, pair in enumerate(self._pairs):
            if _INNER_FILE.search(pair[-6:]):
                *folders, name = self._pairs.pop(position).split("=")[-1].split("/")
                self._folders += folders
                return name
        if len(self._folders) > 1 and "." not in self._folders[-1]:
            if _INNER_FILE.search(self._folders[-2][-6:]):
                return self._folders.pop(-2)
            if self._folders[-1].lower() in ("download", "view", "file"):
                self._folders.pop()
        return self._folders.pop() if self._folders else ""

    @property
    def is_program(self) -> bool:
        return self.format in PROGRAM_FORMATS

    @property
    def is_page(self) -> bool:
        return self.format in PAGE_FORMATS

    @cached_property
    def name(self) -> Wording:
        return wording_of(self._stem[:MAX_LENGTH], self.is_program)

    @cached_property
    def folder(self) -> Wording:
        return wording_of("/".join(self._folders)[-MAX_LENGTH:], self.is_program)

    @cached_property
    def query(self) -> Wording:
        """Without signatures and session ids, which change on every visit."""
        return wording_of("&".join(sorted(self._pairs))[:MAX_LENGTH])

    @cached_property
    def record(self) -> str:
        """The id of the folder that holds the file, if it has one."""
        return next((folder for folder in self._folders[-2:] if UUID.fullmatch(folder)), "")

    @cached_property
    def is_nameless(self) -> bool:
        """True of /file/74771 and showdocument?id=5, which could be any file on the site."""
        if not self.name.is_generic:
            return False
        is_dated = self.name.date is not None and not re.fullmatch(r"\D*\d{4,7}\D*", self.name.core)
        return not is_dated and not re.search(r"\d\.\d", self.name.core)

    @cached_property
    def outline(self) -> tuple[str, ...]:
        """The same for two addresses that differ only in figures, months and opaque tokens."""
        parts = (self.folder, self.name, self.query)
        return self.host, self.format, *(part.skeleton.replace("§", "#") for part in parts)
