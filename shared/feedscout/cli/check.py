"""`feedscout check`: checks watches now. It is apart from `commands`, so that it starts without pydantic."""

from argparse import Namespace
from html import unescape

from feedscout.cli.printing import say
from feedscout.model.news import STATUS
from feedscout.service.checks import Checked, WatchIndex
from feedscout.text.strings import counted


def check(watches: WatchIndex, arguments: Namespace) -> int:
    results = watches.check(arguments.ids)
    say("\n".join(map(check_summary, results)) or "There is no watch to check.")
    return int(any(checked.error for checked in results))


def check_summary(checked: Checked) -> str:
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
    else:
        outcome = "no change"
    heading = f"{checked.id}: {outcome}" + (f" ({checked.note})" if checked.note else "")
    return "\n  ".join([heading, *(news.title for news in changes)])
