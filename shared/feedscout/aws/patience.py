"""Trying again after refusals that boto3's own retries do not cover."""

import random
import time
from collections.abc import Callable, Container
from typing import TypeVar

from botocore.exceptions import ClientError

T = TypeVar("T")

_ROUNDS = 7


def patiently(call: Callable[[], T], passing: Container[str]) -> T:
    """`passing` holds the codes with which AWS says that it did nothing, and that a later call may work."""
    for attempt in range(_ROUNDS):
        try:
            return call()
        except ClientError as error:
            reasons = [each.get("Code") for each in error.response.get("CancellationReasons", [])]
            codes = [code for code in reasons if code != "None"] or [error.response["Error"]["Code"]]
            if not all(code in passing for code in codes):
                raise
        time.sleep(random.uniform(0.05, 0.1) * 2**attempt)
    return call()
