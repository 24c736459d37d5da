"""Runs any number of schedules: `python -m tests.simulation --local 1000 --aws 20`."""

import logging
import os
import sys
import time
import traceback
from argparse import ArgumentParser
from collections import Counter

from tests.simulation.schedule import simulate
from tests.support.worlds import NO_ACCOUNT


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--local", type=int, default=0, metavar="N", help="schedules on SQLite and a folder")
    parser.add_argument("--aws", type=int, default=0, metavar="N", help="schedules on moto")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--trace", action="store_true", help="print every call")
    arguments = parser.parse_args()
    for name in [name for name in os.environ if name.startswith(("AWS_", "FEEDSCOUT_"))]:
        del os.environ[name]
    os.environ.update(NO_ACCOUNT)
    logging.disable(logging.NOTSET if arguments.trace else logging.CRITICAL)
    failures = sum(_run(name, getattr(arguments, name), arguments.first, arguments.trace) for name in ("local", "aws"))
    return int(failures > 0)


def _run(platform, count, first, is_traced):
    tally, failures, began = Counter(), 0, time.process_time()
    for seed in range(first, first + count):
        trace = []
        try:
            tally += simulate(platform, seed, trace)
        except Exception as error:
            failures += 1
            print(f"{platform} seed {seed}: {traceback.format_exc() if is_traced else repr(error)}", flush=True)
        if (done := seed - first + 1) % 500 == 0:
            print(f"{platform}: {done} done", flush=True)
        for step in trace if is_traced else ():
            print(*(part for part in step if part is not None), sep=" | ")
    if count:
        print(f"{platform}: {failures} of {count} failed, in {time.process_time() - began:.0f} s of CPU")
        print(*(f"  {number:9} {name}" for name, number in sorted(tally.items())), sep="\n")
    return failures


sys.exit(main())
