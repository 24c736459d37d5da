"""Runs the render function's handler in a process of its own, as Lambda does, since it takes its process over."""

import json
import os
import subprocess
from base64 import b64encode
from contextlib import contextmanager

from feedscout.aws.render_payload import pack_job, unpack
from feedscout.browser.job import Outcome, RenderJob
from feedscout.model.render import RenderOptions

_LOOP = """
import json, sys, types, app
{set_up}
for event, seconds in map(json.loads, sys.stdin):
    context = types.SimpleNamespace(get_remaining_time_in_millis=lambda: seconds * 1000)
    print(json.dumps(app.handler(event, context)), flush=True)
"""


def job_for(url="http://127.0.0.1/page", html="<p>Text", **fields):
    usual = {"options": RenderOptions(), "seconds": 30, "max_page_mb": 10, "user_agent": "test"}
    return RenderJob(
        url=url,
        document=b64encode(html.encode()).decode(),
        document_headers={"content-type": "text/html; charset=utf-8"},
        allow_hosts=("127.0.0.1",),
        **usual | fields,
    )


@contextmanager
def render_runtime(python, package, scratch, set_up=""):
    """Gives a `Renderer`, which also takes the seconds that the invocation has left."""
    environment = {"PATH": os.environ["PATH"], "TMPDIR": str(scratch)}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    command = [python, "-Bc", _LOOP.format(set_up=set_up)]
    with subprocess.Popen(command, cwd=package, env=environment, **pipes) as process:

        def render(job, seconds=100):
            print(json.dumps([pack_job(job), seconds]), file=process.stdin, flush=True)
            return unpack(Outcome, json.loads(process.stdout.readline()))

        render.pid = process.pid
        yield render
