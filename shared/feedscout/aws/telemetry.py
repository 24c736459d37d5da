"""Logs and metrics for the Lambda functions."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager

from aws_lambda_powertools import Logger, Metrics
from aws_lambda_powertools.logging.utils import copy_config_to_registered_loggers
from aws_lambda_powertools.metrics import MetricUnit

logger = Logger()
metrics = Metrics(namespace="feedscout")

logging.getLogger("feedscout")  # only loggers that exist are configured
copy_config_to_registered_loggers(logger, include={"feedscout"})


def count(name: str, number: int = 1) -> None:
    metrics.add_metric(name, MetricUnit.Count, number)


@contextmanager
def counting_faults() -> Iterator[None]:
    """Logs and counts an exception, since Lambda's own error metric misses a batch that fails in part."""
    try:
        yield
    except Exception:
        logger.exception("fault")
        count("Faults")
        raise
