"""Triggers in words: what they mean, that Scheduler agrees, and what is refused."""

import calendar
import random
import re
from datetime import UTC, datetime, time, timedelta
from itertools import chain, takewhile
from zoneinfo import ZoneInfo

import pytest

from feedscout.admin.pages.explanations import timing_of
from feedscout.document import document_of, parse_watch
from feedscout.errors import InputError
from feedscout.model.triggers import parse_trigger
from tests.model.test_triggers import NEW_YEAR, expressions, instants, runs, timetable
from tests.support.scheduler_dialect import firings

MEANINGS = {
    "Every hour": ["hourly", "each hour", "once an hour"],
    "Every day": ["daily", "  DAILY. ", "every day", "everyday", "once a day", "once daily"],
    "Every 7 days": ["weekly", "every week", "once a week"],
    "Every 14 days": ["every 2 weeks", "every other week", "fortnightly", "every second week"],
    "Every 12 hours": ["twice a day", "twice daily", "2x per day"],
    "Every 2 hours": ["every 2 hours", "every two hours"],
    "Every 30 minutes": ["every half hour", "half-hourly", "twice an hour"],
    "Every 90 minutes": ["every 1h30m", "every 1 hour and 30 minutes"],
    "At 08:00 every day": ["every day at 8", "8am", "8 A.M.", "at 8 o'clock", "every morning at 8", "daily @ 08:00"],
    "At 20:30 every day": ["8.30 pm", "20h30", "8:30 in the evening", "nightly at 8:30"],
    "At 12:00 every day": ["noon", "12pm", "daily at 12 noon"],
    "At 00:00 every day": ["midnight", "12am", "every night at 12", "@daily", "@ Daily at 0:00"],
    "At 08:00 and 20:00 every day": ["twice a day at 8 and 20", "8am, 8pm", "8:00 20:00"],
    "At 08:00 on Monday through Friday": ["weekdays at 08:00", "weekdays", "Mon–Fri 8", "daily except weekends"],
    "At 08:00 and 17:30 on Monday through Friday": ["mon-fri 8:00 and 17:30", "8am & 5:30pm, Monday to Friday"],
    "At 09:15 on Monday and Thursday": ["Mondays and Thursdays at 9:15", "twice a week on mon/thurs at 9.15"],
    "At 08:00 on Saturday and Sunday": ["weekends", "every weekend", "at the weekend", "sat, sun"],
    "At 08:00 on Monday, Saturday and Sunday": ["sat-mon"],
    "At 08:00 on Wednesday": ["weekly on Wednesday", "every wed"],
    "Every 15 minutes from 09:00 to 17:00 on Monday through Friday": [
        "every 15 minutes on weekdays from 9 to 17",
        "weekdays 9am-5pm every 15m",
        "every 15 min between 9 and 5 pm, mon-fri",
    ],
    "Every hour from 22:00 to 06:00 every day": ["hourly from 22 to 6", "every hour every day from 10pm until 6am"],
    "Every hour from 00:15 to 23:15 every day": ["hourly at :15"],
    "At 08:00 on the 1st day of every month": ["monthly", "on the 1st of the month", "first day of each month"],
    "At 06:00 on the 15th and last day of every month": ["twice a month on the 15th and last day at 6"],
    "At 08:00 on the 31st day of every month, if it has that day": ["every month on the 31st"],
    "At 17:00 on the last Friday of every month": ["last Friday of the month at 5pm"],
    "At 08:00 on the 1st day of January, April, July and October": ["quarterly", "every 3 months"],
}


@pytest.mark.parametrize(("typed", "words"), [(typed, words) for words, all_ in MEANINGS.items() for typed in all_])
def test_a_trigger_is_kept_as_typed_and_explained(typed, words):
    watch = parse_watch({"url": "example.org", "triggers": [typed]}, "ann")
    timing = timing_of(watch, NEW_YEAR)
    assert (timing.words, len(timing.times)) == ([words], 3)
    assert document_of(watch)["triggers"] == [" ".join(typed.split())]


REFUSED = {
    "every morning": "many hours",
    "nightly": "many hours",
    "hourly from 9 to 5": "05:00 or 17:00",
    "at 9 and 5": "05:00 or 17:00",
    "at 8 and 9 pm": "08:00 or 20:00",
    "8": "an interval or a time of day",
    "8h": "an interval or a time of day",
    "every 15 on weekdays": "how many of what",
    "biweekly": "twice in the period",
    "twice a month": "all 2 dates",
    "twice a day on weekdays": "all 2 times",
    "7 times a day": "no whole minutes",
    "weekly at 8": "which day of the week",
    "every 2 days at 8": "over a day",
    "every other Monday": "weeks cannot be skipped",
    "every second Monday": "weeks or the days of a month",
    "mon at 9 and fri at 17": "one set of days",
    "hourly on Fridays from 22 to 6": "after midnight",
    "Friday night at 2": "ends on the next day",
    "every morning at 19": "not in the morning",
    "weekdays from 9 to 17": "how often",
    "every 2 hours at 8": "first and last time",
    "8am CET": "time zone",
    "8:00 Europe/Paris": "time zone",
    "at 25:00": "no such time",
    "13pm": "no such time",
    "at 24:00": "next day",
    "on the 32nd": "no month has",
    "monthly on Mondays": "either dates or one weekday",
    "every 5 months": "divide a year",
    "every 23 minutes on weekdays": "23 schedules",
    "hourly in business hours": "hours differ",
    "wekdays at 8": "'wekdays' is not understood",
    "weekends except sat and sun": "no day is left",
}


@pytest.mark.parametrize(("typed", "cause"), REFUSED.items())
def test_what_is_unclear_is_refused_with_its_cause_and_a_form_that_works(typed, cause):
    with pytest.raises(InputError, match=cause) as refusal:
        parse_trigger(typed)
    example = re.split(r"as in |write it like |write ", str(refusal.value))[-1]
    if typed not in ("mon at 9 and fri at 17", "wekdays at 8"):
        assert timetable(re.split(r",| or ", example)[0]).next_after(NEW_YEAR)


def test_words_make_as_few_schedules_as_their_times_allow():
    assert expressions("every 15 minutes on weekends from 9 to 17") == [
        "cron(0/15 9-16 ? * SUN,SAT *)",
        "cron(0 17 ? * SUN,SAT *)",
    ]
    assert expressions("weekdays at 8", "0 8 * * MON-FRI") == ["cron(0 8 ? * MON,TUE,WED,THU,FRI *)"]


def test_a_time_that_the_clocks_skip_is_skipped_and_one_that_they_repeat_fires_once():
    table = timetable("daily at 2:30", zone="Europe/Amsterdam")
    assert runs(table, 2, "2027-03-26 12:00") == ["2027-03-27 01:30", "2027-03-29 00:30"]
    assert runs(table, 2, "2027-10-30 12:00") == ["2027-10-31 00:30", "2027-11-01 01:30"]
    assert runs(table, 1, "2027-10-31 01:10") == ["2027-11-01 01:30"]


def test_both_platforms_hold_the_schedules_of_a_trigger_in_words(world, site):
    site.page("<p>Adult €4")
    world.save(triggers=["mon-fri 8:00 and 17:30"])
    watch, scheduler = world.account().watch("w"), world.backend.scheduler
    held = scheduler.list_schedules([watch.ref])[watch.ref].triggers
    assert held == scheduler.triggers_of(watch, world.now) != frozenset()


def spelt(rng, minutes):
    hour, minute = divmod(minutes, 60)
    twelve, half = hour % 12 or 12, rng.choice(["{}m", " {}m", " {}.m."]).format("ap"[hour // 12])
    ways = [f"{hour:02}:{minute:02}", f"{hour:02}.{minute:02}", f"{twelve}:{minute:02}{half}"]
    return rng.choice(ways + ([] if minute else [f"{twelve}{half}", f"{hour:02}"]))


def some_days(rng):
    """Words, and the test of a date that they stand for."""
    names = list(calendar.day_name)
    days, date, week = rng.sample(range(7), rng.randint(1, 3)), rng.randint(4, 20), rng.randint(1, 4)
    first, length = rng.randrange(7), rng.randint(1, 5)
    nth = ["first", "2nd", "third", "4th"][week - 1]
    return rng.choice(
        [
            ("every day", lambda day: True),
            ("on weekdays", lambda day: day.weekday() < 5),
            ("weekends", lambda day: day.weekday() > 4),
            (" and ".join(f"{names[each]}s" for each in days), lambda day: day.weekday() in days),
            ("except " + ", ".join(names[each][:3] for each in days), lambda day: day.weekday() not in days),
            (
                f"{names[first][:3]}-{names[(first + length) % 7][:3]}",
                lambda day: (day.weekday() - first) % 7 <= length,
            ),
            (f"on the {date}th of the month", lambda day: day.day == date),
            ("on the last day of the month", lambda day: (day + timedelta(days=1)).day == 1),
            (
                f"on the {nth} {names[first]} of every month",
                lambda day: day.weekday() == first and (day.day + 6) // 7 == week,
            ),
        ]
    )


def some_times(rng):
    """Words, and the minutes of the day that they stand for. Clocks change in the small hours."""
    if rng.random() < 0.5:
        times = [rng.choice([rng.randrange(1440), rng.randrange(8) * 30]) for _ in range(rng.randint(1, 4))]
        return "at " + " and ".join(spelt(rng, each) for each in sorted(times)), times
    step, start = rng.choice([15, 20, 30, 45, 60, 90, 120]), rng.randrange(8) * 30
    end = start + rng.randint(1, 24) * 30
    return f"every {step} minutes from {spelt(rng, start)} to {spelt(rng, end)}", range(start, end + 1, step)


CLOCK_CHANGES = {
    "Europe/Amsterdam": ["2027-03-28", "2027-10-31"],
    "America/New_York": ["2027-03-14", "2027-11-07"],
    "Australia/Lord_Howe": ["2027-04-04", "2027-10-03"],
    "America/Santiago": ["2027-04-04", "2027-09-05"],
    "Asia/Kathmandu": ["2028-02-29"],
}


@pytest.mark.parametrize("seed", range(150))
def test_words_fire_when_they_say_here_and_in_scheduler_across_clock_changes(seed):
    rng = random.Random(seed)
    (days, is_on), (clock, times) = some_days(rng), some_times(rng)
    typed = rng.choice([str, str.upper, str.title])(rng.choice([" ", "  ", ", "]).join(rng.sample([days, clock], 2)))
    name = rng.choice(list(CLOCK_CHANGES))
    change = datetime.fromisoformat(rng.choice(CLOCK_CHANGES[name])).replace(tzinfo=UTC)
    start, zone = change - timedelta(minutes=rng.randrange(5 * 1440)), ZoneInfo(name)
    until = start + timedelta(days=36 if "month" in days else 9)

    wanted, seen, expected = {time(*divmod(each, 60)) for each in times}, set(), []
    instant = start - timedelta(hours=2)
    while (instant := instant + timedelta(minutes=1)) <= until:
        local = instant.astimezone(zone).replace(tzinfo=None)
        if local.time() in wanted and is_on(local.date()) and local not in seen:
            seen.add(local)
            expected += [instant] if instant > start else []

    table = timetable(typed, zone=name)
    assert list(takewhile(lambda each: each <= until, instants(table, start))) == expected, typed
    fired = (firings(each.expression, each.timezone, start, until) for each in table.schedules(start))
    assert sorted(each for schedule in fired for each in schedule) == expected, typed


def test_any_mix_of_the_words_fires_or_is_refused():
    rng = random.Random(1)
    words = sorted({word for typed in [*REFUSED, *chain(*MEANINGS.values())] for word in typed.split()} | {"0", "0m"})
    accepted = 0
    for _ in range(3000):
        try:
            watch = parse_watch(
                {"url": "example.org", "triggers": " ".join(rng.choices(words, k=rng.randint(1, 4)))}, "a"
            )
        except InputError:
            continue
        accepted += 1
        assert len(timing_of(watch, NEW_YEAR).times) == 3
    assert accepted > 100
