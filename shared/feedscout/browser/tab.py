"""The page in the browser: loads it, looks at what it shows, and takes its HTML, frames and picture."""

import re
import time
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass
from importlib.resources import files
from typing import Any, Self

from playwright.async_api import BrowserContext, Error, Frame, Page

from feedscout.browser.interception import Interceptor
from feedscout.browser.job import Failure, Rendered, RenderError, RenderJob, request_name
from feedscout.browser.traffic import Traffic
from feedscout.text.address import WEB_SCHEMES, is_same_site
from feedscout.text.placeholders import says_loading
from feedscout.text.strings import one_line

MAX_FRAMES = 20
MAX_SCREENSHOT_HEIGHT = 8000
MAX_SCREENSHOT_MB = 3


def _script(name: str) -> str:
    return (files("feedscout.browser") / f"{name}.js").read_text(encoding="utf-8")


_TIMERS, _LOOK, _CONSENT, _SERIALISE = map(_script, ("timers", "look", "consent", "serialise"))


@dataclass(frozen=True)
class View:
    """What the page and its frames show at one moment."""

    lines: tuple[str, ...] = ()
    spinners: int = 0
    empty_parts: int = 0
    """Main parts, and places that frameworks draw into."""
    has_pictures: bool = False
    has_timers: bool = False
    is_parsed: bool = False

    @property
    def placeholders(self) -> int:
        return self.spinners + self.empty_parts + sum(map(says_loading, self.lines))

    @property
    def size(self) -> int:
        return sum(len(line) for line in self.lines if not says_loading(line))


class Tab:
    def __init__(self, page: Page, job: RenderJob) -> None:
        self.page, self.job = page, job
        self.traffic = Traffic(page, job.url)
        self.deadline = time.monotonic() + job.seconds
        self.doing = ""
        """Begins the message of a failure: the step that is being taken, if one is."""
        polled = (request_name(each.method, each.url) for each in job.last.data_requests) if job.last else ()
        self.known_requests = {*polled, *(job.last.carriers if job.last else ())}
        """The names of those that brought content last time, or were polled because they might."""
        self._failure: Failure | None = None

    @classmethod
    async def open(cls, context: BrowserContext, job: RenderJob) -> Self:
        await context.add_init_script(_TIMERS)
        tab = cls(await context.new_page(), job)
        context.on("page", _close_popup)
        tab.page.on("crash", lambda _: tab._fail(Failure(message="the page crashed the browser")))
        await Interceptor(await context.new_cdp_session(tab.page), job, tab._fail).start()
        return tab

    @property
    def seconds_left(self) -> float:
        return self.deadline - time.monotonic()

    @property
    def frames(self) -> list[Frame]:
        """The page's own frame, and those within it that are of the same site."""
        found = [self.page.main_frame]
        for frame in found:
            own = (each for each in frame.child_frames if not each.is_detached() and self._is_own(each.url))
            found += list(own)[: MAX_FRAMES + 1 - len(found)]
        return found

    def require_sound(self) -> None:
        """Raises RenderError if the page has crashed, or has led to an error or a bot check."""
        if self._failure:
            raise RenderError(self._failure)

    async def load(self) -> None:
        await self.page.goto(self.job.url, wait_until="commit", timeout=0)

    async def view(self) -> View:
        seen = []
        for frame in self.frames:
            try:
                seen.append(await frame.evaluate(_LOOK))
            except Error:  # it is between two documents
                self.require_sound()
                if self.page.is_closed():
                    raise
                return View()
        self.require_sound()
        return View(
            lines=tuple(line for each in seen for part in each["text"].split("\n") if (line := " ".join(part.split()))),
            spinners=sum(each["spinners"] for each in seen),
            empty_parts=sum(each["emptyParts"] for each in seen),
            has_pictures=any(each["hasPictures"] for each in seen),
            has_timers=any(each["hasTimers"] for each in seen),
            is_parsed=all(each["isParsed"] for each in seen),
        )

    async def dismiss_consent(self, *, may_accept: bool) -> bool:
        """Declines or hides any dialog about cookies, and returns whether it pressed a button."""
        if self.traffic.is_loading_scripts:  # a button may stand there before its script does
            return False
        with suppress(Error):
            return bool(await self.page.evaluate(_CONSENT, may_accept))
        return False

    async def captured(self, view: View) -> Rendered:
        if not self.page.url.startswith(WEB_SCHEMES):
            scheme = self.page.url.partition(":")[0][:20]
            raise RenderError(f"the page went to the scheme {scheme}:, which is not allowed")
        screenshot = await self._screenshot() if self.job.options.screenshot else None
        html = await self._html(self.page.main_frame, self.frames)
        if len(html.encode(errors="replace")) > self.job.max_page_mb * 1_000_000:
            raise RenderError(f"the page is over the size limit of {self.job.max_page_mb:g} MB (FEEDSCOUT_MAX_PAGE_MB)")
        return Rendered(
            url=self.page.url,
            html=html,
            text="\n".join(view.lines),
            size=view.size,
            placeholders=view.placeholders,
            failures=tuple(call.name for call in self.traffic.failed if call.is_own),
            screenshot=screenshot,
            exchanges=await self.traffic.exchanges(),
        )

    async def _html(self, frame: Frame, own: list[Frame]) -> str:
        inner = [
            [await each.frame_element(), await self._html(each, own)] for each in frame.child_frames if each in own
        ]
        is_page = frame == self.page.main_frame
        options = {"frames": inner, "isPage": is_page, "withBoxes": is_page and self.job.options.screenshot}
        return str(await frame.evaluate(_SERIALISE, options))

    async def _screenshot(self) -> str:
        """Of the whole page, or as much of its top as the limits allow."""
        width, height = self.job.options.viewport[0], MAX_SCREENSHOT_HEIGHT
        while True:
            clip: Any = {"x": 0, "y": 0, "width": width, "height": height}
            picture = await self.page.screenshot(full_page=True, clip=clip, animations="disabled", timeout=0)
            if len(picture) <= MAX_SCREENSHOT_MB * 1_000_000:
                return b64encode(picture).decode()
            height //= 2

    def _is_own(self, url: str) -> bool:
        """A frame that has no address yet has no document either, and to ask it would hang."""
        return url in ("about:blank", "about:srcdoc") or is_same_site(self.page.url, url)

    def _fail(self, failure: Failure) -> None:
        self._failure = self._failure or failure


async def _close_popup(page: Page) -> None:
    with suppress(Error):
        await page.close()


def cause_of(error: Error) -> str:
    """The first line of Playwright's message, without the name of the call. Later lines may quote what was typed."""
    return one_line(re.sub(r"^\w+\.\w+: (?:Error: )?", "", error.message.strip().partition("\n")[0]), 150)
