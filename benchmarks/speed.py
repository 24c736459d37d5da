"""CPU for each check, beside the peers and two bare scripts, in one run on loopback. `make bench` runs it."""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from statistics import mean, median

from speed_contenders import FLOORS, PEERS, Contender, Run
from speed_pages import made_up_page, real_pages
from speed_site import serving

CASES = {"unchanged": None, "hidden token": "token", "hidden attribute": "attribute", "class": "class_name"}
CASES |= {"paragraph": "paragraph"}
SLOW_SECONDS = 40
"""A contender that takes longer runs a case once."""

_FUNCTIONS = Path(__file__).resolve().parents[1] / "functions"
_NAMES = ["TABLE", "BUCKET", "VAULT", "FEED_BASE", "PROCESS_QUEUE", "SPIDER_QUEUE", "SCHEDULE_GROUP", "FETCH_FUNCTION"]
_NAMES += ["FETCH_QUEUE_ARN", "SCHEDULE_ROLE_ARN", "DEAD_LETTERS_ARN"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, help="real pages: every .html file below it that has </body>")
    parser.add_argument("--pages", type=int, help="default: all of the folder, or 500 made-up ones")
    parser.add_argument("--listings", type=int, default=300, help="made-up listings that get a new item")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--peers", nargs="*", default=PEERS, choices=PEERS)
    arguments = parser.parse_args()
    if arguments.folder:
        pages = real_pages(arguments.folder)
        pages = pages[:: max(len(pages) // arguments.pages, 1)][: arguments.pages] if arguments.pages else pages
    else:
        pages = [made_up_page(seed, is_listing=seed % 4 == 0) for seed in range(arguments.pages or 500)]
    if not pages:
        parser.error("there are no pages")
    sizes = [len(page) / 1000 for page in pages]
    print(f"{len(pages)} pages: mean {mean(sizes):.0f} kB, median {median(sizes):.0f} kB. Python {sys.version[:4]}.")
    with tempfile.TemporaryDirectory() as scratch:
        _compare(pages, ["feedscout", *FLOORS, *arguments.peers], arguments.rounds, Path(scratch))
        if arguments.listings:
            _new_item(arguments.listings, arguments.rounds, Path(scratch) / "listings")
        _share_and_wait(pages[0], Path(scratch))
    _imports()


def _compare(pages: Sequence[bytes], names: list[str], rounds: int, scratch: Path) -> None:
    contenders = [Contender(name, scratch / name) for name in names]
    runs: dict[str, dict[str, list[Run]]] = {name: {case: [] for case in CASES} for name in names}
    with serving(pages) as site:
        for contender in contenders:
            contender.prepare([f"{site.url}/{number}" for number in range(len(pages))])
            contender.run()
        for case, part in (each for each in CASES.items() for _ in range(rounds)):
            if part:
                setattr(site.edition, part, getattr(site.edition, part) + 1)
            for contender in contenders:
                if not any(run.cpu > SLOW_SECONDS for run in runs[contender.name][case]):
                    runs[contender.name][case].append(contender.run())

    def cpu(name: str, case: str) -> float:
        return median(run.cpu for run in runs[name][case]) * 1000 / len(pages)

    print(f"\nCPU ms for each check, start included (changes told)\n\n| | {' | '.join(CASES)} | peak MB |")
    for name in names:
        cells = (f"{cpu(name, case):.1f} ({runs[name][case][-1].changes})" for case in CASES)
        peak = max(run.megabytes for case in CASES for run in runs[name][case])
        print(f"| {name} | {' | '.join(cells)} | {peak:.0f} |")
    print()
    for case in CASES:
        floor, peers = "hash" if case == "unchanged" else "text", [cpu(name, case) for name in names if name in PEERS]
        to_peer = f", {cpu('feedscout', case) / min(peers):.2f} x the fastest peer" if peers else ""
        print(f"{case}: {cpu('feedscout', case) / cpu(floor, case):.2f} x the {floor} script{to_peer}")


def _new_item(count: int, rounds: int, scratch: Path) -> None:
    """Each feed has all the items of its listing. The text script gives the machine's scale."""
    pages = [made_up_page(seed, is_listing=True) for seed in range(count)]
    contenders = [Contender(name, scratch / name) for name in ("feedscout", "text")]
    with serving(pages) as site:
        for contender in contenders:
            contender.prepare([f"{site.url}/{number}" for number in range(count)])
            contender.run()
        runs = []
        for _ in range(rounds):
            site.edition.items += 1
            runs.append([contender.run() for contender in contenders])
    own, floor = (median(run.cpu for run in each) * 1000 / count for each in zip(*runs, strict=True))
    items = mean(page.count(b"<article>") for page in pages)
    print(f"\na new item in a listing of {items:.0f}: {own:.1f} CPU ms, start included", end=" ")
    print(f"({runs[-1][0].changes} of {count} told), and {floor:.1f} for the text script")


def _share_and_wait(page: bytes, scratch: Path) -> None:
    with serving([page]) as site:
        shared = Contender("feedscout", scratch / "shared")
        shared.prepare([f"{site.url}/0"] * 100)
        shared.run()
        print(f"\n100 watches of one page: {site.requests} request(s)")
    with ExitStack() as stack:
        slow = Contender("feedscout", scratch / "slow")
        slow.prepare([f"{stack.enter_context(serving([page], delay=1)).url}/0" for _ in range(200)])
        first, later = slow.run(), slow.run()
        print(f"200 hosts that each answer in 1 s: {later.wall:.1f} s, and {first.wall:.1f} s for their first check")


def _imports() -> None:
    """Importing a handler makes no call to AWS."""
    environment = {f"FEEDSCOUT_{name}": "x" for name in _NAMES} | {"PATH": os.defpath, "HOME": os.devnull}
    environment |= {"AWS_DEFAULT_REGION": "us-east-1", "AWS_EC2_METADATA_DISABLED": "true"}
    script = "import time; began = time.process_time(); import app; print(time.process_time() - began)"
    print("\nCold import, CPU ms, best of 3")
    for folder in sorted(path.parent for path in _FUNCTIONS.glob("*/app.py")):
        times = [subprocess.check_output([sys.executable, "-c", script], cwd=folder, env=environment) for _ in range(3)]
        print(f"  {folder.name}: {min(map(float, times)) * 1000:.0f}")


if __name__ == "__main__":
    main()
