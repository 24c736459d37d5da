from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from feedscout.errors import InputError
from feedscout.model.channel import QuietHours


@pytest.mark.parametrize("text", ["22:00-07:00", " 22 - 7 ", "10PM–7am", "22.00 to 07.00", "10:00 pm - 7:00 am"])
def test_spellings_of_quiet_hours(text):
    assert str(QuietHours.parse(text)) == "22:00-07:00"


@pytest.mark.parametrize("text", ["", "22", "7-7", "0-24", "22:60-7", "25-7", "13pm-7am", "22-7-9"])
def test_what_is_no_quiet_hours(text):
    with pytest.raises(InputError, match="as in 22:00-07:00"):
        QuietHours.parse(text)


@pytest.mark.parametrize(
    ("hours", "at", "outside"),
    [
        ("22-7", "2030-01-10T21:59+01:00", "2030-01-10T21:59+01:00"),
        ("22-7", "2030-01-10T22:00+01:00", "2030-01-11T07:00+01:00"),
        ("22-7", "2030-01-10T06:59+01:00", "2030-01-10T07:00+01:00"),
        ("22-7", "2030-01-10T07:00+01:00", "2030-01-10T07:00+01:00"),
        ("12pm-24", "2030-01-10T13:00+01:00", "2030-01-11T00:00+01:00"),
        ("12am-9", "2030-01-10T23:00+01:00", "2030-01-10T23:00+01:00"),
        ("22-7", "2030-03-30T23:00+01:00", "2030-03-31T07:00+02:00"),
        ("22-2:30", "2030-03-30T23:00+01:00", "2030-03-31T03:30+02:00"),
        ("22-2:30", "2030-10-27T02:10+02:00", "2030-10-27T02:30+02:00"),
        ("22-2:30", "2030-10-27T02:10+01:00", "2030-10-27T02:30+01:00"),
    ],
)
def test_quiet_hours_follow_the_local_clock(hours, at, outside):
    found = QuietHours.parse(hours).first_time_outside(datetime.fromisoformat(at), ZoneInfo("Europe/Budapest"))
    assert found == datetime.fromisoformat(outside)
