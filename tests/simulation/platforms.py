"""The two back ends, with the simulation in the place of the timer loop and of the event source mappings."""

import json
import marshal
import shutil
import tempfile
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from functools import cache, partial
from pathlib import Path

import pytest

from feedscout.aws.clients import Clients
from feedscout.feeds.render import render_all
from feedscout.model.records import from_record
from feedscout.model.watch import WatchRef
from tests.support.worlds import AwsWorld, LocalWorld

_IN_MEMORY = "/dev/shm" if Path("/dev/shm").is_dir() else None


class Local(LocalWorld):
    def __init__(self, home):
        super().__init__(home, None)
        self._database = self.machine._database
        self._database.run("PRAGMA synchronous = OFF")

    def take_sent(self, stage):
        ((group, body),) = self._database.run("SELECT grp, body FROM messages WHERE queue = ?", [stage])
        self._database.run("DELETE FROM messages")
        return group, json.loads(body)

    def take_one_offs(self):
        timers = [timer for timer in self.machine.timers.due(self.now) if timer.timetable is None]
        for timer in timers:
            self.machine.timers.done(timer, self.now)
        return [timer.watch for timer in timers]


class Aws(AwsWorld):
    def take_sent(self, stage):
        queue = self.queues[stage]
        (message,) = self.sqs.receive_message(QueueUrl=queue, AttributeNames=["All"])["Messages"]
        self.sqs.delete_message(QueueUrl=queue, ReceiptHandle=message["ReceiptHandle"])
        return message["Attributes"]["MessageGroupId"], json.loads(message["Body"])

    def take_one_offs(self):
        watches = []
        for name in sorted(each["Name"] for each in self.scheduler.list_schedules(GroupName="group")["Schedules"]):
            if "-once-" in name and datetime.fromtimestamp(int(name.rpartition("-")[2]), UTC) <= self.now:
                request = json.loads(self.scheduler.get_schedule(Name=name, GroupName="group")["Target"]["Input"])
                watches.append(WatchRef(**request["watch"]))
                self.scheduler.delete_schedule(Name=name, GroupName="group")
        return watches


@contextmanager
def opened(name):
    with pytest.MonkeyPatch.context() as patch:
        if name == "aws":
            patch.setattr("feedscout.aws.backend.Clients", _clients)  # making them costs more than a schedule
            world = Aws(patch, None)
            world.add_dead_letter_queues()
            tidy = bool
        else:
            patch.setattr("os.fsync", lambda _: None)
            home = tempfile.mkdtemp(dir=_IN_MEMORY)
            world, tidy = Local(Path(home)), partial(shutil.rmtree, home)
        try:
            with closing(world):
                yield world, patch
        finally:
            tidy()


_clients = cache(Clients)


def remember_pure_results(patch):
    """Most of a schedule's time would go on decoding the same rows and drawing the same feeds again."""
    decoded = {}

    def decode(kind, record):
        key = kind, marshal.dumps(record, 2)
        if key not in decoded:
            decoded[key] = from_record(kind, record)
        return decoded[key]

    patch.setattr("feedscout.pipeline.store.from_record", decode)
    patch.setattr("feedscout.pipeline.publish.render_all", cache(render_all))
