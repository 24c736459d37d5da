"""A FIFO queue, in SQS."""

import json
import secrets
from dataclasses import dataclass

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


def group_id(group: str) -> str:
    """SQS takes at most 128 ASCII characters."""
    return fingerprint(group)
