"""Relative times and clocks: text that changes because time passes."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from feedscout.noise.spans import Span, clause_around, is_table_row, line_before, names_of, runs_of, wrappers
from feedscout.noise.vocabulary import STAMPED, names_a_state, names_a_term
from feedscout.page.content import Line
from feedscout.page.layout import Box
from feedscout.text.dates import (
    TIME_OF_DAY,
    Moment,
    cut_out,
    dates_in,
    moments_in,
)
from feedscout.text.durations import ages_in, lengths_in
from feedscout.text.words import any_word, word_count

RELATIVE = "a relative time"
CLOCK = "a clock"

_BOUND = re.compile(any_word("than least within since als depuis de") + r"\s*$", re.IGNORECASE)
_RULE = re.compile(
    any_word("if unless you or_(?:more|less|later|earlier|longer) wenn falls sie vous", "は 提前 場合 以上 以内"),
    re.IGNORECASE,
)
_CLOCK_LABEL = re.compile(
    any_word(
        r"""(?:current|server|local|system|utc)_(?:date|time) time_(?:is_)?now the_time_is it_is_now today_is
        today['’]s_date generated rendered (?:page|last)_(?:loaded|served|refresh\w*|checked|check|polled)
        retrieved accessed (?:still_)?current_at last_built printed_on checked_at refreshed_at serverzeit
        aktuelle_(?:uhr)?zeit es_ist_jetzt heute_ist generiert abgerufen zuletzt_geprüft
        heure_(?:actuelle|du_serveur) générée? hora_actual generad[oa] ora_attuale generat[oa] huidige_tijd
        текущее_время""",
        "現在時刻 現在の時刻 当前时间",
    ),
    re.IGNORECASE,
)
_AGE_NAMES = {"ago", "timeago", "age", "relative", "reltime", "timestamp", "timesince"}
_STAMP_WORDS = 8


def relative_times(line: Line) -> Iterator[Span]:
    text, own = line.text, {(start, end): box for start, end, box in runs_of(line)}
    for start, end, *_, is_named in ages_in(text):
        before, after = clause_around(text, start, end)
        stands_alone = (start, end) in own and not word_count(after) and not _BOUND.search(before)
        if _dates_a_post(before, after, line) if is_named else (stands_alone or _is_stamp(before, after, text)):
            yield Span(start, end, RELATIVE)
    for start, end, *_ in lengths_in(text):
        before, after = clause_around(text, start, end)
        box = own.get((start, end)) or own.get((start, end + 1))
        is_age = box and any(_AGE_NAMES.intersection(names_of(each)) or _is_dated(each) for each in wrappers(box))
        if is_age or (not after.strip(" .") and STAMPED.fullmatch(before.strip(": "))):
            yield Span(start, end, RELATIVE)


def _is_dated(box: Box) -> bool:
    """A `time` element may also give a length, such as a recipe's."""
    return box.tag == "time" and (box.node.attributes.get("datetime") or "")[:4].isdigit()


def _is_stamp(before: str, after: str, text: str) -> bool:
    """A stamp stands apart. In a sentence, "bought more than 30 days ago" is a rule."""
    is_worded = word_count(before) > 1 and text.endswith((".", "?", "!", "。"))
    if not STAMPED.search(before) and (is_worded or _BOUND.search(before) or _RULE.search(f"{before} {after}")):
        return False
    is_short = word_count(f"{before} {after}") <= _STAMP_WORDS // 2 + 2 * bool(STAMPED.search(before))
    return is_short or bool(STAMPED.search(before) and not after.strip(" ."))


def _dates_a_post(before: str, after: str, line: Line) -> bool:
    """In "Posted today" the word will age. In "Closed today" it is the news."""
    rest = f"{before} {after}"
    if names_a_term(rest) or names_a_state(rest) or (word_count(line.text) < 3 and names_a_term(line_before(line))):
        return False
    moments = moments_in(rest)
    return word_count(STAMPED.sub("", cut_out(rest, moments))) <= bool(STAMPED.search(rest) or moments)


def clocks(line: Line, fetched: datetime | None) -> Iterator[Span]:
    text = line.text
    for start, end, box in runs_of(line):
        run = text[start:end]
        if len(run) < 60 and (run.isdigit() or TIME_OF_DAY.search(run) or lengths_in(run)):
            names = {name for outer in wrappers(box, slack=50) for name in names_of(outer)}
            if "countdown" in names and not dates_in(run):
                yield Span(start, end, CLOCK)
    for moment in moments_in(text):
        before, after = clause_around(text, moment.start, moment.end)
        label = before if word_count(before) else line_before(line)
        if word_count(f"{before} {after}") > _STAMP_WORDS or names_a_term(label):
            continue
        is_labelled = _is_labelled_clock(label if label.endswith(":") else before, moment, fetched)
        is_said = is_labelled or (not word_count(before) and _is_named_clock(line, moment))
        if is_said or _keeps_time(moment, label, line, fetched):
            yield Span(moment.start, moment.end, CLOCK)


def _is_labelled_clock(label: str, moment: Moment, fetched: datetime | None) -> bool:
    """People date their updates by the day or the minute. A stamp to the second is a machine's."""
    to_the_second = (time := TIME_OF_DAY.search(moment.text)) and time["second"]
    said = _CLOCK_LABEL.search(label)
    is_label = said and word_count(label[said.end() :]) <= 2 and word_count(label[: said.start()]) <= 3
    if is_label and not time and fetched:  # "Last checked: 3 March" is a person's, unless that is the day of the fetch
        figures = _date_figures(moment)
        return not figures or not figures.isdisjoint(days_near(fetched) | {(fetched - timedelta(days=1)).day})
    return bool(is_label or (to_the_second and STAMPED.search(label)))


def _date_figures(moment: Moment) -> set[int]:
    return {int(figure) for figure in re.findall(r"\d+", TIME_OF_DAY.sub("", moment.text))}


def days_near(instant: datetime) -> set[int]:
    """The day of the month that it is in each time zone."""
    return {(instant + timedelta(hours=offset)).day for offset in (-12, 0, 14)}


def _is_named_clock(line: Line, moment: Moment) -> bool:
    """The class of a clock icon also stands beside opening hours, so the name must be the text's own."""
    boxes = [box for start, end, box in runs_of(line) if start <= moment.start < end]
    names = [names_of(outer) for box in boxes for outer in wrappers(box)]
    return len(TIME_OF_DAY.findall(line.text)) < 2 and any(
        ("clock" in each and not {"fa", "icon"} & {*each}) or ("current" in each and {"time", "date"} & {*each})
        for each in names
    )


def _keeps_time(moment: Moment, label: str, line: Line, fetched: datetime | None) -> bool:
    """It shows the moment of the fetch, in some time zone. A round hour alone proves nothing: checks run on those."""
    if fetched is None or is_table_row(line):
        return False
    time, figures = TIME_OF_DAY.search(moment.text), _date_figures(moment)
    if figures and figures.isdisjoint(days_near(fetched)):
        return False
    if time is None:
        # Today's date with its weekday, alone on a line, is a masthead's.
        return moment.has_weekday and fetched.year in figures and moment.text == line.text and not label.endswith(":")
    on_the_minute = (int(time["minute"]) - fetched.minute + 1) % 30 <= 2
    if STAMPED.search(label):
        return on_the_minute and (int(time["minute"]) % 15 > 0 or not figures)
    return on_the_minute and bool(time["second"]) and word_count(line.text.replace(moment.text, "")) <= 1
