import random
from contextlib import suppress
from datetime import datetime
from itertools import pairwise
from zoneinfo import ZoneInfo

import pytest

from lodger.core.errors import UsageError
from lodger.schedules.moving import moved_time
from lodger.schedules.recurrence import next_firing
from lodger.schedules.when import MAX_WHEN_CHARS, parse_when
from lodger.schedules.wording import kind_of

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 1, 13, 14, 10, tzinfo=BERLIN).timestamp()  # a Wednesday


def firings(words, count, now=NOW, zone=BERLIN):
    timing = parse_when(words, now, zone)
    found = [timing.first]
    while len(found) < count and (due := next_firing(timing, found[-1], zone)):
        found.append(due)
    return found


def local(moments, layout="%m-%d %H:%M"):
    return ", ".join(datetime.fromtimestamp(moment, BERLIN).strftime(layout) for moment in moments)


@pytest.mark.parametrize(
    ("words", "expected"),
    {
        "in 20 minutes": "01-13 14:30",
        "In twenty-five mins.": "01-13 14:35",
        "in a minute": "01-13 14:11",
        "in 120 seconds": "01-13 14:12",
        "in half an hour": "01-13 14:40",
        "in an hour and a half": "01-13 15:40",
        "in two and a half hours": "01-13 16:40",
        "in 1 hour and 5 minutes": "01-13 15:15",
        "1h30m": "01-13 15:40",
        "10 minutes from now": "01-13 14:20",
        "in a couple of days": "01-15 14:10",
        "in 2 days at 8am": "01-15 08:00",
        "in a week": "01-20 14:10",
        "in 2 weeks' time": "01-27 14:10",
        "in 1 month": "02-13 14:10",
        "tomorrow": "01-14 09:00",
        "tomorrow at 9": "01-14 09:00",
        "tomorrow at 3": "01-14 15:00",
        "tomorrow 7": "01-14 07:00",
        "9:15 p.m. tomorrow": "01-14 21:15",
        "tomorrow at 03:30": "01-14 03:30",
        "tomorrow morning at 6": "01-14 06:00",
        "tomorrow evening": "01-14 19:00",
        "the day after tomorrow at noon": "01-15 12:00",
        "tonight": "01-13 21:00",
        "tonight at 8": "01-13 20:00",
        "tonight at 1am": "01-14 01:00",
        "this afternoon": "01-13 15:00",
        "at midnight": "01-14 00:00",
        "at 12am": "01-14 00:00",
        "at 9": "01-13 21:00",
        "at 9am": "01-14 09:00",
        "at 9:00": "01-14 09:00",
        "at 1730": "01-13 17:30",
        "17.45": "01-13 17:45",
        "five o'clock": "01-13 17:00",
        "at half past four": "01-13 16:30",
        "quarter to 8 in the evening": "01-13 19:45",
        "+2m": "01-13 14:12",
        "first thing tomorrow": "01-14 09:00",
        "this weekend": "01-16 09:00",
        "2027-02-01 08:00 +02:00": "02-01 07:00",
        "on Friday": "01-15 09:00",
        "next Wednesday at 6pm": "01-20 18:00",
        "Wednesday at 6pm": "01-13 18:00",
        "wed 8am": "01-20 08:00",
        "Tuesday next week": "01-19 09:00",
        "on the 20th at 10": "01-20 10:00",
        "on the 2nd": "02-02 09:00",
        "March 3rd, 5pm": "03-03 17:00",
        "the 3rd of March": "03-03 09:00",
        "at 9 March 3": "03-03 09:00",
        "Fri 15 Jan 2027 at 10:00 CET": "01-15 10:00",
        "25/12 at 8am": "12-25 08:00",
        "the end of the month": "01-31 09:00",
        "2027-02-01": "02-01 09:00",
        "2027-02-01 2:30": "02-01 02:30",
        "2027-02-01T08:00:00Z": "02-01 09:00",
        "tomorrow at 9am UTC": "01-14 10:00",
        "tomorrow at 9am America/New_York": "01-14 15:00",
    }.items(),
)
def test_a_single_time(words, expected):
    assert local(firings(words, 2)) == expected


@pytest.mark.parametrize(
    ("words", "expected"),
    {
        "every weekday at 8am": "01-14 08:00, 01-15 08:00, 01-18 08:00",
        "mon-fri at 8": "01-14 08:00, 01-15 08:00, 01-18 08:00",
        "daily at 18:30": "01-13 18:30, 01-14 18:30, 01-15 18:30",
        "every morning": "01-14 09:00, 01-15 09:00, 01-16 09:00",
        "every night at 11": "01-13 23:00, 01-14 23:00, 01-15 23:00",
        "every day at midnight": "01-14 00:00, 01-15 00:00, 01-16 00:00",
        "every day at 8am and 6:30pm": "01-13 18:30, 01-14 08:00, 01-14 18:30",
        "every Monday and Thursday at 7pm": "01-14 19:00, 01-18 19:00, 01-21 19:00",
        "on Sundays at noon": "01-17 12:00, 01-24 12:00, 01-31 12:00",
        "every weekend at 10": "01-16 10:00, 01-17 10:00, 01-23 10:00",
        "every other Friday": "01-15 09:00, 01-29 09:00, 02-12 09:00",
        "every 3 days at 7am": "01-14 07:00, 01-17 07:00, 01-20 07:00",
        "weekly": "01-20 09:00, 01-27 09:00, 02-03 09:00",
        "every minute": "01-13 14:11, 01-13 14:12, 01-13 14:13",
        "every 90 minutes": "01-13 15:40, 01-13 17:10, 01-13 18:40",
        "every half hour": "01-13 14:40, 01-13 15:10, 01-13 15:40",
        "hourly": "01-13 15:10, 01-13 16:10, 01-13 17:10",
        "on the first of every month": "02-01 09:00, 03-01 09:00, 04-01 09:00",
        "monthly on the 31st": "01-31 09:00, 02-28 09:00, 03-31 09:00",
        "the last day of every month at 5pm": "01-31 17:00, 02-28 17:00, 03-31 17:00",
        "the second Tuesday of every month": "02-09 09:00, 03-09 09:00, 04-13 09:00",
        "every last Friday of the month": "01-29 09:00, 02-26 09:00, 03-26 09:00",
        "every 3 months on the 15th": "01-15 09:00, 04-15 09:00, 07-15 09:00",
        "every year on 4 May": "05-04 09:00, 05-04 09:00, 05-04 09:00",
        "every day at 6pm starting tomorrow": "01-14 18:00, 01-15 18:00, 01-16 18:00",
        "every day at 8am until Friday": "01-14 08:00, 01-15 08:00",
        "every evening for 2 days": "01-13 19:00, 01-14 19:00",
        "*/20 9-17 * * MON-FRI": "01-13 14:20, 01-13 14:40, 01-13 15:00",
        "every day at 8 starting Monday": "01-18 08:00, 01-19 08:00, 01-20 08:00",
        "weekly starting 3 March at 5pm": "03-03 17:00, 03-10 17:00, 03-17 17:00",
        "every 8 hours starting at 10pm": "01-13 22:00, 01-14 06:00, 01-14 14:00",
        "every 2 hours between 9am and 5pm": "01-13 15:00, 01-13 17:00, 01-14 09:00",
        "every 30 minutes from 9 to 3 on weekdays": "01-13 14:30, 01-13 15:00, 01-14 09:00",
        "every hour on Mondays": "01-18 00:00, 01-18 01:00, 01-18 02:00",
        "every second day": "01-14 09:00, 01-16 09:00, 01-18 09:00",
        "Mon/Wed/Fri at 6pm weekly": "01-13 18:00, 01-15 18:00, 01-18 18:00",
        "every day at 12:00 midnight": "01-14 00:00, 01-15 00:00, 01-16 00:00",
        "@daily": "01-14 00:00, 01-15 00:00, 01-16 00:00",
    }.items(),
)
def test_a_repeating_time(words, expected):
    assert local(firings(words, 3)) == expected


@pytest.mark.parametrize(
    ("words", "reason"),
    {
        "": "No time",
        "soon": "unclear",
        "in a few minutes": "unclear",
        "next week": "which day",
        "today": "when today",
        "every": "every what",
        "in -5 minutes": "unclear",
        "3/4 at noon": "which is the month",
        "tomorrow at 9 XST": "unclear",
        "every day except Sunday": "unclear",
        "at 8am and 9pm": "several times",
        "tomorrow on Monday": "is a Thursday",
        "yesterday at 9": "past",
        "5 minutes ago": "past",
        "today at 9am": "past",
        "in 0 minutes": "past",
        "2020-01-01 10:00": "past",
        "at 25:00": "not a time of day",
        "at 9:75": "not a time of day",
        "February 30": "not a valid date",
        "2027-13-01": "no month 13",
        "in 9999999 years": "not a valid date",
        "in 51 years": "over 50 years",
        "61 * * * *": "bad minute",
        "0 0 31 2 *": "bad day",
        "* * * * * *": "five fields",
        "every 59 seconds": "too often",
        "every 0 days": "every 0",
        "every 7 minutes on Mondays": "cron expression",
        "every Monday at 9 and Friday at 5pm": "each by itself",
        "in 5 minutes".ljust(MAX_WHEN_CHARS + 1): "over 200 characters",
    }.items(),
)
def test_a_refusal_gives_its_reason(words, reason):
    with pytest.raises(UsageError, match=reason):
        parse_when(words, NOW, BERLIN)


VOCABULARY = """every at on in the of and next this last other half past 0 1 9 12 31 99
1st 0th 2:30 5pm 0am 1.5 minutes hours days weeks month year tomorrow today tonight midnight friday
until starting from to for weekdays morning feb 2028 2028-02-29 30/2 * */0 utc ٣ ² \0 ("""


def test_any_words_give_rising_future_times_or_a_refusal():
    rng, accepted = random.Random(5), 0
    for _ in range(3000):
        words = " ".join(rng.choices(VOCABULARY.split(), k=rng.randint(1, 5)))
        with suppress(UsageError):
            assert all(a < b for a, b in pairwise([NOW, *firings(words, 3)])), words
            accepted += 1
    assert accepted > 100


@pytest.mark.parametrize(
    ("day", "words", "expected"),
    [
        ((3, 27), "every day at 2:30am", "28 03:00 CEST, 29 02:30 CEST"),
        ((3, 27), "in 1 day", "28 12:00 CEST"),
        ((3, 27), "in 24 hours", "28 13:00 CEST"),
        ((3, 27), "tomorrow at 2:30am", "28 03:30 CEST"),
        ((10, 30), "every day at 2:30am", "31 02:30 CEST, 01 02:30 CET"),
        ((10, 30), "tomorrow at 9", "31 09:00 CET"),
    ],
)
def test_the_clocks_change(day, words, expected):
    now = datetime(2027, *day, 12, tzinfo=BERLIN).timestamp()
    assert local(firings(words, 2, now), "%d %H:%M %Z") == expected


def test_a_time_that_has_fired_does_not_fire_in_the_repeated_hour():
    second_pass = datetime(2027, 10, 31, 2, 10, tzinfo=BERLIN, fold=1).timestamp()
    timing = parse_when("30 2 * * *", NOW, BERLIN)
    assert local([next_firing(timing, second_pass, BERLIN)]) == "11-01 02:30"


@pytest.mark.parametrize(
    ("task", "said", "kind"),
    [
        ("drink water", "", "reminder"),
        ("remind me to check the oven", "", "reminder"),
        ("check the oven", "remind me at 5 to check the oven", "reminder"),
        ("watch the match", "", "reminder"),
        ("check the disk", "every day check the disk", "job"),
        ("tell me a joke", "", "job"),
        ("Get milk", "", "reminder"),
        ("get the weather", "", "job"),
        ("/server-health", "", "job"),
        ("look at the disk and tell me only if it is full", "", "watch"),
        ("check the price", "check the price hourly and let me know if it drops", "watch"),
    ],
)
def test_the_wording_decides_the_kind(task, said, kind):
    assert kind_of(task, said) == kind


@pytest.mark.parametrize(
    ("old", "new", "due"),
    [
        ("Friday at 4pm", "5", ["Fri 15 17:00"]),
        ("Friday at 9am", "10:30", ["Fri 15 10:30"]),
        ("Friday at 7am", "6", ["Fri 15 06:00"]),
        ("Friday at 4pm", "8am", ["Fri 15 08:00"]),
        ("Friday at 4pm", "Monday", ["Mon 18 16:00"]),
        ("Friday at 4pm", "Monday at 5", ["Mon 18 17:00"]),
        ("Friday at 4pm", "in 20 minutes", ["Wed 13 14:30"]),
        ("every Sunday at 7pm", "at 8", ["Sun 17 20:00", "Sun 24 20:00"]),
    ],
)
def test_a_new_time_keeps_what_it_leaves_out(old, new, due):
    timing = parse_when(old, NOW, BERLIN)
    words = moved_time(new, old, datetime.fromtimestamp(timing.first, BERLIN), timing.repeats)
    assert [f"{datetime.fromtimestamp(t, BERLIN):%a %d %H:%M}" for t in firings(words, 2)] == due


def test_a_date_may_be_spelt_out():
    assert firings("the twenty first of March at six pm", 1) == firings("21 March 18:00", 1)
    assert firings("ninth of May", 1) == firings("9 May", 1)
