"""What a feed owes a reader who polls daily. Every third schedule has limits that its few entries pass."""

import re
from datetime import timedelta
from typing import NamedTuple

from feedscout.model import collection, retention
from feedscout.model.state import KEPT_ENTRIES
from feedscout.pipeline import commit, health, publish

_BATCH_TITLES = {"Now watching": "Now watching", "Watch is broken": "broken", "Watch is back": "back"}
_LEFT_OUT = "Some entries were left out"


class Limits(NamedTuple):
    kept: int
    most: int


def limits_for(seed, patch):
    if seed % 3 != 2:
        return Limits(KEPT_ENTRIES, retention.MAX_ENTRIES)
    limits = Limits(kept=2, most=(3, 6, 40)[seed // 3 % 3])
    for module in (collection, commit, publish):
        patch.setattr(module, "KEPT_ENTRIES", limits.kept)
    patch.setattr(retention, "MAX_ENTRIES", limits.most)
    patch.setattr(collection, "SINGLE_STATUSES", seed // 9 % 2)
    patch.setattr(health, "BROKEN_AFTER", 1)
    return limits


def is_made_up(html):
    return html.endswith("own feed has the whole entry.</p>") or html.startswith("<p>This feed has room for")


def check_listing(simulation, feed, items, expected, ever, *, is_mixed=False):
    """Each recent one of the `expected` ids is listed or named in a batch, or the feed was full and says so.

    `ever` has the ids of all that may have taken room, as those of removed watches.
    """
    monitor, limits = simulation.monitor, simulation.limits
    listed = {item["id"] for item in items} - monitor.made_up.keys()
    made_up = [item for item in items if item["id"] in monitor.made_up]
    says_so = any(item["title"].startswith(_LEFT_OUT) for item in made_up)
    assert listed <= expected, f"{feed} lists an entry that is not its own"
    assert len(ever) > limits.most or not says_so, f"{feed} says that it left entries out, though it had room"
    for name in expected - listed:
        news, at, committed_at = monitor.entries[name]
        is_status = "status" in news["categories"]
        if is_mixed and is_status and (batch := _batch_naming(news, at, made_up)):
            is_new = monitor.made_up[batch["id"]] >= committed_at or news["title"] == "Now watching"
            assert is_new or says_so, f"{feed} added news to a batch that a reader had seen"
            simulation.tally["entries in batches"] += 1
        elif at > simulation.world.now - timedelta(hours=retention.RECENT_HOURS):
            assert says_so, f"{feed} lacks a recent entry, and does not say so"
            simulation.tally["entries left out"] += 1
        else:
            assert len(ever) > limits.kept or (is_mixed and is_status), f"{feed} is out of date"


def _batch_naming(news, at, made_up):
    word = _BATCH_TITLES.get(news["title"].partition(":")[0], "notice")
    for item in made_up:
        is_its_hour = item["date_published"][:13] == at.isoformat()[:13]
        if is_its_hour and word in item["title"] and news["link"] in re.findall('href="([^"]*)"', item["content_html"]):
            return item
    return None
