"""Fuzzes the parsers of `fuzz_targets.py`, guided by coverage. It needs atheris, which is no dependency of ours.

    python -m tests.support.fuzz SECONDS [TARGET ...]

Each target gets the seconds. It prints the first input for each place that raised, and exits with 1 if any did.
"""

import multiprocessing
import random
import sys
import tempfile
import time
import traceback
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["feedscout"]):
    from tests.support.fuzz_targets import TARGETS, attempt, mutated

SLOW = 2


def fuzz(name, seconds, folder, faults):
    places = set()

    def report(place, text):
        if place not in places:
            places.add(place)
            faults.value += 1
            print(f"{name}: {place}\n    {text.replace('9' * 5000, '<5,000 nines>')!r}", flush=True)

    def one(data):
        text, start = data.decode(errors="replace"), time.process_time()
        try:
            attempt(name, text)
        except BaseException as error:  # a panic in a Rust library is no Exception
            frame = [each for each in traceback.extract_tb(error.__traceback__) if "feedscout" in each.filename][-1:]
            report(f"{type(error).__name__} at {[f'{Path(each.filename).name}:{each.lineno}' for each in frame]}", text)
        if time.process_time() - start > SLOW:
            report("slow", text)

    def mutate(data, most, seed):
        if seed % 2:
            return atheris.Mutate(data, most)
        return mutated(data.decode(errors="replace"), random.Random(seed)).encode()[:most]

    for n, seed in enumerate(TARGETS[name][1]):
        Path(folder, str(n)).write_bytes(seed.encode())
    options = [f"-max_total_time={seconds}", "-max_len=8000", "-verbosity=0", "-print_final_stats=1", "-timeout=30"]
    atheris.Setup(["fuzz", folder, f"-artifact_prefix={tempfile.gettempdir()}/", *options], one, custom_mutator=mutate)
    atheris.Fuzz()


def main():
    context = multiprocessing.get_context("fork")
    faults = context.Value("i", 0)
    for name in sys.argv[2:] or TARGETS:
        with tempfile.TemporaryDirectory() as folder:
            child = context.Process(target=fuzz, args=(name, int(sys.argv[1]), folder, faults))
            child.start()
            child.join()
            faults.value += bool(child.exitcode)
    return min(faults.value, 1)


if __name__ == "__main__":
    sys.exit(main())
