"""Peak memory while a large file passes through, on loopback. docs/measurements.md has the figures.

.venv/bin/python benchmarks/big_file.py [--megabytes N]
"""

import argparse
import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.request import urlopen

FEEDSCOUT = str(Path(sys.executable).with_name("feedscout"))


class Site(ThreadingHTTPServer):
    """Serves the file and its parent page, and takes a multipart upload as S3 would, keeping only its hash."""

    def __init__(self, megabytes: int) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url, self.megabytes = f"http://127.0.0.1:{self.server_port}", megabytes
        self.uploaded = hashlib.sha256()

    def blocks(self) -> Iterator[bytes]:
        draw = random.Random(1)
        return (draw.randbytes(1_000_000) for _ in range(self.megabytes))


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    server: Site

    def do_GET(self) -> None:
        if self.path == "/image-1.iso":
            self._begin("application/octet-stream", self.server.megabytes * 1_000_000)
            self.wfile.writelines(self.server.blocks())
        else:
            self._reply("text/html", b'<a href="/image-1.iso">Image</a>')

    def do_POST(self) -> None:
        self._body()
        self._reply("text/xml", b"<Result><UploadId>1</UploadId></Result>")

    def do_PUT(self) -> None:
        self.server.uploaded.update(self._body())
        self._reply("text/xml", b"")

    def log_message(self, format: str, *args: object) -> None:  # noqa: A002 - the base class's name
        pass

    def _body(self) -> bytes:
        return self.rfile.read(int(self.headers["Content-Length"] or 0))

    def _begin(self, media_type: str, size: int) -> None:
        self.send_response(200)
        for name, value in (("Content-Type", media_type), ("Content-Length", size), ("ETag", '"1"')):
            self.send_header(name, str(value))
        self.end_headers()

    def _reply(self, media_type: str, body: bytes) -> None:
        self._begin(media_type, len(body))
        self.wfile.write(body)


def peak_megabytes(process: subprocess.Popen[str]) -> str:
    return f"{os.wait4(process.pid, 0)[2].ru_maxrss * 1024 / 1e6:.0f} MB"


def to_s3(url: str) -> None:
    """What the spider function does with a download, with its modules loaded."""
    import feedscout.aws.telemetry
    import feedscout.pipeline.spider  # noqa: F401
    from feedscout.aws.bucket import S3Bucket
    from feedscout.aws.clients import Clients
    from feedscout.fetch.fetcher import Download
    from feedscout.fetch.http_fetcher import HttpFetcher
    from feedscout.model.settings import Settings
    from feedscout.model.source import Source

    clients = Clients()
    for service in ("dynamodb", "sqs", "scheduler"):
        clients[service]
    client = HttpFetcher(Settings(allow_hosts=frozenset({"127.0.0.1"})), lambda: datetime.now(UTC))
    with client.open_file(Source(url=url, is_file=True), None, 600) as stream:
        assert stream
        S3Bucket(clients, "bucket").upload("file", Download(stream, url).chunks(100_000))


def main() -> None:
    parser = argparse.ArgumentParser(description="Measure peak memory while a large file passes through.")
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--to-s3", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.to_s3:
        return to_s3(options.to_s3)
    site, expected = Site(options.megabytes), hashlib.sha256()
    threading.Thread(target=site.serve_forever, daemon=True).start()
    for block in site.blocks():
        expected.update(block)
    url = f"{site.url}/image-1.iso"
    with tempfile.TemporaryDirectory() as home:
        os.environ.update(FEEDSCOUT_HOME=home, AWS_ENDPOINT_URL=site.url, AWS_EC2_METADATA_DISABLED="true")
        os.environ.update(AWS_ACCESS_KEY_ID="test", AWS_SECRET_ACCESS_KEY="test", AWS_DEFAULT_REGION="us-east-1")

        def start(*command: str) -> subprocess.Popen[str]:
            return subprocess.Popen(command, stdout=subprocess.PIPE, text=True)

        print("feedscout add:", peak_megabytes(start(FEEDSCOUT, "add", url, "--id", "big", "--parent", "/")))
        server = start(FEEDSCOUT, "serve", "--port", "0")
        assert server.stdout
        server.stdout.readline()
        status = json.loads(subprocess.check_output([FEEDSCOUT, "show", "big", "--json"]))
        with urlopen(status["download_url"]) as reply:
            assert hashlib.file_digest(reply, "sha256").digest() == expected.digest()
        server.terminate()
        print("feedscout serve:", peak_megabytes(server))
        print("upload to S3:", peak_megabytes(start(sys.executable, __file__, "--to-s3", url)))
        assert site.uploaded.digest() == expected.digest()
    return None


if __name__ == "__main__":
    main()
