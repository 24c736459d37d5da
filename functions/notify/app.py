"""The notify function: sends what waits for the channels in a batch from its queue, or a test message."""

import json
import os
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.aws.backend import aws_backend
from feedscout.aws.telemetry import count, logger, metrics
from feedscout.model.messages import NotifyJob, SendReport
from feedscout.model.records import from_record, to_record
from feedscout.pipeline.deliver import run_notify_job, send_test

backend = aws_backend(os.environ)


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    if "test" in event:
        count("TestMessages")
        return to_record(send_test(backend, from_record(NotifyJob, event["test"])))
    groups: dict[str, list[dict[str, Any]]] = defaultdict(list)
    for message in event["Records"]:
        groups[message["attributes"]["MessageGroupId"]].append(message)
    with ThreadPoolExecutor(len(groups)) as pool:  # so that a slow channel delays no other
        results = list(pool.map(_run_group, groups.values()))
    reports, failed = [each for done, _ in results for each in done], [each for _, rest in results for each in rest]
    count("Messages", sum(report.sent for report in reports))
    count("FailedMessages", sum(report.error is not None for report in reports))
    count("Faults", len(failed))
    return {"batchItemFailures": [{"itemIdentifier": message["messageId"]} for message in failed]}


def _run_group(messages: list[dict[str, Any]]) -> tuple[list[SendReport], list[dict[str, Any]]]:
    """Runs equal jobs once. Gives the reports, and the messages from the first that failed."""
    reports: dict[str, SendReport | None] = {}
    for position, message in enumerate(messages):
        try:
            if message["body"] not in reports:
                reports[message["body"]] = run_notify_job(backend, json.loads(message["body"]))
        except Exception:
            logger.exception("fault")
            return list(filter(None, reports.values())), messages[position:]
    return list(filter(None, reports.values())), []
