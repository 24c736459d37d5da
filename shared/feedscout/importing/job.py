"""What every reader gives: for each job a watch document, and what was lost on the way."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any

from feedscout.document import parse_watch
from feedscout.errors import InputError
from feedscout.model.headers import is_secret
from feedscout.model.watch import DEFAULT_OWNER
from feedscout.text.strings import counted, one_line

MAX_JOBS = 10_000
_MOST_TAGS = 10
_MOST_NOTES = 20


@dataclass
class Job:
    place: str
    """Where it stands in the file: `line 3`."""
    document: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    refusal: str | None = None
    key: str = ""
    """What the other tool knows it by, if that outlasts its edits."""
    written: str = ""
    """Its filters as the file has them. Two jobs may differ only in ones that were left out."""
    is_native: bool = False
    """It gets the id that `apply` would give it."""

    @property
    def label(self) -> str:
        names = (self.document.get(key) for key in ("title", "id", "url"))
        name = next((name for name in names if isinstance(name, str) and name.strip()), self.place)
        return one_line(_without_secrets(name[:1000]), 120)

    def note(self, text: str) -> None:
        text = one_line(text, 500) if len(self.notes) < _MOST_NOTES else "and more"
        if text not in self.notes:
            self.notes.append(text)

    def put(self, what: str, **settings: object) -> bool:
        """A setting that a watch cannot have costs a note, and not the job."""
        try:
            parse_watch({"url": "https://example.org/"} | settings, DEFAULT_OWNER)
        except InputError as error:
            self.note(f"{what} was left out ({error})")
            return False
        self.document |= settings
        return True

    def name(self, title: str) -> None:
        if title := one_line(title, 200):
            self.document["title"] = title

    def tag(self, names: Iterable[str]) -> None:
        spellings: dict[str, str] = {}
        for name in (*self.document.get("tags", ()), *names):
            if tag := one_line(name, 60):
                spellings.setdefault(tag.casefold(), tag)
        tags = list(spellings.values())
        if extra := tags[_MOST_TAGS:]:
            self.note(f"a watch has at most {_MOST_TAGS} tags, so {counted(len(extra), 'tag')} had to go")
        if tags:
            self.document["tags"] = tags[:_MOST_TAGS]


@dataclass(frozen=True)
class Reading:
    kind: str
    jobs: list[Job]
    notes: list[str] = field(default_factory=list)


def job_from(place: str, fill: Callable[[Job], None]) -> Job:
    """`fill` raises InputError to refuse the job."""
    job = Job(place)
    try:
        fill(job)
    except InputError as error:
        job.refusal = str(error)
    except RecursionError:
        job.refusal = "it is nested too deeply"
    return job


def refuse_many(jobs: int) -> None:
    if jobs > MAX_JOBS:
        raise InputError(f"it holds over {MAX_JOBS:,} jobs, which is the limit; split it")


def _without_secrets(name: str) -> str:
    """A title is often the address itself, with the password or key that it held."""
    name = re.sub(r"(?:^|(?<=://))[^\s/:@]*:(?!//|\d+/)\S*@|(?<=://)[^\s/]*@", "", name)
    return re.sub(r"([?&#;][^=&\s]+=)[^&\s]+", lambda pair: f"{pair[1]}…" if is_secret(pair[1]) else pair[0], name)
