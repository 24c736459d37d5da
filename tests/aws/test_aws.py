"""What only the AWS back end does."""

import json
import subprocess
import sys
from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from feedscout.aws.queue import group_id
from feedscout.errors import InputError
from feedscout.pipeline.ports import Key
from tests.support.spies import Crash, spied
from tests.support.worlds import ROOT


def triggers(aws):
    return [found for found in aws.schedule_details() if "-every-" in found["Name"]]


def test_each_trigger_is_a_schedule_that_sends_to_the_group_of_its_host(aws):
    aws.save(triggers=["0 8 1 * MON", "every 6h"], timezone="Europe/Budapest")
    assert sorted((found["ScheduleExpression"], found["ScheduleExpressionTimezone"]) for found in triggers(aws)) == [
        ("cron(0 8 1 * ? *)", "Europe/Budapest"),
        ("cron(0 8 ? * MON *)", "Europe/Budapest"),
        ("rate(360 minutes)", "UTC"),
    ]
    for found in aws.schedule_details():
        assert found["Target"]["SqsParameters"] == {"MessageGroupId": group_id(aws.site.host)}
        assert "<aws.scheduler.scheduled-time>" in found["Target"]["Input"]


def test_an_edit_leaves_alone_the_schedules_that_it_does_not_change(aws):
    aws.save(triggers=["every 6h", "0 8 * * *"])
    before = triggers(aws)
    aws.save(triggers=["every 6h", "0 9 * * *"])
    kept = [found["ScheduleExpression"] for found in triggers(aws) if found["Name"] in {f["Name"] for f in before}]
    assert (kept, len(triggers(aws))) == (["rate(360 minutes)"], 2)


def test_a_failing_site_is_no_failed_message_but_failing_storage_is(aws):
    aws.site.page("", status=500)
    aws.save()
    message = {"messageId": "good", "body": triggers(aws)[0]["Target"]["Input"]}
    answer = aws.invoke("fetch", {"Records": [{"messageId": "garbled", "body": "[]"}, message]})
    assert (answer, aws.site.paths) == ({"batchItemFailures": [{"itemIdentifier": "garbled"}]}, ["/page"])
    aws.backend = spied(aws.backend, Crash(after=1))
    assert aws.invoke("fetch", {"Records": [message]}) == {"batchItemFailures": [{"itemIdentifier": "good"}]}


def test_the_fetch_function_takes_a_direct_invocation(aws):
    aws.site.page("<p>Text")
    aws.save()
    assert aws.invoke("fetch", {"watch": "w"})["reports"][0]["outcome"] == "fetched"
    assert aws.invoke("fetch", {"watch": "none"})["reports"][0]["note"] == "there is no such watch"
    with pytest.raises(InputError, match="invoke this function with"):
        aws.invoke("fetch", {})


def test_an_item_in_dynamodbs_own_types_is_a_watch(aws):
    item = {"url": {"S": "example.org"}, "tags": {"SS": ["b", "a"]}, "paused": {"BOOL": True}, "title": {"N": "7"}}
    aws.dynamodb.put_item(TableName="table", Item={"pk": {"S": "user#default"}, "sk": {"S": "watch#w"}, **item})
    aws.settle(lambda: True)
    status = aws.show()
    assert [status[key] for key in item] == ["https://example.org/", ["a", "b"], True, "7"]


def test_the_fetch_handler_imports_no_parser_differ_or_feed_library(aws):
    script = "import app, json, sys; print(json.dumps([name.partition('.')[0] for name in sys.modules]))"
    printed = subprocess.check_output([sys.executable, "-c", script], cwd=ROOT / "functions" / "fetch")
    heavy = {"selectolax", "lxml", "feedgen", "rapidfuzz", "regex", "pydantic", "yaml", "protego", "bs4"}
    assert heavy & set(json.loads(printed)) == set()


def answering(aws, service, operation, answers):
    """The next calls get these errors in place of moto's reply. Returns the requests."""
    requests = []

    def intercept(params, **_):
        requests.append(params["body"])
        return (SimpleNamespace(status_code=400), answers.pop(0)) if answers else None

    aws.backend.table.clients[service].meta.events.register(f"before-call.{service}.{operation}", intercept)
    return requests


def cancelled(*codes):
    return {"Error": {"Code": "TransactionCanceledException"}, "CancellationReasons": [{"Code": c} for c in codes]}


def test_no_transaction_is_over_four_megabytes(aws):
    requests = answering(aws, "dynamodb", "TransactWriteItems", [])
    aws.backend.table.put_all({Key("a", str(n)): {"text": "x" * 300_000} for n in range(15)})
    assert [len(body) < 4_000_000 for body in requests] == [True, True]
    assert len(aws.backend.table.keys()) == 15


def test_a_transaction_is_tried_again_only_if_it_was_cancelled_for_a_passing_cause(aws):
    rows = {Key("a", "1"): {}, Key("a", "2"): {}}
    answers = [cancelled("None", "TransactionConflict"), cancelled("ThrottlingError", "ValidationError")]
    answering(aws, "dynamodb", "TransactWriteItems", answers)
    with pytest.raises(ClientError):
        aws.backend.table.put_all(rows)
    assert (answers, aws.rows()) == ([], [])
    answers.append(cancelled("ThrottlingError", "None"))
    aws.backend.table.put_all(rows)
    assert len(aws.rows()) == 2


def test_two_writers_of_one_parameter_both_succeed(aws):
    answering(aws, "ssm", "PutParameter", [{"Error": {"Code": "TooManyUpdates"}}])
    aws.backend.vault.put("sessions/a", "value")
    assert aws.backend.vault.get("sessions/a") == "value"
