"""The process function: turns fetched pages into entries and feeds."""

import os
from dataclasses import replace
from typing import Any

from aws_lambda_powertools.utilities.batch import SqsFifoPartialProcessor, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.aws.backend import LAST_TRIAL_RENDER, aws_backend
from feedscout.aws.renderer import renders_beginning_within
from feedscout.aws.telemetry import count, counting_faults, logger, metrics
from feedscout.model.messages import FeedJob, ProcessJob
from feedscout.model.records import from_record
from feedscout.pipeline.process import process
from feedscout.pipeline.publish import run_feed_job

backend = aws_backend(os.environ)
# After a failure the watch's later jobs go back too, which keeps their order. Other watches go on.
processor = SqsFifoPartialProcessor(skip_group_on_error=True)


@counting_faults()
def run_job(record: SQSRecord) -> None:
    is_redelivery = int(record["attributes"].get("ApproximateReceiveCount", 1)) > 1
    queueing = replace(backend, long_feed_jobs=backend.jobs)
    if "feeds_of" in record.json_body:
        run_feed_job(queueing, from_record(FeedJob, record.json_body), is_redelivery=is_redelivery)
        return
    state = process(queueing, from_record(ProcessJob, record.json_body), is_redelivery=is_redelivery)
    count("FailedChecks", int(state is not None and state.error_count > 0))


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    with renders_beginning_within(LAST_TRIAL_RENDER):
        return process_partial_response(event, run_job, processor, context)
