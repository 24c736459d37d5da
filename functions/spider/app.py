"""The spider function: checks file watches, and stores their editions."""

import os
from dataclasses import replace
from typing import Any

from aws_lambda_powertools.utilities.batch import SqsFifoPartialProcessor, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.aws.backend import aws_backend
from feedscout.aws.telemetry import count, counting_faults, logger, metrics
from feedscout.model.messages import SpiderJob
from feedscout.model.records import from_record
from feedscout.pipeline.spider import run_spider_job

backend = aws_backend(os.environ)
processor = SqsFifoPartialProcessor()


@counting_faults()
def take_step(record: SQSRecord) -> None:
    is_redelivery = int(record["attributes"].get("ApproximateReceiveCount", 1)) > 1
    queueing = replace(backend, long_feed_jobs=backend.jobs)
    state = run_spider_job(queueing, from_record(SpiderJob, record.json_body), is_redelivery=is_redelivery)
    count("FailedChecks", int(state is not None and state.error_count > 0))


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    return process_partial_response(event, take_step, processor, context)
