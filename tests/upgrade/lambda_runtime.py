"""Runs the handlers in a `functions` folder: a line of JSON in for each invocation, and a line of JSON out.

Each release's own Python runs this script, so it imports nothing of ours.
"""

import json
import runpy
import sys
from functools import cache
from types import SimpleNamespace


@cache
def handler(function):
    return runpy.run_path(f"functions/{function}/app.py")["handler"]


if __name__ == "__main__":
    replies, sys.stdout = sys.stdout, sys.stderr  # handlers print their logs and metrics
    for function, event in map(json.loads, sys.stdin):
        context = SimpleNamespace(
            function_name=function, memory_limit_in_mb=512, invoked_function_arn="arn", aws_request_id="1"
        )
        print(json.dumps(handler(function)(event, context)), file=replies, flush=True)
