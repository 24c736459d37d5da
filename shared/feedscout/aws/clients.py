"""boto3 clients, made on first use: an unchanged check needs DynamoDB alone."""

import threading
from typing import Any

import boto3
from botocore.config import Config

_STANDARD = Config(retries={"mode": "standard", "max_attempts": 5}, connect_timeout=5, read_timeout=20)
# A repeated invocation would check twice, and the fetch function may take minutes.
_PATIENT = Config(retries={"total_max_attempts": 1}, connect_timeout=5, read_timeout=900, tcp_keepalive=True)


class Clients:
    def __init__(self) -> None:
        self._session = boto3.Session()
        self._made: dict[str, Any] = {}
        self._lock = threading.Lock()  # clients are thread-safe, but making one is not

    def __getitem__(self, service: str) -> Any:
        with self._lock:
            if service not in self._made:
                config = _PATIENT if service == "lambda" else _STANDARD
                self._made[service] = self._session.client(service, config=config)  # type: ignore[call-overload]
            return self._made[service]
