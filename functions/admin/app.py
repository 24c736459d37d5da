"""Requests to the Function URL in, pages and API replies out."""

import os
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.admin.app import handle
from feedscout.aws.stack import Deployment
from feedscout.aws.telemetry import count, logger, metrics

platform = Deployment(os.environ, os.environ["FEEDSCOUT_FETCH_FUNCTION"])


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    answer = handle(platform, event)
    count("Faults", int(answer["statusCode"] == HTTPStatus.INTERNAL_SERVER_ERROR))
    return answer
