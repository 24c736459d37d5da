"""Builds an imported watch's `render` step by step, within our limits. The other tools all use Playwright's selectors.

A note names a step by its place and kind, and never quotes what it types or runs.
"""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from feedscout.errors import InputError
from feedscout.importing.fields import number
from feedscout.importing.filter_chain import UntranslatableError
from feedscout.importing.job import Job
from feedscout.model.render import MAX_REPEATS, MAX_STEPS, MAX_WAIT_SECONDS
from feedscout.model.render_key import checked_render
from feedscout.text.strings import counted

NO_SCRIPTS = "feedscout runs no JavaScript of yours"

RenderStep = dict[str, dict[str, Any]]
"""In its long form."""

_ENGINE = re.compile(r"([\w*:-]+)=(.*)", re.DOTALL)
_QUOTED = re.compile(r"""(["'])(.*)\1""", re.DOTALL)
_ATTRIBUTE_ENGINES = ("id", "data-testid", "data-test-id", "data-test")


def element_of(selector: str) -> dict[str, str]:
    """A Playwright selector as the `selector` or `text` of a step. Raises UntranslatableError."""
    if not (selector := selector.strip()):
        raise UntranslatableError("it names no element")
    named = _ENGINE.fullmatch(selector)
    engine, body = (named[1], named[2].strip()) if named else ("text" if _QUOTED.fullmatch(selector) else "", selector)
    bare = found[2] if (found := _QUOTED.fullmatch(body)) else body
    if ">>" in re.sub(r"""(["']).*?\1""", "", selector) or (engine == "text" and re.fullmatch(r"/.*/\w*", body)):
        raise UntranslatableError("its selector is a chain or a pattern, and not CSS, XPath or a text")
    if engine == "text":
        return {"text": bare}
    if engine in _ATTRIBUTE_ENGINES:
        return {"selector": f"[{engine}={css_string(bare)}]"}
    if engine not in ("", "css", "xpath"):
        raise UntranslatableError("its selector is not CSS, XPath or a text")
    needs_prefix = (engine == "xpath" or body.startswith("..")) and not body.startswith(("/", "(/"))
    return {"selector": f"xpath={body}" if needs_prefix else body}


def css_in(element: dict[str, str]) -> str | None:
    selector = element.get("selector", "")
    return selector if selector and not selector.startswith(("/", "(/", "xpath=")) else None


def css_string(text: str) -> str:
    return json.dumps(" ".join(text.split()), ensure_ascii=False)


class BrowserPlan:
    def __init__(self, job: Job) -> None:
        self.job, self.steps = job, list[RenderStep]()

    def add(self, action: str, **options: object) -> None:
        """Raises UntranslatableError."""
        try:
            checked_render({"steps": [{action: options}]})
        except InputError as error:
            raise UntranslatableError(str(error).removeprefix("steps: step 1: ")) from None
        self.steps.append({action: options})

    def pause(self, written: object) -> None:
        """Adds a wait of so many seconds. Raises UntranslatableError."""
        if (seconds := number(written)) is None or seconds < 0:
            raise UntranslatableError("it is not a number of seconds")
        if rounded := round(float(seconds), 3):
            self.steps.append({"wait": {"seconds": rounded}})

    def scroll(self) -> None:
        last = self.steps[-1].get("scroll") if self.steps else None
        if last and last["times"] < MAX_REPEATS:
            last["times"] += 1
        else:
            self.add("scroll", times=1)

    def leave_out(self, what: str, why: object) -> None:
        self.job.note(f"{what} was left out, so preview the watch: {why}")

    @contextmanager
    def or_left_out(self, what: str) -> Iterator[None]:
        """Turns an UntranslatableError into a note."""
        try:
            yield
        except UntranslatableError as error:
            self.leave_out(what, error)

    def finish(self, *, screenshot: bool = False) -> None:
        """Gives the job its `render`. A last wait for an element is its `wait_for`."""
        steps, options = self.steps, dict[str, Any]()
        if steps and (last := steps[-1].get("wait")) and "seconds" not in last:
            steps, options["wait_for"] = steps[:-1], last
        options |= {"steps": self._within_wait_limit(self._within_step_limit(steps)), "screenshot": screenshot}
        self.job.document["render"] = "always"
        if given := {name: value for name, value in options.items() if value}:
            self.job.put("each browser step", render=given)

    def _within_step_limit(self, steps: list[RenderStep]) -> list[RenderStep]:
        """Pauses go first, since the browser waits for the page after each step anyway."""
        if len(steps) <= MAX_STEPS:
            return steps
        actions = [step for step in steps if not _seconds_of(step)]
        if len(actions) < len(steps):
            self.job.note(f"its pauses were left out: a watch has at most {MAX_STEPS} steps")
        if extra := actions[MAX_STEPS:]:
            self.leave_out(f"the end of its browser steps ({counted(len(extra), 'step')})", f"{MAX_STEPS} is the limit")
        return actions[:MAX_STEPS]

    def _within_wait_limit(self, steps: list[RenderStep]) -> list[RenderStep]:
        if (total := sum(map(_seconds_of, steps))) <= MAX_WAIT_SECONDS:
            return steps
        self.job.note(f"its pauses were shortened to fit into {MAX_WAIT_SECONDS} s, which is the limit")
        # Quarters of a second add up with no rounding error.
        quarters = (int(4 * MAX_WAIT_SECONDS * _seconds_of(step) / total) for step in steps)
        return [
            {"wait": {"seconds": count / 4}} if count else step
            for step, count in zip(steps, quarters, strict=True)
            if count or not _seconds_of(step)
        ]


def _seconds_of(step: RenderStep) -> float:
    return float(step.get("wait", {}).get("seconds", 0))
