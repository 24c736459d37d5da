"""The notify function's handler, with batches as SQS makes them."""

import json
import threading
from dataclasses import replace

import pytest

from feedscout.aws.backend import aws_backend
from feedscout.errors import PlatformError
from feedscout.model.messages import HubPing, NotifyJob
from feedscout.model.records import to_record
from tests.pipeline.test_deliver import Fares
from tests.support.receivers import Hook

LONGEST_WAIT = 10
"""Only a failing test waits this long."""


@pytest.fixture
def hooks(aws, other_site):
    """Two channels, each with a change in its outbox and a job in the queue."""
    hooks = {name: Hook(other_site, f"/hooks/marker-{name}") for name in ("first", "second")}
    for name, hook in hooks.items():
        aws.add_channel(hook.url, name)
    Fares(aws).change(deliver=False)
    return hooks


def batch(aws):
    reply = aws.sqs.receive_message(QueueUrl=aws.queues["notify"], MaxNumberOfMessages=10, AttributeNames=["All"])
    return [
        {"messageId": each["MessageId"], "receiptHandle": each["ReceiptHandle"], "body": each["Body"]}
        for each in reply.get("Messages", [])
    ]


def failures(aws, messages):
    return {each["itemIdentifier"] for each in aws.invoke("notify", {"Records": messages})["batchItemFailures"]}


def fired(job, minute):
    """As Scheduler sends it."""
    body = json.dumps(to_record(job) | {"due": f"2031-01-01T08:{minute:02}:00Z"})
    return {"messageId": f"{job} at {minute}", "receiptHandle": "none", "body": body}


def metrics(capsys):
    printed = json.loads(capsys.readouterr().out.splitlines()[-1])
    return [sum(printed[name]) for name in ("Messages", "FailedMessages", "Faults")]


def test_a_receivers_failure_is_counted_but_is_no_failed_job(aws, hooks, capsys):
    hooks["first"].answer(500)
    assert failures(aws, batch(aws)) == set()
    assert (metrics(capsys), hooks["second"].titles) == ([1, 1, 0], [["Fare 1 → 2"]])
    assert aws.schedules().count("notify") == 1


def test_a_job_that_fails_or_cannot_be_read_goes_back_and_the_others_are_done(aws, hooks, capsys):
    channel = aws.account().channels.get("first")
    aws.backend.vault.put(f"channels/{channel.uid}", "damaged")
    garbled = [{"messageId": body, "body": body} for body in ("[]", "{", "{}")]
    first, second = batch(aws)
    again = fired(NotifyJob.of(channel), 1)
    assert failures(aws, [*garbled, first, second, again]) == {"[]", "{", "{}", first["messageId"], again["messageId"]}
    assert (metrics(capsys), hooks["second"].titles) == ([1, 0, 5], [["Fare 1 → 2"]])


def test_a_slow_channel_holds_back_neither_anothers_message_nor_its_next_job(aws, hooks):
    messages, released, seen = batch(aws), threading.Event(), []
    aws.invoke("notify", {"Records": [{"messageId": "loads the handler", "body": "{"}]})
    sqs = aws._apps["notify"].clients["sqs"]
    sqs.meta.events.register("after-call.sqs.DeleteMessage", lambda **_: released.set())

    def answer_last(handler):
        released.wait(LONGEST_WAIT)
        for name in hooks:
            aws.account().channels.edit(name, {})
        seen.append((hooks["second"].titles, [json.loads(each["body"])["name"] for each in batch(aws)]))
        handler.reply("")

    hooks["first"].site.routes[hooks["first"].path] = answer_last
    assert failures(aws, messages) == set()
    assert seen == [([["Fare 1 → 2"]], ["second"])]


def test_messages_that_differ_only_in_their_schedules_time_are_one_job(aws, hooks, other_site):
    aws.configure(websub_hub=other_site.serve("/hub"))
    job = NotifyJob.of(aws.account().channels.get("first"))
    jobs, runs, table = (job, HubPing("default"), HubPing("default", watch="w")), [], aws.backend.table

    class Counting(type(table)):
        def get(self, key):
            runs.extend([key] if key.pk == f"channel#{job.uid}" else [])
            return super().get(key)

    aws.backend = replace(aws.backend, table=Counting(table.clients, table.name))
    assert failures(aws, [fired(each, minute) for each in jobs for minute in (1, 2)]) == set()
    pings = [request.body for request in other_site.requests if request.path == "/hub"]
    assert (len(runs), len(hooks["first"].tries), len(pings), len(set(pings))) == (1, 1, 6, 6)


def test_a_test_message_gives_the_receivers_answer(aws, hooks):
    hooks["first"].answer(404, "no such hook")
    assert aws.account().channels.test("first").error == "404 from the webhook: no such hook"
    assert aws.account().channels.test("second").answer == "200 from the webhook: OK"


def test_links_begin_with_the_address_that_the_stack_stored(aws):
    backend = aws_backend(aws.environment)
    with pytest.raises(PlatformError, match="admin-url is missing"):
        backend.app_base()
    ssm = backend.vault.clients["ssm"]
    ssm.put_parameter(Name="/feedscout/test/admin-url", Type="String", Value="https://admin.example/")
    assert backend.app_base() == "https://admin.example"
