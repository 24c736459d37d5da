"""The sync function: turns saved and deleted watch documents into state, schedules and receipts."""

import os
from dataclasses import replace
from typing import Any

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType, process_partial_response
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.dynamo_db_stream_event import DynamoDBRecord
from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.aws.backend import aws_backend
from feedscout.aws.telemetry import count, counting_faults, logger, metrics
from feedscout.pipeline.ports import Key
from feedscout.pipeline.store import watch_of
from feedscout.pipeline.sync import sync

backend = aws_backend(os.environ)
processor = BatchProcessor(EventType.DynamoDBStreams)


@counting_faults()
def sync_watch(record: DynamoDBRecord) -> None:
    keys = record["dynamodb"]["Keys"]
    receipt = sync(replace(backend, long_feed_jobs=backend.jobs), watch_of(Key(keys["pk"]["S"], keys["sk"]["S"])))
    count("InvalidWatches", int(receipt is not None and receipt.error is not None))


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> PartialItemFailureResponse:
    return process_partial_response(event, sync_watch, processor, context)
