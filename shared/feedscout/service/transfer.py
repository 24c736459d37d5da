"""Imports watches and channels from a file into an account, and exports the watches."""

import json
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Literal

from feedscout.document import default_id
from feedscout.errors import InputError
from feedscout.importing.export import opml_of, yaml_of
from feedscout.importing.formats import read_jobs
from feedscout.importing.job import Job
from feedscout.model.headers import plain_headers
from feedscout.model.records import fingerprint
from feedscout.model.watch import WATCH_KEYS, UserURL
from feedscout.service.account import Account, FeedChoice
from feedscout.service.channel_import import ChannelPlan
from feedscout.text.strings import counted, one_line


@dataclass(frozen=True)
class ImportedJob:
    label: str
    """The job's name or address, safe to print."""
    id: str | None
    outcome: Literal["added", "exists", "refused"]
    notes: tuple[str, ...]
    """What could not be carried over, or why the job was refused."""


@dataclass(frozen=True)
class ImportReport:
    kind: str
    """The format, in words."""
    jobs: tuple[ImportedJob, ...]
    notes: tuple[str, ...]
    """About the file as a whole."""
    channels: list[str] = field(default_factory=list)
    """What became of the file's notification settings, as lines of plain text. They hold no address."""
    new_channels: tuple[str, ...] = ()
    known_channels: tuple[str, ...] = ()
    """The names of the channels that were added, and of those that had one of the file's addresses already."""


def import_watches(
    account: Account,
    name: str,
    data: bytes,
    *,
    dry_run: bool = False,
    trusted: bool = False,
    room: int | None = None,
    format_name: str | None = None,
    needs_confirming: bool = True,
) -> ImportReport:
    """Adds the file's watches and channels, and sends nothing.

    Raises InputError, saving nothing, if it is unreadable or over `room` watches would be added. With
    `needs_confirming`, a mail address hears nothing until its reader has agreed.
    """
    try:
        reading = read_jobs(name, data, format_name)
    except InputError as error:
        raise InputError(f"{one_line(name, 200)}: {error}") from None
    channels = ChannelPlan(account.channels, reading.recipients, needs_confirming)
    plan = _ImportPlan(account, channels, trusted)
    jobs = tuple(map(plan.take, reading.jobs))
    if room is not None and len(plan.new) > room:
        wanted = counted(len(plan.new), "watch", "watches")
        raise InputError(f"this would add {wanted}, and there is room for {room:,}; nothing was saved")
    if not dry_run:
        for draft in channels.new.values():
            account.channels.add(draft)
        if plan.new:
            account.save(list(plan.new.values()))
    lines = channels.lines(list(plan.stored.values()), list(plan.new.values()))
    return ImportReport(reading.kind, jobs, tuple(reading.notes), lines, tuple(channels.new), tuple(channels.known))


class _ImportPlan:
    """Decides what becomes of each job. It only ever adds."""

    def __init__(self, account: Account, channels: ChannelPlan, trusted: bool) -> None:
        self._account, self._channels, self._trusted = account, channels, trusted
        self._ids = set(account.ids())
        self.stored = {watch.id: watch for watch in account.watches()}
        self._by_content = {_content_key(watch): watch.id for watch in reversed(self.stored.values())}
        self._earlier: dict[str, dict[tuple[object, ...], tuple[str, Job]]] = defaultdict(dict)
        self.new: dict[str, UserURL] = {}

    def take(self, job: Job) -> ImportedJob:
        try:
            if job.refusal:
                raise InputError(job.refusal)
            watch = self._account.parse(job.document, trusted=self._trusted, may_lack_channels=True)
            return self._with_id(job, self._channels.routed(job, watch))
        except InputError as error:
            place = "" if job.label == job.place else f"{job.place}: "
            return ImportedJob(job.label, None, "refused", (one_line(f"{place}{error}", 500),))

    def _with_id(self, job: Job, watch: UserURL) -> ImportedJob:
        is_named = bool(job.document.get("id"))
        stem = watch.id if job.is_native else _id_for(watch, job.key)
        siblings = self._earlier[stem]
        identity = (_content_key(watch), job.written, watch.triggers, watch.timezone, watch.paused, repr(watch.notify))
        if identity in siblings:
            return self._merge_repeat(job, *siblings[identity])
        watch = replace(watch, id=f"{stem}-{len(siblings) + 1}" if siblings and not is_named else stem)
        if watch.id in self.new or (siblings and is_named):
            raise InputError(f"an earlier watch has the id {watch.id!r} too; give each its own `id`")
        found = self._existing_id(watch, by_content=not (is_named or job.key or siblings))
        siblings[identity] = (found or watch.id, job)
        if found is None:
            self.new[watch.id] = watch
            return ImportedJob(job.label, watch.id, "added", tuple(job.notes))
        stored = self.stored.get(found)
        is_same = stored is not None and _has_settings_of(stored, self._account.secrets.with_references(watch, {}))
        notes = [] if is_same else ["the watch has other settings, which stay"]
        if stored and watch.notify not in (True, stored.notify):
            names = ", ".join(watch.named_channels) or "false"
            notes.append(f"to send it where the file does, set its `notify` to {names}")
        return ImportedJob(job.label, found, "exists", tuple(notes))

    def _existing_id(self, watch: UserURL, *, by_content: bool) -> str | None:
        if watch.id in self._ids:
            return watch.id
        if by_content and self._by_content:
            return self._by_content.get(_content_key(self._account.secrets.with_references(watch, {})))
        return None

    def _merge_repeat(self, job: Job, watch_id: str, first: Job) -> ImportedJob:
        """Adds a repeated job's tags to the first, since a feed that stands in two folders is one watch."""
        if watch := self.new.get(watch_id):
            both = Job(job.place, {"tags": watch.tags})
            both.tag(self._account.parse(job.document, may_lack_channels=True).tags)
            self.new[watch_id] = replace(watch, tags=tuple(both.document["tags"]))
            job.notes += both.notes
        return ImportedJob(job.label, watch_id, "exists", (f"it gives the same watch as {first.place}", *job.notes))


def _id_for(watch: UserURL, key: str) -> str:
    """An id that is the same on each import, so that a watch is known again however it has been edited since.

    It is never the id that `add` gives, which another watch of the address may have. No secret goes into it.
    """
    what = [key] if key else [watch.url, watch.method, plain_headers(watch.headers), watch.filters, watch.module]
    body = [] if key or watch.body is None else [fingerprint(watch.body)[:2]]  # too little to guess a password by
    return f"{default_id(watch.url).rpartition('-')[0]}-{fingerprint(what, body)[:8]}".lstrip("-")


def _content_key(watch: UserURL) -> str:
    """A key for what a watch asks for, and what it makes of the reply. Its name and its times do not count."""
    values = [getattr(watch, key.name) for key in WATCH_KEYS.values() if key.affects != "neither"]
    return json.dumps(values, sort_keys=True)


def _has_settings_of(stored: UserURL, given: UserURL) -> bool:
    """Whether `stored` has the settings of `given`. It may have more tags, from a repeat further down the file."""
    alike = replace(given, id=stored.id, tags=stored.tags, trusted=stored.trusted)
    return alike == stored and {*given.tags} <= {*stored.tags}


def export_yaml(account: Account) -> bytes:
    watches = account.watches()
    return yaml_of(watches, invalid=sorted({*account.ids()} - {watch.id for watch in watches}))


def export_opml(account: Account) -> bytes:
    feeds = []
    for watch in account.watches():
        with suppress(InputError):  # it was saved a moment ago, and has no feed yet
            feeds.append((watch, account.feed_url(FeedChoice(watch.id))))
    return opml_of(feeds)
