"""Defines how a page is rendered in a browser, and what its source remembers of the last render."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Any, Literal, Self

from feedscout.model.records import ONLY_IF_SET
from feedscout.text.address import fragment_of
from feedscout.text.strings import one_line

MAX_STEPS = 30
MAX_REPEATS = 50
MAX_WAIT_SECONDS = 30
"""Of all of a watch's `wait` steps together. They add to the time limit."""
LENIENT_AFTER = 6
"""Failed checks in a row, which take an hourly watch half a day."""
VIEWPORT = (1280, 800)
VIEWPORT_RANGE = (320, 2560)

Action = Literal["click", "fill", "select", "press", "scroll", "wait"]


@dataclass(frozen=True, kw_only=True)
class Target:
    """An element, by selector or by the text that it shows. With both, the first of them that finds one."""

    selector: str | None = None
    text: str | None = None

    @classmethod
    def of(cls, written: dict[str, Any]) -> Self | None:
        """From a step's checked options, where `target` may be either."""
        selector, text = (written.get(name, written.get("target")) for name in ("selector", "text"))
        return cls(selector=selector, text=text) if selector or text else None

    def __str__(self) -> str:
        return repr(one_line(self.selector or self.text or "", 60))


@dataclass(frozen=True, kw_only=True)
class BrowserStep:
    action: Action
    target: Target | None = None
    value: str | None = None
    """What is typed or chosen, or the key that is pressed."""
    secret: str | None = None
    """The name of the secret that stands for `value`."""
    seconds: float = 0
    times: int = 1
    """It is repeated this often, or until its element has gone."""
    optional: bool = False

    @classmethod
    def of(cls, written: dict[str, Any]) -> Self:
        """From a step as `checked_render` leaves it."""
        ((action, given),) = written.items()
        options = spelt_out(action, given)
        value = options.get("value", options.get("key"))
        return cls(
            action=action,  # type: ignore[arg-type]
            target=Target.of(options),
            value=None if isinstance(value, dict) else value,
            secret=value["secret"] if isinstance(value, dict) else None,
            seconds=options.get("seconds", 0),
            times=options.get("times", 1),
            optional=options.get("optional", False),
        )

    def __str__(self) -> str:
        """Without what is typed, which may be a secret."""
        return f"{self.action} {self.target or (self.value if self.action == 'press' else '')}".strip()


def spelt_out(action: str, given: object) -> dict[str, Any]:
    """A step's options, from its short form too: `click: More`, `press: Enter`, `scroll: 3`, `wait: 2`."""
    if isinstance(given, dict):
        return given
    if action == "press":
        return {"key": given}
    if isinstance(given, int | float):
        return {"seconds" if action == "wait" else "times": given}
    return {} if action == "scroll" and given == "bottom" else {"target": given}


@dataclass(frozen=True, kw_only=True)
class RenderOptions:
    """What the browser does with a page. Part of the source's key, so a later field must be `ONLY_IF_SET`."""

    fragment: str = ""
    """The address's, with its `#`. A server never sees it, but many apps route by it."""
    wait_for: Target | None = None
    steps: tuple[BrowserStep, ...] = ()
    viewport: tuple[int, ...] = VIEWPORT
    screenshot: bool = False
    compares_pixels: bool = False
    """So no data request can stand in for a render."""

    @classmethod
    def of(cls, written: str | dict[str, Any], url: str, *, compares_pixels: bool) -> Self:
        """From a watch's checked `render`."""
        given = written if isinstance(written, dict) else {}
        return cls(
            fragment=fragment_of(url),
            wait_for=Target.of(spelt_out("wait", given["wait_for"])) if "wait_for" in given else None,
            steps=tuple(map(BrowserStep.of, given.get("steps", ()))),
            viewport=tuple(map(int, given["viewport"].split("x"))) if "viewport" in given else VIEWPORT,
            screenshot=compares_pixels or given.get("screenshot", False),
            compares_pixels=compares_pixels,
        )


def gives_the_same_page(one: RenderOptions | None, other: RenderOptions | None) -> bool:
    """Whether pages that were fetched in these two ways can be compared. None is plain HTTP."""
    first, second = (each and replace(each, screenshot=False, compares_pixels=False) for each in (one, other))
    return first == second


@dataclass(frozen=True, kw_only=True)
class DataRequest:
    """A request of the page that a plain fetch can repeat, and the hash of its answer at the last render."""

    url: str
    method: str = "GET"
    headers: dict[str, str] = field(default_factory=dict)
    body: str | None = None
    digest: str
    volatile: tuple[str, ...] = ()
    """The fields that differ in every answer and show nowhere, such as the server's time."""
    etag: str | None = None
    is_page: bool = False
    """It is the page's own HTML, of which only the text counts."""


@dataclass(frozen=True, kw_only=True)
class LastRender:
    """What the last good render was like, so that the next can tell a half-loaded page, or be spared."""

    at: datetime
    size: int
    """Characters of visible text."""
    placeholders: int = 0
    """How many parts still said "Loading"."""
    carriers: tuple[str, ...] = ()
    """The names of the requests that brought visible content."""
    failures: tuple[str, ...] = ()
    """Those of the requests that failed even then, and so are no sign of an outage."""
    is_lenient: bool = field(default=False, metadata=ONLY_IF_SET)
    """Never stored. A dead script or a query's error has failed so many checks that it is taken for the site's way."""
    data_requests: tuple[DataRequest, ...] = ()
    """While these give the same answers, the page is taken to be the same."""

    def after(self, failed_checks: int) -> Self:
        """For a watch that is failing. This render may be to blame, so no data request stands in for the next."""
        return replace(self, data_requests=(), is_lenient=failed_checks >= LENIENT_AFTER)
