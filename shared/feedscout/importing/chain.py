"""A watch's filters, built step by step. A step that cannot be trusted is left out, so the watch hears more."""

import re
from collections.abc import Sequence
from urllib.parse import urlsplit

from pydantic import ValidationError

from feedscout.errors import InputError
from feedscout.filters import FILTERS
from feedscout.importing.job import Job
from feedscout.importing.patterns import Form, fits, for_json, spans_lines
from feedscout.model.watch import Step
from feedscout.modules.recipe import configured
from feedscout.text.strings import one_line

_MOST_PATTERNS = 100
_LONGEST = 1000
_TEXT_FILE = re.compile(r"\.(?:txt|md|rst|csv|tsv|log|ics|ya?ml|toml|ini|cfg|conf|js|css|pdf)$", re.IGNORECASE)


class LostError(Exception):
    """A filter has no safe counterpart. The message says why."""


class Chain:
    def __init__(self, job: Job, form: Form) -> None:
        self.job, self.steps = job, list[Step]()
        self.is_wider = False
        """Something was left out, so later steps see more than they were written for."""
        path = urlsplit(job.document["url"]).path
        self.form = Form.JSON if path.lower().endswith(".json") else Form.RAW if _TEXT_FILE.search(path) else form

    def add(self, *steps: Step) -> None:
        """All or none. Raises LostError."""
        for step in steps:
            try:
                configured(FILTERS, step)
            except ValidationError as error:
                raise LostError(error.errors()[0]["msg"].removeprefix("Value error, ")) from None
            except InputError as error:
                raise LostError(str(error)) from None
        self.steps += steps

    def finding(self, pattern: str) -> str:
        """The pattern that finds, line by line, at least what this one found. Raises LostError."""
        _refuse_several_lines(pattern)
        return (self.form is Form.JSON and for_json(pattern, keeps=True)) or self.fitting(pattern)

    def fitting(self, pattern: str) -> str:
        if not fits(short(pattern), self.form):
            raise LostError(f"{quoted(pattern)} was written for {self.form.value}")
        return pattern

    def keep(self, patterns: Sequence[str]) -> None:
        """Raises LostError if any one is lost, since the others alone would keep less."""
        self.add({"keep_lines": one_or_all([self.finding(pattern) for pattern in patterns])})

    def drop(self, what: str, patterns: Sequence[str]) -> None:
        kept = []
        for pattern in patterns:
            try:
                _refuse_several_lines(pattern)
                ours = for_json(pattern, keeps=False) if self.form is Form.JSON else None
                if ours is None and self.form in (Form.JSON, Form.OTHER):
                    self.fitting(pattern)
                self.add({"drop_lines": ours or pattern})
            except LostError as error:
                self.lose(what, error)
                continue
            self.steps.pop()
            kept.append(ours or pattern)
            if not ours and not fits(pattern, Form.UNKNOWN if self.form is Form.SOURCE else self.form):
                self.job.note(f"{what} may drop less: {quoted(pattern)} was written for {self.form.value}")
        starts = range(0, len(kept), _MOST_PATTERNS)
        self.steps += [{"drop_lines": one_or_all(kept[start : start + _MOST_PATTERNS])} for start in starts]

    def lose(self, what: str, why: object) -> None:
        self.job.note(f"{what} was left out, so the watch may tell more: {why}")
        self.is_wider = True

    def finish(self) -> None:
        if self.steps:
            self.job.put("every filter", filters=self.steps)


def short(text: str) -> str:
    """A filter would refuse it anyway, and studying it first would take long."""
    if len(text) > _LONGEST:
        raise LostError(f"it has over {_LONGEST:,} characters")
    return text


def _refuse_several_lines(pattern: str) -> None:
    if spans_lines(short(pattern)):
        raise LostError(f"{quoted(pattern)} reaches over several lines")


def quoted(text: str) -> str:
    return f"`{one_line(text, 80)}`"


def one_or_all(values: list[str]) -> str | list[str]:
    return values[0] if len(values) == 1 else values
