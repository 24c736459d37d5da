"""Explains a watch's failures and its schedule in words."""

import re
from dataclasses import dataclass
from datetime import datetime
from zoneinfo import ZoneInfo

from cronsim import CronSim

from feedscout.blocked.incomplete import IncompleteError
from feedscout.blocked.phrases import Cause
from feedscout.model.backoff import LASTING, LASTING_LOOKS
from feedscout.model.triggers import Cron, Interval, parse_trigger
from feedscout.model.watch import UserURL
from feedscout.text.strings import counted

_ADVICE = {
    r"no browser to run it in|FEEDSCOUT_BROWSER|has no render function": "Whoever runs feedscout has to run that "
    "command. The next check then reads the page, and no other watch is affected.",
    r"the browser \S.* did not start": "Whoever runs feedscout has to mend or reinstall the browser on its machine.",
    r"^step \d+ \(.*failed: ": "The page may have changed. Under Edit, correct that step, or give it "
    "“optional: true” if its element is not always there.",
    r"^wait_for: ": "The page may be slow, or no longer show this. Under Edit, correct or empty “Wait for”.",
    r"^the page did not settle": "A half-loaded page is never told as a change, so feedscout tries again. If it goes "
    "on, choose “Always” for the browser under Edit, and give “Wait for” a text of the complete page.",
    r"^the page could not load (?!.*(?:not a public address|link-local|HTTP 40[13]))": "The page came, but the data "
    "that it shows did not. This usually passes. feedscout keeps trying, and will compare with the last good version.",
    r"stays empty in a browser": "Open the page yourself. If it needs a login or a click first, add that under Edit.",
    r"browser (?:crashed|failed|did not finish|busy)|crashed the browser|^the page (?:took|loads|opens) "
    r"|render function": (
        "The page was too much for the browser, and no other watch is affected. If it goes on, watch a lighter page "
        "with the same news, or the address that it takes its data from."
    ),
    r"login failed|HTTP 401": "Check the login under Edit. Saving a new one ends the wait.",
    r"HTTP 404|HTTP 410": "The page has moved or is gone. Find its new address and enter it under Edit. "
    "If it is a file that gets a new address with each edition, choose “A moving file” there.",
    r"HTTP 403": "The site refuses this request. It may need a login, or a header such as User-Agent; see Edit.",
    r"HTTP 429": "The site wants fewer requests. feedscout waits as asked. If it goes on, check less often.",
    r"HTTP 5\d\d|timed out|refused the connection|closed the connection|could not be reached": "The fault is at the "
    "site's end, and usually passes. feedscout keeps trying, and will compare with the last good version.",
    r"not found in DNS": "Check the spelling of the address. If it is right, the site may have closed.",
    r"certificate|TLS": "The site's owner has to mend this. Until then feedscout will not trust the site.",
    r"not a public address|link-local": "Only public sites can be watched, unless the operator allows the host.",
    r"fit equally well": "Pin the link that is your file, among the candidates on the watch's page.",
    r"parent page|spider": "Under Edit, give the page that now links to the file as its parent page.",
    r"nothing found|selector": "The page has probably been redesigned. Under Edit, take out the filter that "
    "no longer matches, and click the part that you want in the preview.",
    r"limit": "Narrow the page with a filter, or watch a smaller page that holds the same news.",
}
_GENERAL_ADVICE = "Open the page yourself to see whether it works. Under Edit, the preview shows what feedscout gets."
_SHELL_ADVICE = "A page that stays so is read in a browser, unless “Use a browser” says “Never” under Edit."
_AFTER_A_SIGN_OF_OUTAGE = str(IncompleteError(""))
_OUTAGE_ADVICE = (
    "This may be an outage, so feedscout looks again soon. If the page stays like this for "
    f"{counted(round(LASTING.total_seconds() / 3600), 'hour')}, it is told as a change. "
    f"“Check now” tells it sooner, once the page has been like this in {LASTING_LOOKS} checks."
)
_TIMES_SHOWN = 3
_UNITS = ((1440, "day"), (60, "hour"), (1, "minute"))


def cause_and_advice(error: str, *, in_editor: bool = False) -> tuple[str, str]:
    """Gives a failed check's cause, and what to do about it in terms of the pages."""
    if error.endswith(_AFTER_A_SIGN_OF_OUTAGE):
        return error.removesuffix(_AFTER_A_SIGN_OF_OUTAGE), _OUTAGE_ADVICE
    if error == Cause.SHELL.told():
        return Cause.SHELL.value[0], _SHELL_ADVICE
    for _, advice in (cause.value for cause in Cause):
        if error.endswith(f": {advice}"):
            return error.removesuffix(f": {advice}"), f"{advice}."
    return error, next((advice for pattern, advice in _ADVICE.items() if re.search(pattern, error)), _GENERAL_ADVICE)


@dataclass(frozen=True)
class Timing:
    """A watch's triggers in words, and their next times."""

    words: list[str]
    times: list[str]
    """On the clock of the watch's zone. None are left once every trigger's last year has passed."""
    zone: str


def timing_of(watch: UserURL, now: datetime, disabled_before: datetime | None = None) -> Timing:
    """Leaves out the times before `disabled_before`, which a failing watch skips."""
    times: list[datetime] = []
    start = max(now, disabled_before or now)
    while len(times) < _TIMES_SHOWN and (time := watch.timetable.next_after(times[-1] if times else start)):
        times.append(time.astimezone(ZoneInfo(watch.timezone)))
    shown = [
        f"{time:%a} {time.day} {time:%b}{f' {time.year}' * (time.year != now.year)}, {time:%H:%M}" for time in times
    ]
    return Timing([_in_words(parse_trigger(text), now) for text in watch.triggers], shown, watch.timezone)


def _in_words(trigger: Cron | Interval, now: datetime) -> str:
    if isinstance(trigger, Interval):
        size, unit = next((size, unit) for size, unit in _UNITS if trigger.minutes % size == 0)
        return f"Every {counted(trigger.minutes // size, unit).removeprefix('1 ')}"
    words = CronSim(trigger.unix, now).explain()
    if day := trigger.nearest_weekday:
        words = f"{words.removesuffix(' every day')}, on the weekday nearest to day {day} of the month"
    if trigger.years != Cron("").years:
        years = sorted(trigger.years)
        is_run = len(years) > 2 and years[-1] - years[0] < len(years)
        words += f", from {years[0]} to {years[-1]}" if is_run else f", in {', '.join(map(str, years))}"
    return words
