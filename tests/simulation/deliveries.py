"""Works out from the stored rows what each channel is owed, and holds every try against the invariants.

It shares no rule with the product: who hears a watch, and what is sent, are written out again here.
"""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import timedelta

_FAILING_AFTER = 3


@dataclass(eq=False)
class Commit:
    """A write of a watch's state that made entries."""

    step: int
    worker: object
    watch: str
    feed_version: int
    entries: list
    """The ids of those that channels are to be sent."""
    must_hear: set
    may_hear: set
    """Also the channels that were added, edited or removed while the check ran."""
    is_cut_off: bool = False
    """Its watch was removed before the entries had been handed over."""


@dataclass
class Look:
    """A channel's settings as a job read them, and the time of each of its calls since then, or since its last try."""

    settings: dict
    times: list


@dataclass
class History:
    """Of one channel."""

    rows: list = field(default_factory=list)
    """(step, record) of each write, and (step, None) for the removal."""
    tries: list = field(default_factory=list)
    version_tried: int = 0
    """That of the settings under which the last try was made."""
    arrived: dict = field(default_factory=dict)
    """By entry: the id of its message."""
    first_taken: list = field(default_factory=list)
    """(step, time) of each distinct message."""
    last_commits: dict = field(default_factory=dict)
    """By watch: the step of the latest commit that has arrived."""
    notices: list = field(default_factory=list)
    """For each time that the feed said that it is failing: the number of tries before."""
    has_been_failing: bool = False

    @property
    def is_removed(self):
        return self.rows[-1][1] is None

    def settings_since(self, step):
        """All that were in force from then on. None stands for a time when the channel did not exist."""
        earlier = [record for written, record in self.rows if written <= step]
        return [earlier[-1] if earlier else None, *(record for written, record in self.rows if written > step)]


class Deliveries:
    def __init__(self, simulation):
        self._simulation = simulation
        self.addresses = {}
        """The uid of each one's channel."""
        self._channels, self._uids = defaultdict(History), {}
        self._commits, self._commit_of, self._staged = [], {}, {}
        self._read_state_at, self._looks, self._last_tries = {}, {}, {}

    @property
    def _step(self):
        return len(self._simulation.trace)

    def live_channels(self):
        return list(self._uids.values())

    def watch_handed_over_by(self, worker):
        """The watch of the worker's commit, if it has made one that channels are owed."""
        owing = (each for each in self._commits if each.worker is worker and each.entries and each.may_hear)
        return next((self._simulation.monitor.states[each.watch].watch.ref for each in owing), None)

    def saw(self, worker, call, arguments, result):
        now = self._simulation.world.now
        if worker in self._looks:
            self._looks[worker].times.append(now)
        if call == "table.get" and arguments[0].sk.startswith("state#"):
            self._read_state_at[worker] = self._step
        elif call == "table.get" and arguments[0].sk.startswith("channel#") and result:
            self._looks[worker] = Look(result.record, [now])
        elif call == "table.put_all":
            self._staged |= arguments[0]
        elif call == "table.swap" and arguments[0].sk.startswith("channel#"):
            self._uids[arguments[0]] = uid = arguments[1]["uid"]
            self._channels[uid].rows.append((self._step, arguments[1]))
        elif call == "table.swap" and arguments[0].pk.startswith("channel#") and worker in self._last_tries:
            self._last_tries.pop(worker).is_recorded = True
            history = self._channels[arguments[0].pk.removeprefix("channel#")]
            history.has_been_failing |= _is_failing(history.tries)
        elif call == "table.discard" and result and arguments[0] in self._uids:
            self._channels[self._uids.pop(arguments[0])].rows.append((self._step, None))
        elif call == "vault.put" and arguments[0].startswith("channels/"):
            self.addresses[json.loads(arguments[1])["url"]] = arguments[0].removeprefix("channels/")

    def state_written(self, worker, old, new):
        if new.removed and not old.removed:
            pending = {owed.feed_version for owed in old.owed}
            for commit in self._commits:
                commit.is_cut_off |= commit.watch == new.uid and commit.feed_version in pending
        entries = [self._staged[f"news#{new.uid}", key] for key in new.entries if key not in old.entries]
        if not entries:
            return
        changes = [each for each in entries if "status" not in each["news"]["categories"]]
        welcomes = [each for each in entries if each["news"]["title"] == "Now watching"]
        sent = [each["id"] for each in entries if each not in (welcomes and welcomes + changes)]
        hearing = {
            uid: [_hears(settings, new.watch) for settings in history.settings_since(self._read_state_at[worker])]
            for uid, history in self._channels.items()
        }
        must, may = ({uid for uid, hears in hearing.items() if rule(hears)} for rule in (all, any))
        self._commits.append(commit := Commit(self._step, worker, new.uid, old.feed_version, sent, must, may))
        self._commit_of |= {each["id"]: commit for each in entries}

    def notice_written(self, worker):
        """The user's feed has a new entry that says that the worker's channel is failing."""
        history = self._channels[worker.channel]
        answers = [each.answer for each in history.tries[history.notices[-1] if history.notices else 0 :]]
        assert not history.notices or "200" in answers, "the feed told of one outage twice"
        assert len(answers) - answers.count("200") >= _FAILING_AFTER, "the feed says a channel is failing that is not"
        history.notices.append(len(history.tries))
        self._simulation.tally["failing notices"] += 1

    def tried(self, uid, attempt):
        history, look = self._channels[uid], self._looks[attempt.worker]
        assert look.settings["uid"] == uid, "a message went to another channel's address"
        self._check_entries(uid, attempt)
        assert not all(_is_quiet(look.settings, time) for time in (*look.times, attempt.at)), (
            "a try was made in quiet hours"
        )
        if history.tries and attempt.at < (last := history.tries[-1]).retry_after:
            has_new_address = history.version_tried < look.settings["restarted_in"]
            assert has_new_address or last.is_forgotten, "a try came before Retry-After"
        earlier = [each for each in history.tries if each.message_id == attempt.message_id]
        assert all(each.entries == attempt.entries for each in earlier), "one id stood for different entries"
        if taken := [each for each in earlier if each.is_taken]:
            assert taken[-1].answer == "no reply" or taken[-1].is_forgotten, "a repeat has no fault to blame"
            self._simulation.tally["messages repeated"] += attempt.is_taken
        elif attempt.is_taken:
            self._arrived(history, attempt)
        look.times.clear()
        history.tries.append(attempt)
        history.version_tried, self._last_tries[attempt.worker] = look.settings["version"], attempt
        self._simulation.tally[f"answers: {attempt.answer}"] += 1

    def _check_entries(self, uid, attempt):
        assert len(set(attempt.entries)) == len(attempt.entries) > 0, "a message is empty, or has an entry twice"
        for entry in attempt.entries:
            assert (commit := self._commit_of.get(entry)), "an entry was sent that was never committed"
            assert entry in commit.entries, "what a first check found was sent"
            assert uid in commit.may_hear, "an entry went to a channel that did not hear its watch"
            assert {*commit.entries} <= {*attempt.entries}, "the entries of one check were not one message"

    def _arrived(self, history, attempt):
        for entry in attempt.entries:
            assert entry not in history.arrived, "an entry arrived under two ids"
            history.arrived[entry], commit = attempt.message_id, self._commit_of[entry]
            assert history.last_commits.get(commit.watch, 0) <= commit.step, "a watch's entries arrived out of order"
            history.last_commits[commit.watch] = commit.step
        if recent := [step for step, at in history.first_taken if attempt.at - at < timedelta(hours=1)]:
            # A message that has begun is finished, though the cap may have been lowered since.
            cap = max(each["max_per_hour"] for each in history.settings_since(recent[-1]) if each)
            assert len(recent) < cap, "more messages arrived in an hour than the cap allows"
        history.first_taken.append((self._step, attempt.at))
        self._simulation.tally.update({"messages": 1, "entries sent": len(attempt.entries)})

    def check_all_arrived(self):
        """For when no job is left, queued or scheduled. Returns why each entry that did not arrive is excused."""
        excuses = []
        for commit in self._commits:
            for history in map(self._channels.get, commit.must_hear):
                if missing := [entry for entry in commit.entries if entry not in history.arrived]:
                    is_excused = history.is_removed or (commit.is_cut_off and commit.worker.was_faulted)
                    assert is_excused, f"an entry of {commit.worker.name} never arrived"
                    excuses += [f"entries unsent: {'channel' if history.is_removed else 'watch'} removed"] * len(
                        missing
                    )
        for history in map(self._channels.get, self.live_channels()):
            assert history.notices or not history.has_been_failing, "the feed never said that a channel is failing"
        return excuses


def _hears(settings, watch):
    if settings is None or settings["owner"] != watch.owner or watch.notify is False:
        return False
    if watch.notify is not True:
        return settings["name"] in watch.notify
    return not settings["tags"] or any(tag in watch.tags for tag in settings["tags"])


def _is_quiet(settings, at):
    if not settings["quiet"]:
        return False
    (start, end), time = settings["quiet"].split("-"), f"{at:%H:%M}"
    return start <= time < end if start < end else not end <= time < start


def _is_failing(tries):
    answers = [each.answer for each in tries if each.is_recorded][-_FAILING_AFTER:]
    return len(answers) == _FAILING_AFTER and "200" not in answers
