"""Times the built render function on this machine: its first invocation, which unpacks the browser, and later ones.

Run it after `sam build`, with Python 3.13 on x86-64 Linux. The page fetches and lists 500 items from loopback.
"""

import json
import resource
import runpy
import sys
import tempfile
import threading
import time
from base64 import b64encode
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median
from types import SimpleNamespace

ITEMS = [f"Deckhand for berth {number}" for number in range(500)]
PAGE = b"""<ul></ul><script>fetch("/items").then((reply) => reply.json()).then((items) =>
  document.querySelector("ul").innerHTML = items.map((item) => `<li>${item}`).join(""))</script>"""
WARM_RUNS = 10


class Items(BaseHTTPRequestHandler):
    def do_GET(self) -> None:
        self.send_response(200)
        self.send_header("Content-Type", "application/json")
        self.end_headers()
        self.wfile.write(json.dumps(ITEMS).encode())

    def log_message(self, *_: object) -> None:
        pass


def cpu_seconds() -> float:
    return sum(sum(resource.getrusage(who)[:2]) for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))


def main(package: Path, port: int) -> None:
    sys.path.insert(0, str(package))
    handler = runpy.run_path(str(package / "app.py"))["handler"]
    from feedscout.aws.render_payload import pack_job, unpack
    from feedscout.browser.job import Outcome, RenderJob
    from feedscout.model.render import RenderOptions

    job = RenderJob(
        url=f"http://127.0.0.1:{port}/",
        document=b64encode(PAGE).decode(),
        document_headers={"content-type": "text/html"},
        options=RenderOptions(),
        seconds=30,
        max_page_mb=10,
        user_agent="feedscout",
        allow_hosts=(f"127.0.0.1:{port}",),
    )
    runs = []
    for _ in range(1 + WARM_RUNS):
        began, cpu = time.monotonic(), cpu_seconds()
        outcome = unpack(Outcome, handler(pack_job(job), SimpleNamespace(get_remaining_time_in_millis=lambda: 100_000)))
        runs.append((time.monotonic() - began, cpu_seconds() - cpu))
        if outcome.page is None or ITEMS[-1] not in outcome.page.text:
            sys.exit(f"the page was not rendered: {outcome.failure}")
    print(f"Package: {sum(path.stat().st_size for path in package.rglob('*') if path.is_file()) / 1e6:.0f} MB")
    print("First: {:.1f} s, {:.1f} s of CPU".format(*runs[0]))
    print("Median of the rest: {:.1f} s, {:.1f} s of CPU".format(*map(median, zip(*runs[1:], strict=True))))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as tempfile.tempdir, ThreadingHTTPServer(("127.0.0.1", 0), Items) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        main(Path(sys.argv[1] if sys.argv[1:] else ".aws-sam/build/Render").resolve(), server.server_port)
