"""Decides whether an imported job is a watch that the user already has, or a repeat of an earlier job."""

import json
from dataclasses import replace

from feedscout.document import default_id
from feedscout.model.headers import plain_headers
from feedscout.model.records import fingerprint
from feedscout.model.watch import WATCH_KEYS, UserURL


def id_for(watch: UserURL, key: str) -> str:
    """An id that is the same on each import, so that a watch is known again however it has been edited since.

    It is never the id that `add` gives, which another watch of the address may have. No secret goes into it.
    """
    what = [key] if key else [watch.url, watch.method, plain_headers(watch.headers), watch.filters, watch.module]
    body = [] if key or watch.body is None else [fingerprint(watch.body)[:2]]  # too little to guess a password by
    return f"{default_id(watch.url).rpartition('-')[0]}-{fingerprint(what, body)[:8]}".lstrip("-")


def purpose(watch: UserURL) -> str:
    """A key for what a watch asks for, and what it makes of the reply. Its name and its times do not count."""
    values = [getattr(watch, key.name) for key in WATCH_KEYS.values() if key.affects != "neither"]
    return json.dumps(values, sort_keys=True)


def says_all_of(stored: UserURL, given: UserURL) -> bool:
    """Whether `stored` has the settings of `given`. It may have more tags, from a repeat further down the file."""
    alike = replace(given, id=stored.id, tags=stored.tags, trusted=stored.trusted)
    return alike == stored and {*given.tags} <= {*stored.tags}
