"""The bucket, in S3."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from feedscout.aws.clients import Clients
from feedscout.feeds.formats import CACHE_CONTROL

if TYPE_CHECKING:
    from mypy_boto3_s3 import S3Client


@dataclass(frozen=True)
class S3Bucket:
    clients: Clients
    name: str

    @property
    def _client(self) -> "S3Client":
        client: S3Client = self.clients["s3"]
        return client

    def get(self, key: str) -> bytes | None:
        try:
            return self._client.get_object(Bucket=self.name, Key=key)["Body"].read()
        except self._client.exceptions.NoSuchKey:
            return None

    def put(self, key: str, data: bytes, media_type: str = "application/gzip") -> None:
        self._client.put_object(
            Bucket=self.name, Key=key, Body=data, ContentType=media_type, CacheControl=CACHE_CONTROL
        )

    def keys(self, folder: str) -> list[str]:
        pages = self._client.get_paginator("list_objects_v2").paginate(Bucket=self.name, Prefix=folder)
        return [found["Key"] for page in pages for found in page.get("Contents", [])]

    def delete(self, keys: Iterable[str]) -> None:
        for key in keys:
            self._client.delete_object(Bucket=self.name, Key=key)
