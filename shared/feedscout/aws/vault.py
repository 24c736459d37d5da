"""Implements `ports.Vault`, which holds secrets, on SSM SecureString parameters."""

from collections.abc import Iterable
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING
from urllib.parse import unquote

from feedscout.aws.clients import Clients, with_retries

if TYPE_CHECKING:
    from mypy_boto3_ssm import SSMClient

_ESCAPED = "percent-encoded:"


@dataclass(frozen=True)
class SsmVault:
    clients: Clients
    path: str
    """Ends with a slash."""

    @property
    def _client(self) -> "SSMClient":
        client: SSMClient = self.clients["ssm"]
        return client

    def get(self, key: str) -> str | None:
        try:
            value = self._client.get_parameter(Name=self.path + key, WithDecryption=True)["Parameter"]["Value"]
        except self._client.exceptions.ParameterNotFound:
            return None
        return unquote(value.removeprefix(_ESCAPED)) if value.startswith(_ESCAPED) else value

    def put(self, key: str, value: str) -> None:
        self._put(key, value, overwrite=True)

    def put_if_absent(self, key: str, value: str) -> None:
        with suppress(self._client.exceptions.ParameterAlreadyExists):
            self._put(key, value, overwrite=False)

    def _put(self, key: str, value: str, *, overwrite: bool) -> None:
        if "{{" in value or value.startswith(_ESCAPED):  # SSM takes {{ for a reference to another parameter
            value = _ESCAPED + value.replace("%", "%25").replace("{{", "%7B%7B")
        # The free tier holds 4 KB. Only a larger value moves to the paid one.
        with_retries(
            lambda: self._client.put_parameter(
                Name=self.path + key, Value=value, Type="SecureString", Tier="Intelligent-Tiering", Overwrite=overwrite
            ),
            ("TooManyUpdates",),  # two checks renew one session
        )

    def keys(self, folder: str) -> list[str]:
        pages = self._client.get_paginator("get_parameters_by_path").paginate(Path=self.path + folder.rstrip("/"))
        return sorted(found["Name"].removeprefix(self.path) for page in pages for found in page["Parameters"])

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            with suppress(self._client.exceptions.ParameterNotFound):
                self._client.delete_parameter(Name=self.path + key)
