"""The fetch function: checks a batch of due watches from its queue, or those of a direct invocation."""

import json
import os
from collections.abc import Iterable
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.aws.backend import LAST_START, aws_backend
from feedscout.aws.renderer import renders_beginning_within
from feedscout.aws.telemetry import count, logger, metrics
from feedscout.errors import FormatError, InputError
from feedscout.model.messages import CheckRequest, Report
from feedscout.model.records import from_record, to_record
from feedscout.model.watch import DEFAULT_OWNER, WatchRef
from feedscout.pipeline.fetch import fetch

backend = aws_backend(os.environ)


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    if "Records" in event:
        return {"batchItemFailures": [{"itemIdentifier": name} for name in _failed_messages(event["Records"])]}
    if "requests" in event:
        requests = [from_record(CheckRequest, record) for record in event["requests"]]
    elif isinstance(event.get("watch"), str):
        requests = [CheckRequest(WatchRef(event.get("owner", DEFAULT_OWNER), event["watch"]), "manual")]
    else:
        raise InputError('invoke this function with {"watch": "ID"}, and "owner" for another user\'s watch')
    return {"reports": [to_record(report) for report in _check(requests)]}


def _failed_messages(messages: list[dict[str, Any]]) -> list[str]:
    """Checks a batch, and returns the ids of the failed messages alone: the order of a host's requests is free."""
    requests, failed = {}, []
    for message in messages:
        try:
            requests[message["messageId"]] = from_record(CheckRequest, json.loads(message["body"]))
        except (ValueError, TypeError, AttributeError, FormatError):
            logger.exception("unreadable message")
            failed.append(message["messageId"])
    crashed = {report.watch for report in _check(requests.values()) if report.outcome == "crashed"}
    return failed + [name for name, request in requests.items() if request.watch in crashed]


def _check(requests: Iterable[CheckRequest]) -> list[Report]:
    with renders_beginning_within(LAST_START):
        reports = fetch(backend, requests, LAST_START)
    count("Checks", sum(report.outcome in ("fetched", "reused", "queued") for report in reports))
    count("Faults", sum(report.outcome == "crashed" for report in reports))
    for report in (report for report in reports if report.outcome != "fetched"):  # a line costs as much as a write
        logger.info(report.outcome, watch=str(report.watch), note=report.note)
    return reports
