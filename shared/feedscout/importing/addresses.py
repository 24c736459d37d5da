"""A plain list of addresses."""

import re
from functools import partial

from feedscout.importing.job import Job, Reading, job_from, refuse_many
from feedscout.importing.request import put_address

_BULLET = re.compile(r"^(?:[-*•+]|\d{1,5}[.)])\s+")
_ADDRESS = re.compile(r"""(?<![\w+.-])[a-z][a-z0-9+]{1,20}://[^\s<>"“”]+|(?<![^\s(<"])www\.[^\s<>"“”]+""", re.I)
_BARE = re.compile(r"(?:[^\s/:.@,;]+\.)+[^\W\d_]{2,}(?::\d+)?(?:[/?#]\S*)?")
_MOST_LINES = 10


def is_address(text: str) -> bool:
    return len(text) < 10_000 and bool(_ADDRESS.match(text) or _BARE.fullmatch(text))


def read_addresses(text: str) -> Reading:
    jobs, skipped = list[Job](), list[str]()
    for number, raw in enumerate(text.splitlines(), start=1):
        line = _BULLET.sub("", raw.strip())
        if not line.strip(",;|-=") or line.startswith(("#", "//")):
            continue
        found = _addresses_in(line)
        refuse_many(len(jobs) + len(found))
        has_words = len(found) == 1 and bool(re.search(r"\w", line.replace(found[0], "")))
        jobs += [job_from(f"line {number}", partial(_fill, address, has_words)) for address in found]
        skipped += [] if found else [str(number)]
    lines = ", ".join(skipped[:_MOST_LINES]) + (" and more" if len(skipped) > _MOST_LINES else "")
    return Reading("a list of addresses", jobs, [f"lines with no address were skipped: {lines}"] if skipped else [])


def _addresses_in(line: str) -> list[str]:
    words = [word.strip("\"'") for word in re.split(r"[,;]?\s+", line.rstrip(",;"))]
    if "://" not in line and all(map(is_address, words)):
        return words
    found = []
    for run in _ADDRESS.finditer(line):
        # After a question mark, a second address is part of the first one's query.
        path, mark, query = run[0].partition("?")
        *firsts, last = re.split(r"(?:[,;|]|\]\()(?=https?://)", path, flags=re.IGNORECASE)
        opener = line[run.start() - 1 : run.start()] if run.start() else ""
        last = (last + mark + query).rstrip(",;|")
        closer = ")" if firsts and opener == "[" else {"(": ")", "'": "'", "`": "`", "[": "]"}.get(opener)
        found += [*firsts, last.rpartition(closer)[0] if closer and closer in last else last]
    return found


def _fill(address: str, has_words: bool, job: Job) -> None:
    put_address(job, address)
    if re.search("[,;|]", address):
        job.note("the comma, semicolon or bar was read as part of the address; columns need a header row with `url`")
    elif has_words:
        job.note("the other words on its line were left out; titles and tags need a CSV file with a header row")
