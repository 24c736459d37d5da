"""People who add, edit and remove channels while the pipeline works, and whose receivers have outages."""

from collections import defaultdict
from contextlib import suppress
from itertools import count
from types import SimpleNamespace

from feedscout.errors import MissingError, TakenError
from feedscout.service.channels import Channels
from tests.simulation.receivers import OUTAGES

_NAMES = (("ann", "one"), ("ann", "two"), ("bob", "one"))
_SETTINGS = {  # a schedule begins at midnight, and most last for less than three hours
    "tags": (["t"],),
    "digest": ("*/30 * * * *", "0 8 * * *"),
    "quiet": ("00:02-03:00", "23:00-00:30", "00:20-09:00"),
    "max_per_hour": (1, 1, 2),
}


class Subscriber:
    def __init__(self, simulation):
        self._simulation, self._random = simulation, simulation.random
        self._names, self._numbers, self._answers = set(), count(), defaultdict(list)

    def begin(self):
        """Returns whether this schedule has channels."""
        for owner, name in _NAMES[: self._random.choice((0, 1, 1, 2, 3))]:
            self._add(owner, name)
        return bool(self._names)

    def act(self):
        owner, name = self._random.choice(_NAMES if self._random.random() < 0.3 else sorted(self._names) or _NAMES)
        key = self._random.choice((*_SETTINGS, "url", "remove", "remove", "remove"))
        if (owner, name) not in self._names:
            # `doctor` takes an address for an orphan if its row is two seconds late, and a pause here has no limit.
            if not self._simulation.is_running("doctor", f"channel {owner}/{name}"):
                self._add(owner, name)
        elif key == "remove":
            self._names.remove((owner, name))
            self._command("remove", owner, name, lambda channels: channels.remove(name))
        else:
            value = self._address() if key == "url" else self._random.choice((*_SETTINGS[key], ""))
            self._command("edit", owner, name, lambda channels: channels.edit(name, {key: value}))

    def begin_outage(self):
        """It lasts for a number of tries, and so ends long before a message would be given up."""
        if uids := self._simulation.deliveries.live_channels():
            kinds = self._random.choice((OUTAGES, *([kind] for kind in OUTAGES)))
            answers = self._random.choices(kinds, k=self._random.choice((1, 2, 4, 5)))
            self._answers[self._random.choice(uids)] = answers

    def answer_of(self, uid):
        return self._answers[uid].pop() if self._answers[uid] else "200"

    def _add(self, owner, name):
        settings = {key: self._random.choice(values) for key, values in _SETTINGS.items()}
        document = {key: value for key, value in settings.items() if self._random.random() < 0.2} | {"name": name}

        def add(channels):
            channels.add(channels.parse(document | {"url": self._address()}, needs_confirming=False))

        self._names.add((owner, name))
        self._command("add", owner, name, add)

    def _address(self):
        return f"https://hooks.example/{next(self._numbers)}"

    def _command(self, verb, owner, name, work):
        def run(backend):
            with suppress(MissingError, TakenError):  # an earlier try did it, or another command came first
                work(Channels(SimpleNamespace(backend=backend), owner))

        self._simulation.command(f"{verb} channel {owner}/{name}", run)
