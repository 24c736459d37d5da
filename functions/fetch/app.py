"""Due watches in, jobs for the process function out."""

import os
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.aws.backend import aws_backend
from feedscout.aws.fetch_events import handle
from feedscout.aws.telemetry import logger, metrics

backend = aws_backend(os.environ)


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    return handle(backend, event)
