"""`feedscout schema`."""

import json
from argparse import Namespace

from feedscout.schema import DIALECT, list_schema, watch_schema


def print_schema(arguments: Namespace) -> int:
    print(json.dumps({"$schema": DIALECT} | (list_schema() if arguments.list else watch_schema()), indent=2))
    return 0
