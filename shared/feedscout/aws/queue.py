"""Implements the FIFO queues and their dead letters on SQS."""

import json
import secrets
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from feedscout.aws.clients import Clients
from feedscout.model.records import fingerprint
from feedscout.pipeline.ports import Record


@dataclass(frozen=True)
class SqsQueue:
    clients: Clients
    url: str

    def send(self, group: str, body: Record) -> None:
        self.clients["sqs"].send_message(
            QueueUrl=self.url,
            MessageBody=json.dumps(body),
            MessageGroupId=group_id(group),
            # Random, because the same job is rightly sent twice when a watch is edited between two checks.
            MessageDeduplicationId=secrets.token_hex(16),
        )

    def delete(self, receipt_handles: Iterable[str]) -> None:
        for handle in receipt_handles:
            self.clients["sqs"].delete_message(QueueUrl=self.url, ReceiptHandle=handle)


def group_id(group: str) -> str:
    """Hashes a group's name, since SQS takes at most 128 ASCII characters."""
    return fingerprint(group)


@dataclass(frozen=True, kw_only=True)
class SqsDeadLetters:
    """The stack's dead-letter queues."""

    clients: Clients
    fetch_arn: str
    process_url: str
    spider_url: str
    notify_url: str
    """Empty if the stack has no such queue."""
    events_arn: str
    """For schedules that could not fire, and for batches of the table's stream that the sync function gave up."""

    def count(self) -> dict[str, int]:
        return {stage: count for stage, dead, _ in self._queues() if (count := self._count(dead))}

    def redrive(self) -> None:
        for _, dead, live in self._queues():
            for message in self._letters(dead):
                # A stream's letter names only a shard and a range. `doctor` finds its documents by their receipts.
                if "DDBStreamBatchInfo" not in message["Body"]:
                    self._send_again(message, live)
                self.clients["sqs"].delete_message(QueueUrl=dead, ReceiptHandle=message["ReceiptHandle"])

    def discard(self) -> None:
        for _, dead, _ in self._queues():
            for message in self._letters(dead):
                self.clients["sqs"].delete_message(QueueUrl=dead, ReceiptHandle=message["ReceiptHandle"])

    def _send_again(self, message: Record, live: str) -> None:
        request = _fields(message["Body"])  # Scheduler's letter may hold the whole SendMessage that it could not make
        body = str(request.get("MessageBody", message["Body"]))
        group = message.get("Attributes", {}).get("MessageGroupId")
        if group is None:  # from Scheduler, which sends to two queues and has a standard one for its letters
            job = _fields(body)
            live = self.notify_url if job.keys() & {"uid", "feeds_of"} else live
            # In any other group, a channel's job could run beside another of its own.
            group = group_id(job.get("uid", "dead letters"))
        self.clients["sqs"].send_message(
            QueueUrl=live,
            MessageBody=body,
            MessageGroupId=group,
            MessageDeduplicationId=f"again-{message['MessageId']}",
        )

    def _queues(self) -> Iterator[tuple[str, str, str]]:
        """Each stage, its dead-letter queue, and the queue that its letters go back to unless they are for another."""
        fetch = self._url(self.fetch_arn)
        stages = {"fetch": fetch, "process": self.process_url, "spider": self.spider_url, "notify": self.notify_url}
        for stage, live in ((stage, live) for stage, live in stages.items() if live):
            policy = json.loads(self._attribute(live, "RedrivePolicy"))
            yield stage, self._url(policy["deadLetterTargetArn"]), live
        yield "scheduler or sync", self._url(self.events_arn), fetch

    def _letters(self, dead: str) -> Iterator[dict[str, Any]]:
        """Yields about as many messages as there were at first, since one may fail again meanwhile."""
        left = self._count(dead)
        while left > 0:
            # A long poll, because a short one asks only some of SQS's servers.
            reply = self.clients["sqs"].receive_message(
                QueueUrl=dead, MaxNumberOfMessages=10, WaitTimeSeconds=1, AttributeNames=["All"]
            )
            if not reply.get("Messages"):
                return
            left -= len(reply["Messages"])
            yield from reply["Messages"]

    def _count(self, url: str) -> int:
        return int(self._attribute(url, "ApproximateNumberOfMessages"))

    def _attribute(self, url: str, name: str) -> str:
        return str(self.clients["sqs"].get_queue_attributes(QueueUrl=url, AttributeNames=[name])["Attributes"][name])

    def _url(self, arn: str) -> str:
        return str(self.clients["sqs"].get_queue_url(QueueName=arn.rpartition(":")[2])["QueueUrl"])


def _fields(body: str) -> Record:
    """Empty unless the body is a JSON object."""
    try:
        value = json.loads(body)
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}
