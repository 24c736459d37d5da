"""Counts the real pages that a first check takes for sign-in pages, as they are and with a form put in.

`sign_in_pages.py PART` reads a folder that `split_corpora.py` wrote. `--verbose` names the pages that went wrong, so it
is for the tuning part only.
"""

import argparse
import io
import json
import tarfile
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from selectolax.lexbor import LexborHTMLParser

from feedscout.blocked.detect import require_real_page
from feedscout.blocked.phrases import BlockedError, Cause
from feedscout.errors import CheckError
from feedscout.model.records import decompressed
from feedscout.model.urldata import URLData

FORM = "<form method=post><label>Name <input name=user></label><input type=password name=p><button>Go</button></form>"
BOX = f"<div><h2>Log in</h2>{FORM}</div>"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", type=Path)
    parser.add_argument("--verbose", action="store_true")
    arguments = parser.parse_args()
    pages, refused = Counter[str](), Counter[str]()
    for name, url, body, is_first in _pages(arguments.part):
        for kind, html, is_sign_in in [("as saved", body, False), *(_altered(body) if is_first else ())]:
            is_refused = _is_refused(url, html)
            pages[kind] += 1
            refused[kind] += is_refused
            if arguments.verbose and is_refused != is_sign_in:
                print(kind, name)
    for kind, count in pages.items():
        print(f"{kind}: {refused[kind]} of {count} taken for a sign-in page")


def _pages(part: Path) -> Iterator[tuple[str, str, bytes, bool]]:
    """Each page's name, address and body, and whether it is the first of its series."""
    for path in sorted([*part.glob("*.tar.xz"), *part.glob("*/*.tar.zst")]):
        data = decompressed(path.read_bytes()) if path.suffix == ".zst" else path.read_bytes()
        with tarfile.open(fileobj=io.BytesIO(data)) as archive:
            files = {Path(each.name): stream.read() for each in archive if (stream := archive.extractfile(each))}
        urls = {name.parent: json.loads(text)["url"] for name, text in files.items() if name.suffix == ".json"}
        seen: set[Path] = set()
        for name in sorted(name for name in files if name.suffix == ".html"):
            yield f"{path.name}/{name}", urls[name.parent], files[name], name.parent not in seen
            seen.add(name.parent)


def _altered(body: bytes) -> Iterator[tuple[str, bytes, bool]]:
    """The page with a box in no landmark, and with a form in place of its main part. It keeps its title."""
    changes = (("with a box on top", "body", BOX), ("with a form for its main part", "main", f"<h1>Log in</h1>{FORM}"))
    for kind, selector, added in changes:
        tree = LexborHTMLParser(body.decode(errors="replace"))
        if part := tree.css_first(selector):
            part.inner_html = added + (part.inner_html or "" if selector == "body" else "")
            yield kind, (tree.html or "").encode(), selector == "main"


def _is_refused(url: str, body: bytes) -> bool:
    page = URLData(url=url, body=body, headers={"content-type": "text/html"}, fetched_at=datetime.now(UTC))
    with suppress(CheckError):
        try:
            require_real_page(page)
        except BlockedError as error:
            return error.cause is Cause.SIGN_IN
    return False


if __name__ == "__main__":
    main()
