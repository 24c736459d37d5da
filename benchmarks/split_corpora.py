"""Splits the scorer's sets of changes by site: a third is set aside, and the rest may be tuned on.

`split_corpora.py CORPORA OUT` writes `OUT/tuning` and `OUT/aside`, each of which `score.py --corpora` reads. A site is
a registrable domain. Those with the lowest hashes are set aside, and a site is on the same side in every set.
"""

import argparse
import hashlib
import io
import json
import shutil
import tarfile
from collections.abc import Iterable
from pathlib import Path

from feedscout.model.records import decompressed
from feedscout.text.address import domain_of

ASIDE, TUNING = "aside", "tuning"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path)
    parser.add_argument("out", type=Path)
    arguments = parser.parse_args()
    sides: dict[str, str] = {}
    for name in ("terms", "wild"):
        sites = {}
        for archive in (arguments.corpora / name).glob("*.tar.zst"):
            with tarfile.open(fileobj=io.BytesIO(decompressed(archive.read_bytes()))) as series:
                sites[archive] = _site(series, series.getmember("series.json"))
        _assign(name, sites.values(), sides)
        for archive, site in sites.items():
            (folder := arguments.out / sides[site] / name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(archive, folder / archive.name)
    with tarfile.open(arguments.corpora / "changes.tar.xz") as whole:
        sites = {Path(each.name).parent: _site(whole, each) for each in whole if each.name.endswith("series.json")}
        _assign("changes", sites.values(), sides)
        for side in (ASIDE, TUNING):
            with tarfile.open(arguments.out / side / "changes.tar.xz", "w:xz", preset=0) as part:
                for member in whole:
                    if member.isfile() and sides[sites[Path(member.name).parent]] == side:
                        part.addfile(member, whole.extractfile(member))


def _site(archive: tarfile.TarFile, description: tarfile.TarInfo) -> str:
    stream = archive.extractfile(description)
    assert stream
    return domain_of(json.load(stream)["url"])


def _assign(name: str, sites: Iterable[str], sides: dict[str, str]) -> None:
    """Gives each of a set's sites a side, unless an earlier set has."""
    ranked = sorted(set(sites), key=lambda site: hashlib.sha256(site.encode()).digest())

    def aside() -> int:
        return sum(sides.get(site) == ASIDE for site in ranked)

    for site in ranked:
        sides.setdefault(site, ASIDE if 3 * aside() < len(ranked) else TUNING)
    print(f"{name}: {aside()} of {len(ranked)} sites set aside")


if __name__ == "__main__":
    main()
