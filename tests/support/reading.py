"""Feeds as a reader's software sees them."""

import feedparser
from selectolax.lexbor import LexborHTMLParser


def parsed(data):
    feed = feedparser.parse(data)
    assert not feed.bozo, feed.bozo_exception
    return feed


def is_status(entry):
    return any(tag.term == "status" for tag in entry.get("tags", []))


def changes_in(data):
    return [entry for entry in parsed(data).entries if not is_status(entry)]


def marked(entry, tag):
    """The text of each `ins` or `del`."""
    return [node.text() for node in LexborHTMLParser(entry.summary).css(tag)]


def swaps(entries):
    """(removed, added) of each entry, oldest first."""
    return [(" ".join(marked(entry, "del")), " ".join(marked(entry, "ins"))) for entry in reversed(entries)]
