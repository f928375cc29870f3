"""Zones, clock times in bare digits, bare delays, and repeats that follow the clock."""

import random
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from lodger.core.errors import UsageError
from lodger.schedules.meant import meant_time
from lodger.schedules.moving import moved_time
from lodger.schedules.when import parse_when
from tests.unattended.test_when import BERLIN, NOW, firings, local

# It is Wednesday 13 January, 14:10, in Berlin.
READINGS = {
    "3pm EST": "13 21:00",
    "3 p.m. (ET)": "13 21:00",
    "3pm EST tomorrow": "14 21:00",
    "tomorrow at 9 PST": "14 18:00",
    "at 3 Eastern Standard Time": "13 21:00",
    "9am Tokyo time": "14 01:00",
    "noon in New York time": "13 18:00",
    "5pm UK time": "13 18:00",
    "8pm India time": "13 15:30",
    "5pm UTC+2": "13 16:00",
    "5pm GMT -05:00": "13 23:00",
    "9pm UTC+5:30": "13 16:30",
    "5pm CEST": "13 17:00",
    "5pm local time": "13 17:00",
    "every weekday at 9am PT": "13 18:00, 14 18:00, 15 18:00",
    "every day at 9 ET until Thursday": "13 15:00, 14 15:00",
    "0 9 * * * EST": "13 15:00, 14 15:00, 15 15:00",
    "1600": "13 16:00",
    "0530": "14 05:30",
    "0030": "14 00:30",
    "930pm": "13 21:30",
    "1600 hours": "13 16:00",
    "at 1600h": "13 16:00",
    "at 1600 hrs tomorrow": "14 16:00",
    "16h30": "13 16:30",
    "tomorrow 0700": "14 07:00",
    "1600 Friday": "15 16:00",
    "1600 UTC": "13 17:00",
    "20 January 1600": "20 16:00",
    "20 January 2027 2030": "20 20:30",
    "every day at 0900 and 1700": "13 17:00, 14 09:00, 14 17:00",
    "every 4 hours from 0900 to 1700": "13 17:00, 14 09:00, 14 13:00",
    "in 100 hours": "17 18:10",
    "100 hours from now": "17 18:10",
    "100 hours": "17 18:10",
    "120 minutes": "13 16:10",
    "16h": "14 06:10",
    "in 5": "13 14:15",
    "in twenty": "13 14:30",
    "+120": "13 16:10",
    "in 1h30": "13 15:40",
    "on the hour": "13 15:00",
    "at quarter past the hour": "13 14:15",
    "every hour on the hour": "13 15:00, 13 16:00, 13 17:00",
    "hourly, on the hour": "13 15:00, 13 16:00, 13 17:00",
    "at the top of every hour": "13 15:00, 13 16:00, 13 17:00",
    "every full hour": "13 15:00, 13 16:00, 13 17:00",
    "every hour on the half hour": "13 14:30, 13 15:30, 13 16:30",
    "every hour at half past": "13 14:30, 13 15:30, 13 16:30",
    "every hour at :05": "13 15:05, 13 16:05, 13 17:05",
    "every hour at minute 5": "13 15:05, 13 16:05, 13 17:05",
    "every hour at quarter to": "13 14:45, 13 15:45, 13 16:45",
    "ten past every hour": "13 15:10, 13 16:10, 13 17:10",
    "every hour on the hour and half hour": "13 14:30, 13 15:00, 13 15:30",
    "every half hour on the half hour": "13 14:30, 13 15:00, 13 15:30",
    "every 15 minutes on the quarter hour": "13 14:15, 13 14:30, 13 14:45",
    "every 2 hours on the hour": "13 16:00, 13 18:00, 13 20:00",
    "every 5 hours on the hour": "13 15:00, 13 20:00, 14 01:00",
    "every hour on the hour from 9 to 3 on weekdays": "13 15:00, 14 09:00, 14 10:00",
    "every hour on the hour until 4pm": "13 15:00, 13 16:00",
    "every hour on the hour starting at 10pm": "13 22:00, 13 23:00, 14 00:00",
    "every hour on the hour, India time": "13 14:30, 13 15:30, 13 16:30",
}


@pytest.mark.parametrize(("words", "expected"), READINGS.items())
def test_it_is_read(words, expected):
    assert local(firings(words, 3), "%d %H:%M") == expected


@pytest.mark.parametrize(
    ("words", "reason"),
    {
        "3pm IST": "several time zones",
        "3pm UTC+15": "No time zone",
        "3pm EST PST": "unclear",
        "3pm Narnia time": "unclear",
        "EST": "No time",
        "2560": "unclear",
        "in 2030": "unclear",
        "in 0": "past",
        "tomorrow on the hour": "which hour",
        "every month on the hour": "unclear",
    }.items(),
)
def test_it_is_refused(words, reason):
    with pytest.raises(UsageError, match=reason):
        parse_when(words, NOW, BERLIN)


@pytest.mark.parametrize(
    ("own", "words"), [("Asia/Shanghai", "9am CST"), ("Europe/Dublin", "9am IST")]
)
def test_an_abbreviation_is_the_owners_own_first(own, words):
    assert parse_when(words, NOW, ZoneInfo(own)) == parse_when("9am", NOW, ZoneInfo(own))


def test_a_repeat_follows_the_summer_time_of_its_own_zone():
    march = datetime(2027, 3, 13, 12, tzinfo=BERLIN).timestamp()
    assert local(firings("daily at 3pm EST", 2, march)) == "03-13 21:00, 03-14 20:00"


@pytest.mark.parametrize("guided", [False, True])
@pytest.mark.parametrize(
    ("said", "offered", "task", "meant"),
    [
        ("remind me at 3pm EST to dial in", "3pm", "dial in", "3pm EST"),
        ("remind me to dial in at 3pm EST", "3pm", "dial in", "3pm EST"),
        ("remind me at 3pm EST to dial in", "21:00", "dial in", "3pm EST"),
        ("remind me in 5 to stir", "at 5", "stir", "in 5 minutes"),
        ("remind me at 1600 to go", "6pm", "go", "4pm"),
        ("remind me every hour on the hour to stand", "every hour", "stand", "0 * * * *"),
        # These only look like a zone or a time.
        ("remind me at 3 CT scan", "at 3", "CT scan", "3pm"),
        ("remind me tomorrow at 5 PT", "tomorrow at 5", "PT", "tomorrow at 5pm"),
        ("remind me to pay 1200 tomorrow", "tomorrow", "pay 1200", "tomorrow at 9"),
        ("remind me to check in 5 bags", "at 6pm", "check in 5 bags", "6pm"),
    ],
)
def test_the_tool_keeps_what_the_model_drops(said, offered, task, meant, guided):
    assert firings(meant_time(offered, task, said, NOW, BERLIN, guided), 3) == firings(meant, 3)


@pytest.mark.parametrize(
    ("old", "new", "meant"),
    [
        ("every day at 3pm EST", "4", "every day at 4pm EST"),
        ("every day at 3pm", "9am PST", "every day at 9am PST"),
        ("every day at 3pm EST", "5pm local time", "every day at 5pm"),
        ("every Friday 0900", "1000", "every Friday at 10am"),
    ],
)
def test_a_move_keeps_the_zone_and_the_days(old, new, meant):
    due = datetime.fromtimestamp(parse_when(old, NOW, BERLIN).first, BERLIN)
    assert firings(moved_time(new, old, due, True), 3) == firings(meant, 3)


def test_any_mix_gives_rising_future_times_or_a_refusal():
    pieces = """every hour|every 7 minutes|every 30 hours|on the hour|half past|60 to|:15|and|in|5
    |1600|0000|est|utc-0|utc+99|tokyo time|from 9 to 5|until|starting|tomorrow|mondays|xx:99"""
    rng, accepted = random.Random(3), 0
    for _ in range(2000):
        words = " ".join(rng.choices(pieces.split("|"), k=rng.randint(1, 4)))
        with suppress(UsageError):
            assert all(a < b for a, b in pairwise([NOW, *firings(words, 3)])), words
            accepted += 1
    assert accepted > 100
