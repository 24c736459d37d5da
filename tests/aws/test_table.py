"""What only DynamoDB's table does."""

from types import SimpleNamespace

import pytest
from botocore.exceptions import ClientError

from feedscout.pipeline.ports import Key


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


def test_an_item_in_dynamodbs_own_types_is_a_watch(aws):
    item = {"url": {"S": "example.org"}, "tags": {"SS": ["b", "a"]}, "paused": {"BOOL": True}, "title": {"N": "7"}}
    aws.dynamodb.put_item(TableName="table", Item={"pk": {"S": "user#default"}, "sk": {"S": "watch#w"}, **item})
    aws.settle(lambda: True)
    status = aws.show()
    assert [status[key] for key in item] == ["https://example.org/", ["a", "b"], True, "7"]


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
