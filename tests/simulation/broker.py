"""What SQS FIFO and the table's stream can do to messages.

A group has one message in flight at a time, in order, because every visibility timeout is longer than its function's
time. Groups overtake each other freely, and any message may wait. One that fails, or whose deletion is lost, comes
again after the timeout and holds up its group meanwhile. After its last receipt it is a dead letter and the group
moves on, so its redrive delivers it out of order. The stream is the same, with a group for each document.
"""

from collections import defaultdict, deque
from dataclasses import dataclass
from datetime import datetime, timedelta

VISIBILITY = timedelta(minutes=11)


@dataclass
class Message:
    stage: str
    group: str
    body: object
    receipts: int = 0
    hidden_until: datetime | None = None
    is_in_flight: bool = False


class Broker:
    def __init__(self, most_receipts):
        self._groups, self._most_receipts = defaultdict(deque), most_receipts
        self.dead = []

    def send(self, stage, group, body):
        self._groups[stage, group].append(Message(stage, group, body))

    def heads(self):
        return [queue[0] for queue in self._groups.values() if queue and not queue[0].is_in_flight]

    def waiting(self, stage):
        return [each for queue in self._groups.values() for each in queue if each.stage == stage]

    def visible(self, now):
        return [each for each in self.heads() if each.hidden_until is None or each.hidden_until <= now]

    def receive(self, message):
        message.receipts += 1
        message.is_in_flight = True

    def finish(self, message, now, *, is_deleted):
        """Returns whether it became a dead letter."""
        message.is_in_flight, message.hidden_until = False, now + VISIBILITY
        is_dead = not is_deleted and message.receipts >= self._most_receipts
        if is_deleted or is_dead:
            self._groups[message.stage, message.group].popleft()
        if is_dead:
            self.dead.append(message)
        return is_dead

    def redrive(self):
        while self.dead:
            message = self.dead.pop(0)
            self.send(message.stage, message.group, message.body)
