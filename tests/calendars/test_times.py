"""Words for a stretch of time, said on Wednesday 13 January 2027 at 10:00."""

from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lodger.core.errors import UsageError
from lodger.schedules.placing import TimeSpan, moved_span, new_span, window
from lodger.schedules.stretch import read_stretch, squared
from tests.calendars.desk import NOW

OLD = TimeSpan(NOW.replace(day=14, hour=15), NOW.replace(day=14, hour=15, minute=30))


def shown(span):
    if span.all_day:
        return f"{span.start:%m-%d} +{(span.end - span.start).days}d"
    return f"{span.start:%m-%d %H:%M} +{(span.end - span.start).total_seconds() / 3600:g}h"


def rows(table):
    return [tuple(map(str.strip, row.split("|"))) for row in table.strip().splitlines()]


LOOKS = """
    tomorrow | 01-14 +1d
    Wednesday | 01-13 +1d
    this week | 01-13 +5d
    next week | 01-18 +7d
    the weekend | 01-16 +2d
    next weekend | 01-23 +2d
    Friday next week | 01-22 +1d
    3 March | 03-03 +1d
    10 Jan | 01-10 +1d
    in March | 03-01 +31d
    the week of 3 March | 03-01 +7d
    yesterday | 01-12 +1d
    last Friday | 01-08 +1d
    the next two weeks | 01-13 +15d
    today and tomorrow | 01-13 +2d
    mon-fri | 01-18 +5d
    this afternoon | 01-13 12:00 +6h
    Friday after 3pm | 01-15 15:00 +9h
    tomorrow before 5 | 01-14 00:00 +17h
    2027-01-15 to 2027-01-17 | 01-15 +3d
    2027-01-15T00:00:00Z/2027-01-16T00:00:00Z | 01-15 01:00 +24h
"""
NEW = """
    Friday 2 to 4pm | 01-15 14:00 +2h
    Friday 11-1pm | 01-15 11:00 +2h
    from 10pm till 2am on Friday | 01-15 22:00 +4h
    tomorrow at 3 for 30 minutes | 01-14 15:00 +0.5h
    tomorrow 3pm, 90 minutes | 01-14 15:00 +1.5h
    quarter to seven tomorrow | 01-14 06:45 +1h
    9am | 01-14 09:00 +1h
    at 8 | 01-13 20:00 +1h
    Wednesday 9am | 01-20 09:00 +1h
    in 2 hours | 01-13 12:00 +1h
    3 to 5 March | 03-03 +3d
    March 3-5 | 03-03 +3d
    March 3 2-4pm | 03-03 14:00 +2h
    3 March 2027 at 3 | 03-03 15:00 +1h
    Friday all day | 01-15 +1d
    Friday for 3 days | 01-15 +3d
    Friday 6pm to Sunday 2pm | 01-15 18:00 +44h
    2027-01-15 14:00-16:00 | 01-15 14:00 +2h
    2027-01-15T14:00:00-05:00 | 01-15 20:00 +1h
    2027-01-15T22:00 to 2027-01-16T01:00 | 01-15 22:00 +3h
"""
SERIES = """
    every Tuesday 6 to 7:30pm until 30 March | 01-19 18:00 +1.5h | WEEKLY;BYDAY=TU;UNTIL=20270330T215959Z
    Mondays and Thursdays at 7am for 45 minutes | 01-14 07:00 +0.75h | WEEKLY;BYDAY=MO,TH
    every other Friday at 5pm starting 22 January | 01-22 17:00 +1h | WEEKLY;INTERVAL=2;BYDAY=FR
    the last Monday of every month at 10 | 01-25 10:00 +1h | MONTHLY;BYDAY=-1MO
    every year on 3 March | 03-03 +1d | YEARLY;BYMONTH=3;BYMONTHDAY=3
    daily at 8am 5 times | 01-14 08:00 +1h | DAILY;COUNT=5
    2027-02-02T09:00 weekly | 02-02 09:00 +1h | WEEKLY
"""  # noqa: E501
MOVES = """
    5 | 01-14 17:00 +0.5h
    at 10 | 01-14 10:00 +0.5h
    Friday | 01-15 15:00 +0.5h
    Wednesday | 01-20 15:00 +0.5h
    next week | 01-21 15:00 +0.5h
    an hour later | 01-14 16:00 +0.5h
    2 to 4pm | 01-14 14:00 +2h
    until 5pm | 01-14 15:00 +2h
    all day | 01-14 +1d
"""


@pytest.mark.parametrize(("words", "expected"), rows(LOOKS))
def test_a_look(words, expected):
    assert shown(window(read_stretch(words, NOW, looking=True), NOW)) == expected


@pytest.mark.parametrize(("words", "expected"), rows(NEW))
def test_a_new_event(words, expected):
    assert shown(new_span(read_stretch(words, NOW), NOW)) == expected


@pytest.mark.parametrize(("words", "first", "rule"), rows(SERIES))
def test_a_series(words, first, rule):
    span = new_span(read_stretch(words, NOW), NOW)
    assert (shown(span), span.rule) == (first, f"FREQ={rule}")


@pytest.mark.parametrize(("words", "expected"), rows(MOVES))
def test_a_move_keeps_what_it_does_not_name(words, expected):
    assert shown(moved_span(words, OLD, NOW)) == expected


@pytest.mark.parametrize(
    ("offered", "own", "expected"),
    [
        ("tomorrow at 7pm", "Saturday at seven", "01-16 19:00 +1h"),
        ("Friday at 2pm", "Friday 2 to 4pm", "01-15 14:00 +2h"),
        ("Friday at 10am", "Friday at 3pm", "01-15 15:00 +1h"),
        ("tomorrow at 16:00", "demain à 16h", "01-14 16:00 +1h"),
    ],
)
def test_the_owners_words_beat_a_small_models_copy(offered, own, expected):
    assert shown(new_span(squared(offered, own, NOW), NOW)) == expected


@pytest.mark.parametrize(
    ("words", "reason"),
    [
        ("", "When is it"),
        ("whenever", "can't place 'whenever'. Give a time such as 'tomorrow'"),
        ("next week", "Which day"),
        ("31 February", "no such day"),
        ("2024-01-15 10:00", "in the past"),
        ("2027-01-15T14:00 to 2027-01-14T15:00", "ends before"),
        ("2027-01-15T14:00 to 2027-01-15T13:00", "ends before"),
        ("Thursday 15 January", "is a Friday"),
        ("Friday for 99999 years", "over 50 years"),
        ("every day until 9999-12-31", "over 50 years"),
        ("every hour", "whole days"),
    ],
)
def test_what_is_unclear_is_refused(words, reason):
    with pytest.raises(UsageError, match=reason):
        new_span(read_stretch(words, NOW), NOW)


PIECES = """every next last friday tomorrow march 0 3 31 99999 2027 9999-12-31 0001-01-01T00:00Z 4pm
to - until for in at all day days week years hours midnight and starting from before times later"""


@settings(max_examples=400, deadline=None)
@given(st.lists(st.sampled_from(PIECES.split()), max_size=7).map(" ".join))
def test_any_words_give_a_span_or_a_reason(words):
    for read in (
        lambda: window(read_stretch(words, NOW, looking=True), NOW),
        lambda: new_span(read_stretch(words, NOW), NOW),
        lambda: moved_span(words, OLD, NOW),
    ):
        with suppress(UsageError):
            span = read()
            assert span.start <= span.end
