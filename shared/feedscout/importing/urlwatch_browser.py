"""Translates what a browser job of urlwatch or webchanges waits for, and names the scripts that it would have run."""

import re
from typing import Any

from feedscout.errors import InputError
from feedscout.importing.browser_plan import NO_SCRIPTS, BrowserPlan, element_of
from feedscout.importing.fields import is_set, listed, number, text, typed_mapping
from feedscout.importing.filter_chain import UntranslatableError
from feedscout.importing.job import Job

_LEFT_OUT = {
    **dict.fromkeys(("wait_for_function", "initialization_js", "init_script", "evaluate"), NO_SCRIPTS),
    **dict.fromkeys(("wait_for_url", "wait_for_navigation"), "the page is read where it comes to rest"),
    "initialization_url": "no other page is opened first; if that signs in, give the watch a login",
    **dict.fromkeys(
        ("user_data_dir", "connect_over_cdp"),
        "each render has a new browser; if yours was signed in, give the watch a login",
    ),
}
WEBCHANGES_KEYS = frozenset({*_LEFT_OUT, "wait_for_selector", "wait_for_timeout", "http_credentials", "referer"})
KEYS = WEBCHANGES_KEYS | {"wait_for", "wait_until", "browser"}
"""`wait_until` needs no counterpart: a render always waits until the page has settled."""

_PARAMETER = re.compile(r"\{\w+\}")
_FUNCTION = re.compile(r"=>|^\s*function\b|^\s*(?:window|document)\.")
_CHROMIUM = ("", "true", "yes", "on", "y", "1", "chromium", "chrome", "msedge")


def uses_browser(given: dict[str, Any]) -> bool:
    return (
        "navigate" in given or is_set(given.get("use_browser")) or text(given.get("kind")).strip().lower() == "browser"
    )


def put_render(job: Job, given: dict[str, Any]) -> None:
    """Raises InputError if the job's address is not known without its scripts."""
    if is_set(given.get("initialization_url")) and _PARAMETER.search(text(given.get("url") or given.get("navigate"))):
        raise InputError("its address is filled in from initialization_url; add the watch with the address written out")
    plan = BrowserPlan(job)
    for key in ("wait_for", "wait_for_selector"):
        for wanted in listed(given.get(key)) or [None] if key in given else ():
            with plan.or_left_out(key):
                _wait_for(plan, wanted)
    if is_set(given.get("wait_for_timeout")):
        with plan.or_left_out("wait_for_timeout"):
            plan.pause(given["wait_for_timeout"])
    for key, why in _LEFT_OUT.items():
        if is_set(given.get(key)):
            plan.leave_out(key, why)
    names = (text(given.get(key)).strip().lower().partition("-")[0] for key in ("browser", "use_browser"))
    if any(is_set(name) and name not in _CHROMIUM for name in names):
        job.note("its choice of browser was left out: pages are rendered in Chromium")
    username, _, password = text(given.get("http_credentials")).partition(":")
    if username:
        job.put("http_credentials", login={"basic": {"username": username, "password": password}})
    plan.finish()


def _wait_for(plan: BrowserPlan, wanted: object) -> None:
    """Older releases of webchanges took seconds or a function too."""
    options = typed_mapping(wanted)
    selector = text(options.get("selector", wanted))
    if not selector.strip():
        raise UntranslatableError("it has no selector; in YAML, quote a value that begins with #")
    if text(options.get("state")).strip().lower() not in ("", "visible"):
        raise UntranslatableError("a watch can wait only for an element to be visible")
    if _FUNCTION.search(selector):
        raise UntranslatableError(NO_SCRIPTS)
    if number(selector) is None:
        plan.add("wait", **element_of(selector))
    else:
        plan.pause(selector)
