"""Requests to the Function URL in, pages and API replies out."""

import os
from http import HTTPStatus
from typing import Any

from aws_lambda_powertools.utilities.typing import LambdaContext

from feedscout.admin.app import handle
from feedscout.aws.admin import OwnStack
from feedscout.aws.telemetry import count, logger, metrics

platform = OwnStack(os.environ)


@logger.inject_lambda_context
@metrics.log_metrics
def handler(event: dict[str, Any], context: LambdaContext) -> dict[str, Any]:
    answer = handle(platform, event)
    count("Faults", int(answer["statusCode"] == HTTPStatus.INTERNAL_SERVER_ERROR))
    return answer
