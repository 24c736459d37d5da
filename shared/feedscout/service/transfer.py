"""Imports watches and channels from a file into an account, and exports the watches."""

import json
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from typing import Literal

from feedscout.document import MAX_TAGS, default_id
from feedscout.errors import DocumentError, InputError
from feedscout.importing.apprise_urls import fitted
from feedscout.importing.export import opml_of, yaml_of
from feedscout.importing.formats import read_jobs
from feedscout.importing.job import Job
from feedscout.importing.recipient import Recipient, RecipientGroup
from feedscout.model.channel import MAIL, MAX_CHANNELS, WEBHOOK, Channel
from feedscout.model.headers import plain_headers
from feedscout.model.records import fingerprint
from feedscout.model.watch import WATCH_KEYS, UserURL
from feedscout.service.account import Account, FeedChoice
from feedscout.service.channels import ChannelDraft, Channels
from feedscout.text.strings import counted, one_line

_MAX_RECIPIENTS = 100
"""How many of a file's recipients are looked at. Each costs several validations, and reads of the vault."""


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
    channels = _ChannelPlan(account.channels, reading.recipients, needs_confirming)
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


@dataclass
class _Address:
    """One distinct address of a file, and what becomes of it."""

    kind: str
    draft: ChannelDraft | None
    refusal: str | None
    notes: list[str] = field(default_factory=list)
    groups: dict[str, RecipientGroup] = field(default_factory=dict)
    """Where it stands, by origin."""
    channel: Channel | None = None


class _ChannelPlan:
    """Decides which channel stands for each recipient, and gives each job the `notify` that reaches its own."""

    def __init__(self, channels: Channels, groups: list[RecipientGroup], needs_confirming: bool) -> None:
        self._channels, self._groups, self._needs_confirming = channels, groups, needs_confirming
        self._all = channels.all()
        self._shared = next((group for group in groups if group.is_for_all), None)
        self._addresses: dict[object, _Address] = {}
        self._addresses_of: dict[Recipient, list[_Address]] = {}
        self.new: dict[str, ChannelDraft] = {}
        self.known: list[str] = []
        for group in groups:
            for recipient in group.recipients:
                if recipient not in self._addresses_of and len(self._addresses_of) < _MAX_RECIPIENTS:
                    self._addresses_of[recipient] = list(map(self._address, self._fitted(recipient)))
                for address in self._addresses_of.get(recipient, ()):
                    address.groups[group.origin] = group
        for address in self._addresses.values():
            if address.draft:
                self._assign(address, address.draft)

    def _fitted(self, given: Recipient) -> list[Recipient]:
        return [given] if given.refusal else fitted(given, lambda url: not isinstance(self._draft(given, url), str))

    def _address(self, recipient: Recipient) -> _Address:
        found = recipient.refusal or self._draft(recipient, recipient.url)
        draft, refusal = (None, found) if isinstance(found, str) else (found, None)
        key = draft.secret.url if draft else recipient
        address = self._addresses.setdefault(key, _Address(recipient.kind, draft, refusal))
        address.notes += [note for note in recipient.notes if note not in address.notes]
        return address

    def _draft(self, recipient: Recipient, url: str) -> ChannelDraft | str:
        """A channel that is yet to be named, or why there can be none."""
        try:
            draft = self._channels.parse({"name": "new", "url": url}, needs_confirming=self._needs_confirming)
        except DocumentError as error:
            return str(error).removeprefix("url: ")
        if draft.channel.service == WEBHOOK and not recipient.may_be_webhook:
            return "its address is not that of a service that feedscout can send to"
        return draft

    def _assign(self, address: _Address, draft: ChannelDraft) -> None:
        if known := self._channels.with_address(draft.secret.url):
            address.channel = known
            self.known.append(known.name)
        elif len(self._all) >= MAX_CHANNELS:
            address.refusal = f"a user may have {MAX_CHANNELS} channels"
        else:
            name = self._free_name(draft.channel.service)
            address.channel = replace(draft.channel, name=name, tags=_tags_for(name, address.groups.values()))
            self.new[name] = replace(draft, channel=address.channel)
            self._all.append(address.channel)

    def _free_name(self, service: str) -> str:
        stem, taken = "-".join(service.lower().split()), {channel.name.casefold() for channel in self._all}
        return next(name for n in count(1) if (name := stem if n == 1 else f"{stem}-{n}") not in taken)

    def routed(self, job: Job, watch: UserURL) -> UserURL:
        """The watch with the `notify` by which just those hear it who heard the job. The job gains the notes."""
        if isinstance(watch.notify, list):
            names = {channel.name.casefold() for channel in self._all}
            if lacking := [name for name in watch.notify if name.casefold() not in names]:
                job.note(f"its `notify` names channels that you lack, and that hear it once added: {_some(lacking)}")
        if watch.notify is not True or not self._groups:
            return watch
        group = job.recipients or self._shared
        recipients = group.recipients if group else ()
        channels = [address.channel for each in recipients for address in self._addresses_of.get(each, ())]
        wanted = list(dict.fromkeys(channel.name for channel in channels if channel))
        if not all(channels) or any(each not in self._addresses_of for each in recipients):
            heard = f"it is sent only to {_some(wanted)}" if wanted else "no channel hears it"
            job.note(f"a notification address that it had was left out, so {heard}; its feed has every change")
        # One that followed the global settings goes on following, so that a channel added later hears it too.
        if job.recipients is None and {each.name for each in self._all if each.hears(watch)} == {*wanted}:
            return watch
        if not recipients:
            job.note("it had no notification address, so it has `notify: false`")
        return replace(watch, notify=wanted or False)

    def lines(self, stored: list[UserURL], added: list[UserURL]) -> list[str]:
        """The report. `stored` are the watches that the user had."""
        lines = [self._line(address, stored) for address in self._addresses.values()]
        if skipped := {each for group in self._groups for each in group.recipients} - self._addresses_of.keys():
            lines.append(f"Left out, as only the first {_MAX_RECIPIENTS} are read: {len(skipped):,} more addresses.")
        if mails := [draft.channel.name for draft in self.new.values() if draft.channel.service == MAIL]:
            lines.append("The file's mail server and password were left out: the server goes in FEEDSCOUT_SMTP_URL.")
            if why := self._channels.why_no_mail:
                lines.append(f"Note that {why}.")
            if self._needs_confirming:
                lines.append(
                    f"Nothing is mailed until it is confirmed; Test sends the confirmation mail: {_some(mails)}."
                )
        unrouted = [] if self._groups else [watch for watch in added if watch.notify is True]
        if hearing := [each.name for each in self._all if any(map(each.hears, unrouted))]:
            lines.append(f"The new watches are heard by channels that you have: {_some(hearing)}.")
        return lines

    def _line(self, address: _Address, stored: list[UserURL]) -> str:
        source, channel = f"{address.kind} in {_some(list(address.groups))}", address.channel
        if channel is None:
            return f"Left out: {source}: {address.refusal}."
        if channel.name not in self.new:
            return f"{channel.name}: already there, for {source}; its settings stay."
        reach = "every watch that has no `notify`"
        if channel.tags:
            reach = f"the watches that name it, and those with no `notify` that have the tag {_some(channel.tags)}"
        if heard := sum(map(channel.hears, stored)):
            reach += f", which includes {heard:,} that you had before"
        notes = [f"it hears {reach}", *address.notes]
        if channel.service == WEBHOOK:
            notes.append("it gets feedscout's own JSON, which differs from what it got before, so check the receiver")
        return f"{channel.name}: new channel, for {source}; {'; '.join(notes)}."


def _tags_for(name: str, groups: Collection[RecipientGroup]) -> tuple[str, ...]:
    """A channel with no tags hears every watch, so one that was for single watches gets a tag of its own."""
    if any(group.is_for_all for group in groups):
        return ()
    tags = {group.tag.casefold(): group.tag for group in groups if group.tag}
    return tuple(tags.values())[:MAX_TAGS] or (f"to-{name}",)


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:5]) + (f" and {len(names) - 5:,} more" if len(names) > 5 else "")


class _ImportPlan:
    """Decides what becomes of each job. It only ever adds."""

    def __init__(self, account: Account, channels: _ChannelPlan, trusted: bool) -> None:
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
            names = ", ".join(watch.notify) if isinstance(watch.notify, list) else "false"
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
