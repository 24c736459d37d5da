"""Finds who heard each watch of changedetection.io: its own recipients, else a tag's, else the global ones."""

from feedscout.importing.apprise_urls import recipients_in
from feedscout.importing.changedetection_backup import Backup
from feedscout.importing.changedetection_filters import Fields
from feedscout.importing.fields import flag, mapping, text, texts
from feedscout.importing.job import Job
from feedscout.importing.recipient import RecipientGroup
from feedscout.text.strings import one_line

_THEIR_WORDING = {
    "notification_title": "ChangeDetection.io Notification - {{watch_url}}",
    "notification_body": "{{watch_url}} had a change. --- {{diff}} ---",
}


class Notifications:
    """A backup's notification settings. `put` takes its watches one by one."""

    def __init__(self, backup: Backup) -> None:
        self._application = mapping(backup.settings.get("application"))
        self._shared = _group("the global settings", self._application, is_for_all=True)
        self._tags = {uuid: (tag, _tag_group(tag)) for uuid, tag in backup.tags.items()}
        self._of_watches: list[RecipientGroup] = []
        self._of_muted: list[RecipientGroup] = []

    @property
    def groups(self) -> list[RecipientGroup]:
        """Those that matter most come first, as the number of channels is limited."""
        tags = [(group, _is_muted(tag)) for tag, group in self._tags.values() if group]
        heard, muted = ([group for group, is_muted in tags if is_muted == wanted] for wanted in (False, True))
        return [*filter(None, [self._shared]), *heard, *self._of_watches, *muted, *self._of_muted]

    @property
    def notes(self) -> list[str]:
        notes = [f"in the global settings, {note}" for note in _left_out(self._application) if self._shared]
        if flag(self._application.get("all_muted")):
            notes.append("all notifications were muted, so each watch has `notify: false`")
        return notes

    def put(self, job: Job, watch: Fields, tags: list[Fields]) -> None:
        """Sets the job's recipients. `tags` are all that apply to it."""
        own, is_muted = _group(job.place, watch), _is_muted(watch)
        if own:
            (self._of_muted if is_muted else self._of_watches).append(own)
        if is_muted or flag(self._application.get("all_muted")):
            job.document["notify"] = False
            if is_muted:
                job.note("it was muted, so it has `notify: false`; its feed has every change")
            return
        # There a muted tag is passed over, and mutes nothing.
        tags = [tag for tag in tags if not _is_muted(tag)]
        job.recipients = own or self._first_of(job, texts(watch.get("tags")), tags)
        if job.recipients or self._shared:
            for note in (note for source in (watch, *tags) for note in _left_out(source)):
                job.note(note)

    def _first_of(self, job: Job, assigned: list[str], tags: list[Fields]) -> RecipientGroup | None:
        """The tags that a watch was given come before those that match its address, each in the backup's order."""
        applying = set(map(id, tags))
        found = [(uuid, group) for uuid, (tag, group) in self._tags.items() if group and id(tag) in applying]
        groups = [group for _, group in sorted(found, key=lambda pair: pair[0] not in assigned)]
        if any(group.recipients != groups[0].recipients for group in groups):
            job.note(f"several of its tags have notification addresses; as there, one counts: {groups[0].origin}")
        return groups[0] if groups else None


def _is_muted(source: Fields) -> bool:
    return flag(source.get("notification_muted"))


def _group(origin: str, source: Fields, *, is_for_all: bool = False, tag: str | None = None) -> RecipientGroup | None:
    """None if the next level decides. Lines that are all commented out still do, and send nothing."""
    lines = texts(source.get("notification_urls"))
    return RecipientGroup(origin, tuple(recipients_in(lines)), is_for_all, tag) if lines else None


def _tag_group(tag: Fields) -> RecipientGroup | None:
    title = one_line(text(tag.get("title")), 60)
    if _is_muted(tag):
        return _group(f"the muted tag {title}".strip(), tag)
    return _group(f"the tag {title}".strip(), tag, tag=title or None)


def _left_out(source: Fields) -> list[str]:
    notes = []
    if any(" ".join(text(source.get(key)).split()) not in ("", usual) for key, usual in _THEIR_WORDING.items()):
        notes.append("the notification's title and body were left out: feedscout writes its own")
    if flag(source.get("notification_screenshot")):
        notes.append(
            "notifications have no screenshot attached; the entries of a rendered watch show the change in pictures"
        )
    return notes
