from datetime import datetime
from zoneinfo import ZoneInfo

import pytest

from lodger.core.errors import UsageError
from lodger.schedules.meant import meant_time
from lodger.schedules.when import parse_when
from tests.support.home import Clock, say
from tests.support.model_server import call

BERLIN = ZoneInfo("Europe/Berlin")
NOW = datetime(2027, 1, 13, 14, 10, tzinfo=BERLIN).timestamp()  # a Wednesday
either_mode = pytest.mark.parametrize("guided", [False, True], ids=["native", "guided"])


def timing(words):
    return parse_when(words, NOW, BERLIN)


def meant(said, offered, task, guided):
    return meant_time(offered, task, said, NOW, BERLIN, guided)


@either_mode
@pytest.mark.parametrize(
    ("said", "offered", "task", "right"),
    [
        ("remind me in 2 minutes to stir", "2023-05-01 10:00", "stir", "in 2 minutes"),
        ("remind me to stir in 2 minutes", "2023-05-01 10:00", "stir", "in 2 minutes"),
        ("remind me in 2 minutes to stir", "in 2 hours", "stir", "in 2 minutes"),
        ("remind me in 2 minutes to stir", "every 2 minutes", "stir", "in 2 minutes"),
        ("remind me in 2 minutes to stir", "", "stir in 2 minutes", "in 2 minutes"),
        ("yes, do", "", "stir in 2 minutes", "in 2 minutes"),
        ("Tomorrow at 9, remind me to pay", "at 9", "pay", "tomorrow at 9am"),
        ("tomorrow remind me at 9 to pay", "at 9", "pay", "tomorrow at 9am"),
        ("remind me to pay on Friday at 5pm", "5pm", "pay", "Friday at 5pm"),
        ("wake me on Friday at 5", "5am", "wake up", "Friday at 5am"),
        ("nudge me every weekday at 8am", "0 8 * * *", "run", "every weekday at 8am"),
        ("check the disk every day at 8pm", "8pm", "check the disk", "every day at 8pm"),
        ("remind me every 2 hours to drink", "every 2 minutes", "drink", "every 2 hours"),
        ("remind me on 3 March to pay", "2027-04-03", "pay", "3 March"),
        ("could you set an alarm for four pm", "4am", "alarm", "4pm"),
        ("remind me in an hour about the 5pm call", "5pm", "the 5pm call", "in 1 hour"),
        ("remind me at 5pm to pay", "2027-01-13T17:00:00Z", "pay", "5pm"),
    ],
)
def test_plain_words_beat_a_garbled_time(said, offered, task, right, guided):
    assert timing(meant(said, offered, task, guided)) == timing(right)


@either_mode
@pytest.mark.parametrize(
    ("said", "offered", "task"),
    [
        # The words leave it open.
        ("wake me on Friday at 5", "Friday 05:00", "wake up"),
        ("wake me tomorrow at 5:30", "2027-01-14T05:30:00+01:00", "wake up"),
        ("wake me tomorrow at half past four", "tomorrow at 4:30am", "wake up"),
        ("wake me tomorrow at five o'clock", "tomorrow at 5am", "wake up"),
        ("alarm at 4 tomorrow", "tomorrow 04:00", "alarm"),
        ("wake me every day at 6", "0 6 * * *", "wake up"),
        ("remind me every day at 8 to lock up", "daily at 20:00", "lock up"),
        ("remind me at 10:15 to lock up", "22:15", "lock up"),
        ("remind me tomorrow to cook dinner", "tomorrow at 6pm", "cook dinner"),
        ("remind me tomorrow morning to run", "tomorrow at 7am", "run"),
        ("remind me tonight to lock up", "today at 23:00", "lock up"),
        ("remind me every Monday to bin it", "every Monday at 7pm", "bin it"),
        ("remind me weekly to bin it", "every Sunday at 6pm", "bin it"),
        ("remind me every hour to stand", "0 9-17 * * *", "stand"),
        ("remind me this weekend to mow", "Sunday at 11am", "mow"),
        ("remind me on Friday at midnight to bid", "2027-01-15 00:00", "bid"),
        ("remind me in 3 days to pay", "Saturday at 10am", "pay"),
        ("remind me next Friday to pay", "22 January at 9am", "pay"),
        ("remind me in 20 minutes to stir", "14:30", "stir"),
        ("remind me at 5pm to pay", "tomorrow at 17:00", "pay"),
        ("remind me tomorrow at 1 to look up", "2027-01-15 01:00", "look at the comet"),
        # The time that is named is something else's.
        ("My train leaves on Friday at 8am. Give me a heads-up.", "Friday at 7am", "train"),
        ("The exam is on Friday at 9am, remind me the night before", "Thursday 9pm", "the exam"),
        ("remind me 2 hours ahead of the gig at 9pm", "7pm", "2 hours ahead of the gig"),
        ("I fly tomorrow at 9, ping me an hour before", "tomorrow at 8", "fly"),
        ("remind me at 8pm to pack for tomorrow", "8pm", "pack"),
        ("remind me to book a table for Friday at 7pm", "7pm", "book a table"),
        ("remind me at 9pm and 10pm to drink", "10pm", "drink"),
        ("remind me about the 5pm call", "4:45pm", "the 5pm call"),
        ("remind me at 4pm to eat and at 6pm to go", "at 6pm", "go"),
        ("remind me at 4pm, sorry, 5pm, to eat", "5pm", "eat"),
        ("ping me every hour at :15", "15 * * * *", "ping"),
        # Another zone's.
        ("remind me at 5pm to dial in", "5pm America/Chicago", "dial in"),
        ("remind me at 9am Lisbon time to dial in", "10am", "dial in"),
        ("I'm in Denver. Remind me at 9am to dial in", "5pm", "dial in"),
        # From earlier messages.
        ("make it 5pm", "tomorrow at 5pm", "pay"),
        ("yes please", "on Friday", "pay"),
    ],
)
def test_the_models_time_stands_where_code_cannot_be_certain(said, offered, task, guided):
    assert meant(said, offered, task, guided) == offered


def test_tomorrow_may_be_today_just_after_midnight():
    night = datetime(2027, 1, 13, 0, 40, tzinfo=BERLIN).timestamp()
    assert meant_time("7am", "wake up", "wake me tomorrow at 7", night, BERLIN) == "7am"


def test_only_a_guided_model_is_held_to_a_time_that_follows_the_task():
    asked = ("remind me about the ferry at 6pm", "5:30pm", "the ferry")
    assert (meant(*asked, guided=False), meant(*asked, guided=True)) == ("5:30pm", "at 6pm")


@either_mode
@pytest.mark.parametrize(
    ("said", "offered", "task"),
    [
        ("remind me today at 9am to pay", "tomorrow at 9am", "pay"),
        ("The gig is at 9pm, warn me in good time", "a while before 9pm", "the gig"),
        ("remind me to dial in at 9pm in Denver", "9pm in Denver", "dial in"),
        ("erinnere mich heute um 9 an den Müll", "today at 9am", "den Müll"),
        ("今天9点提醒我倒垃圾", "today at 9am", "倒垃圾"),
        ("svegliami venerdì alle 6", "today at 6am", "svegliami"),
    ],
)
def test_a_time_that_cannot_be_kept_is_refused_and_not_guessed(said, offered, task, guided):
    with pytest.raises(UsageError):
        timing(meant(said, offered, task, guided))


@pytest.mark.parametrize(
    ("said", "offered", "right"),
    [
        ("Wecker am Freitag um 6", "set alarm for 6am on Friday", "Friday at 6am"),
        ("Wecker um 6 Uhr früh", "today at 6am", "tomorrow at 6am"),
        ("Wecker übermorgen um 9", "tomorrow at 9am", "in 2 days at 9am"),
        ("alarma pasado mañana a las 9", "Tomorrow at 9am", "in 2 days at 9am"),
        ("Wecker morgen um 9", "tomorrow at 9am", "tomorrow at 9am"),
        ("Wecker heute um 18 Uhr", "today at 6pm to wake up", "today at 6pm"),
    ],
)
def test_a_translated_time_is_freed_of_added_words(said, offered, right):
    assert timing(meant(said, offered, "Wecker", guided=True)) == timing(right)


async def test_the_reminder_is_stored_for_the_models_time(home, model):
    model.play([call("schedule", when="Saturday at 5am", task="get up"), "Done."])
    async with home.running(Clock()) as app:
        await say(app, "get me up on Saturday at 5")
        assert app.planner.listed()[0].next == "2027-01-16T05:00:00+00:00"
