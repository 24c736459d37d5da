"""Relative times and clocks: text that changes because time passes."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta

from feedscout.noise.spans import (
    Span,
    clause_around,
    is_table_row,
    line_before,
    names_of,
    runs_of,
    word_count,
    wrappers,
)
from feedscout.noise.vocabulary import STAMPED, any_word, names_a_state, names_a_term
from feedscout.page.content import Line
from feedscout.page.layout import Box

RELATIVE = "a relative time"
CLOCK = "a clock"

_UNIT = r"""(?:se[ckg]\w{0,6}|min\w{0,5}|h(?:ou)?rs?|days?|w(?:ee)?ks?|months?|mos?|y(?:ea)?rs?|moments?|[smhdwyj]
    |stunden?|std|tag(?:en?)?|wochen?|monat(?:en?)?|jahr(?:en?)?|heures?|jours?|semaines?|mois|ans?|instants?|horas?
    |d[ií]as?|semanas?|m[eê]s(?:es|[ei])?|a[ñn]os?|or[ae]|giorn[oi]|settiman[ae]|ann[oi]|uur|uren|dag\w{0,2}|weken
    |maand(?:en)?|jaar|godz\w{0,4}|dni|dzień|tyg\w{0,5}|tydzień|miesi\w{0,4}|lat[a]?|rok|tim\w{1,4}|veck\w{1,2}|år
    |hodin\w{0,3}|dny|dnem|saat|dakika|gün|hafta|сек\w{0,4}|мин\w{0,4}|час\w{0,2}|ч|дн\w{1,2}|день|недел\w{1,2}
    |месяц\w{0,2}|год\w?|лет)\.?(?!\w)"""
_ONE = r"(?:\d{1,4}|an?|one|a\sfew|few|several|eine[mr]|wenigen|une?|quelques|un[oa]s?|uma?|een|en|ett)"
_ROUGHLY = r"(?:(?:about|almost|over|less\sthan|etwa|ca\.|environ|moins\sd['’e]|cerca\sde|menos\sde|circa)\s?)?"
_LENGTH = rf"{_ROUGHLY}{_ONE}[\s'’]?{_UNIT}(?:,?\s?(?:and\s|und\s|et\s)?\d{{1,2}}\s?{_UNIT}){{0,3}}"
_AGO = re.compile(
    rf"""(?<![^\W\d])(?:{_LENGTH}\s(?:ago|fa|geleden|temu|sedan|siden|önce|atrás|назад|тому)\b
    |(?:vor|il\sy\sa|hace|há|před|acum)\s{_LENGTH}
    |just\snow|moments\sago|gerade\seben|soeben|à\sl['’]instant|ahora\smismo|zojuist|przed\schwilą|только\sчто
    |\d{{1,3}}\s(?:másodperce|perce|órája|napja|hete|hónapja)\b)
    |\d{{1,3}}\s?(?:秒|分|分钟|分鐘|時間|小时|小時|日|天|週間|周|[かヶカ]月|个月|年|초|분|시간|일|주|개월|년)\s?(?:前(?!まで|迄|から|より)|전(?!까지))
    |たった今|刚刚|방금""",
    re.IGNORECASE | re.VERBOSE,
)
BARE_LENGTH = re.compile(rf"(?<![\w.,]){_LENGTH}", re.IGNORECASE | re.VERBOSE)
HOUR = r"(?<![\d:])\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[ap]\.?m\b\.?)?"
_DAY = re.compile(
    any_word(
        r"""today yesterday last_(?:week|month|year) heute (?:vor)?gestern aujourd['’]hui hier(?=,|\sà|$) hoy ayer oggi
        ieri hoje ontem vandaag gisteren dzisiaj wczoraj сегодня вчера""",
        "今日 昨日 今天 昨天 오늘 어제",
    ),
    re.IGNORECASE,
)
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
_MONTH = r"""(?:jan|f[eé][bv]|m[aä]r|a[pvb]r|ma[iyg]|ju[nli]|a[uo][gû]|sep|o[ckt]t|nov|d[eéi][cz]|ene|ago|gen|giu|lug
    |set|out|mei)[^\W\d]{0,7}\.?"""
_WEEKDAY = r"""(?:(?:mon|tues?|wed(?:nes)?|thu(?:rs)?|fri|sat(?:ur)?|sun)(?:day)?
    |(?:mon|diens|donners|frei|sams|sonn)tag|mittwoch|(?:lun|mar|mercre|jeu|vendre|same)di|dimanche
    |lunes|martes|miércoles|jueves|viernes|sábado|domingo)\b\.?"""
_DATE = rf"""(?:\d{{4}}[-/.年]\s?\d\d?[-/.月]\s?\d\d?日?|\d\d?[-/.]\d\d?[-/.](?:\d{{4}}|\d\d)?|\d\d?月\d\d?日
    |(?:\d\d?(?:\.|st|nd|rd|th|er)?\s(?:de\s)?{_MONTH}|{_MONTH}\s\d\d?(?:st|nd|rd|th)?(?![\d:]))
     (?:,?\s(?:de\s)?\d{{4}})?)"""
_PART = rf"(?:{_WEEKDAY}|{_DATE}|{HOUR}(?:\s?(?:Z|UTC|GMT|Uhr|[+-]\d\d:?\d\d)\b)?)"
MOMENT = re.compile(
    rf"(?<![a-z\d]){_PART}(?:(?:T|,?\s(?:(?:at|um|à|[-–|])\s)?){_PART}){{0,3}}", re.IGNORECASE | re.VERBOSE
)
"""A date, a time of day, or both."""
_TIME_OF_DAY = re.compile(r"\d:(\d\d)(:\d\d)?")
_COUNTDOWN = re.compile(rf"{HOUR}|{_LENGTH}", re.IGNORECASE | re.VERBOSE)
_AGE_NAMES = {"ago", "timeago", "age", "relative", "reltime", "timestamp", "timesince"}
_STAMP_WORDS = 8


def relative_times(line: Line) -> Iterator[Span]:
    text, own = line.text, {(start, end): box for start, end, box in runs_of(line)}
    for match in _AGO.finditer(text):
        before, after = clause_around(text, *match.span())
        if _is_stamp(before, after, text) or (
            match.span() in own and not word_count(after) and not _BOUND.search(before)
        ):
            yield Span(*match.span(), RELATIVE)
    for match in _DAY.finditer(text):
        if _dates_a_post(*clause_around(text, *match.span()), line):
            yield Span(*match.span(), RELATIVE)
    for match in BARE_LENGTH.finditer(text):
        before, after = clause_around(text, *match.span())
        box = own.get(match.span())
        is_age = box and any(_AGE_NAMES.intersection(names_of(each)) or _is_dated(each) for each in wrappers(box))
        if is_age or (not after.strip() and STAMPED.fullmatch(before.strip(": "))):
            yield Span(*match.span(), RELATIVE)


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
    return word_count(STAMPED.sub("", MOMENT.sub("", rest))) <= bool(STAMPED.search(rest) or MOMENT.search(rest))


def clocks(line: Line, fetched: datetime | None) -> Iterator[Span]:
    text = line.text
    for start, end, box in runs_of(line):
        if end - start < 60 and (_COUNTDOWN.search(text, start, end) or text[start:end].isdigit()):
            names = {name for outer in wrappers(box, slack=50) for name in names_of(outer)}
            if "countdown" in names and not re.search(_DATE, text[start:end], re.IGNORECASE | re.VERBOSE):
                yield Span(start, end, CLOCK)
    for match in MOMENT.finditer(text):
        before, after = clause_around(text, *match.span())
        label = before if word_count(before) else line_before(line)
        if word_count(f"{before} {after}") > _STAMP_WORDS or names_a_term(label):
            continue
        is_labelled = _is_labelled_clock(label if label.endswith(":") else before, match[0], fetched)
        is_said = is_labelled or (not word_count(before) and _is_named_clock(line, match))
        if is_said or _keeps_time(match[0], label, line, fetched):
            yield Span(*match.span(), CLOCK)


def _is_labelled_clock(label: str, moment: str, fetched: datetime | None) -> bool:
    """People date their updates by the day or the minute. A stamp to the second is a machine's."""
    to_the_second = (time := _TIME_OF_DAY.search(moment)) and time[2]
    said = _CLOCK_LABEL.search(label)
    is_label = said and word_count(label[said.end() :]) <= 2 and word_count(label[: said.start()]) <= 3
    if is_label and not time and fetched:  # "Last checked: 3 March" is a person's, unless that is the day of the fetch
        return _may_be_today(moment, fetched)
    return bool(is_label or (to_the_second and STAMPED.search(label)))


def _may_be_today(moment: str, fetched: datetime) -> bool:
    figures = {int(n) for n in re.findall(r"\d+", re.sub(HOUR, "", moment))}
    return not figures or bool(figures & {(fetched + timedelta(hours=offset)).day for offset in (-24, -12, 0, 14)})


def _is_named_clock(line: Line, moment: re.Match[str]) -> bool:
    """The class of a clock icon also stands beside opening hours, so the name must be the text's own."""
    boxes = [box for start, end, box in runs_of(line) if start <= moment.start() < end]
    names = [names_of(outer) for box in boxes for outer in wrappers(box)]
    return len(_TIME_OF_DAY.findall(line.text)) < 2 and any(
        ("clock" in each and not {"fa", "icon"} & {*each}) or ("current" in each and {"time", "date"} & {*each})
        for each in names
    )


def _keeps_time(moment: str, label: str, line: Line, fetched: datetime | None) -> bool:
    """It shows the moment of the fetch, in some time zone. A round hour alone proves nothing: checks run on those."""
    if fetched is None or is_table_row(line):
        return False
    time, figures = _TIME_OF_DAY.search(moment), {int(n) for n in re.findall(r"\d+", re.sub(HOUR, "", moment))}
    if figures and not figures & {(fetched + timedelta(hours=offset)).day for offset in (-12, 0, 14)}:
        return False
    if time is None:
        # Today's date with its weekday, alone on a line, is a masthead's.
        has_weekday = re.match(_WEEKDAY, moment, re.IGNORECASE | re.VERBOSE)
        return bool(has_weekday) and fetched.year in figures and moment == line.text and not label.endswith(":")
    on_the_minute = (int(time[1]) - fetched.minute + 1) % 30 <= 2
    if STAMPED.search(label):
        return on_the_minute and (int(time[1]) % 15 > 0 or not figures)
    return on_the_minute and bool(time[2]) and word_count(line.text.replace(moment, "")) <= 1
