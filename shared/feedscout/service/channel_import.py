"""Plans the channels for an imported file's notification addresses, and which of its watches each hears."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from feedscout.document import MAX_TAGS
from feedscout.errors import DocumentError
from feedscout.importing.apprise_urls import fitted
from feedscout.importing.job import Job
from feedscout.importing.recipient import Recipient, RecipientGroup
from feedscout.model.channel import MAIL, MAX_CHANNELS, WEBHOOK, Channel, without_a_channel
from feedscout.model.watch import UserURL
from feedscout.service.channels import ChannelDraft, Channels

_MAX_RECIPIENTS = 100
"""How many of a file's recipients are looked at. Each costs several validations."""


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


class ChannelPlan:
    """Decides which channel stands for each recipient, and gives each job the `notify` that reaches its own."""

    def __init__(self, channels: Channels, groups: list[RecipientGroup], needs_confirming: bool) -> None:
        self._channels, self._groups, self._needs_confirming = channels, groups, needs_confirming
        self._all, self._by_address = channels.all(), channels.by_address() if groups else {}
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
        if known := self._by_address.get(draft.secret.url):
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

    def routed(self, job: Job, watch: UserURL, groups: list[RecipientGroup]) -> UserURL:
        """The watch with the `notify` by which just those hear it who heard the job. The job gains the notes.

        `groups` are those of the job's own file.
        """
        if lacking := without_a_channel(watch.named_channels, self._all):
            job.note(f"its `notify` names channels that you lack, and that hear it once added: {_some(lacking)}")
        if watch.notify is not True or not groups:
            return watch
        group = job.recipients or next((group for group in groups if group.is_for_all), None)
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
