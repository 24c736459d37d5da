"""Where SQS's dead letters go back to."""

import json

import pytest

from feedscout.aws.queue import group_id
from feedscout.model.messages import CheckRequest, HubPing, NotifyJob
from feedscout.model.records import to_record
from feedscout.model.watch import WatchRef

JOB = NotifyJob("default", "hook", "channel-uid")


def queued(aws):
    """The queue, group and body of each message."""
    return [
        (name, each["Attributes"]["MessageGroupId"], each["Body"])
        for name, url in aws.queues.items()
        for each in aws.sqs.receive_message(QueueUrl=url, AttributeNames=["All"]).get("Messages", [])
    ]


@pytest.mark.parametrize("is_wrapped", [False, True])
@pytest.mark.parametrize(
    ("job", "queue", "group"),
    [
        (JOB, "notify", JOB.uid),
        (HubPing("default", watch="w"), "notify", "dead letters"),
        (CheckRequest(WatchRef("default", "uid"), "trigger"), "fetch", "dead letters"),
    ],
)
def test_a_schedules_letter_goes_to_the_queue_that_it_was_for(aws, job, queue, group, is_wrapped):
    dead, body = aws.add_dead_letter_queues(), json.dumps(to_record(job) | {"due": "2031-01-01T08:00:00Z"})
    aws.sqs.send_message(QueueUrl=dead["events"], MessageBody=json.dumps({"MessageBody": body}) if is_wrapped else body)
    aws.backend.dead_letters.redrive()
    assert (queued(aws), aws.backend.dead_letters.count()) == ([(queue, group_id(group), body)], {})


@pytest.mark.parametrize("body", [json.dumps(to_record(JOB)), "garbled"])
def test_a_notify_letter_keeps_its_group(aws, body):
    dead = aws.add_dead_letter_queues()
    aws.sqs.send_message(QueueUrl=dead["notify"], MessageBody=body, MessageGroupId="its", MessageDeduplicationId="a")
    assert aws.backend.dead_letters.count() == {"notify": 1}
    aws.backend.dead_letters.redrive()
    assert queued(aws) == [("notify", "its", body)]
