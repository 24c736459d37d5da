"""Prints text and the results of checks. Page text never reaches the terminal as control characters."""

from html import unescape

from feedscout.model.news import STATUS
from feedscout.service.checks import Checked
from feedscout.text.strings import counted, printable


def say(text: str) -> None:
    print(printable(text), flush=True)


def report_checks(results: list[Checked]) -> int:
    """Prints how each check ended, and returns the exit status."""
    say("\n".join(map(_summary, results)) or "There is no watch to check.")
    return int(any(checked.error for checked in results))


def _summary(checked: Checked) -> str:
    """A line on how a check ended, and below it the title of each change."""
    changes = [news for news in checked.news if STATUS not in news.categories]
    if checked.error:
        outcome = f"failed: {checked.error}"
    elif checked.is_held:
        outcome = "not checked"
    elif changes:
        outcome = counted(len(changes), "change")
    elif checked.news:  # a notice says it all in its first paragraph
        outcome = unescape(checked.news[0].html.partition("</p>")[0].removeprefix("<p>"))
    elif checked.found_minor:
        outcome = "only minor changes"
    else:
        outcome = "no change"
    heading = f"{checked.id}: {outcome}" + (f" ({checked.note})" if checked.note else "")
    return "\n  ".join([heading, *(news.title for news in changes)])
