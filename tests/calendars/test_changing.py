"""Adding, moving and cancelling, alike on a real server and in a file."""

import asyncio

import pytest

from lodger.core.errors import ToolError
from tests.calendars.desk import BERLIN, Desk
from tests.support.calendar_server import event, ics


def dentist(*lines):
    return event("Dentist", "20270114T140000Z", "20270114T143000Z", *lines, uid="d")


def yoga(*lines):
    times = f"{BERLIN}20270105T180000", f"{BERLIN}20270105T190000"
    return event(
        "Yoga", *times, "RRULE:FREQ=WEEKLY;BYDAY=TU;UNTIL=20270209T170000Z", *lines, uid="y"
    )


@pytest.fixture(params=["server", "file"])
def holding(request, on_file):
    """Each call replaces the one series that the calendar holds."""

    def on_server(*events):
        request.getfixturevalue("account").put(*events, name="one.ics")
        return request.getfixturevalue("desk")

    return on_server if request.param == "server" else on_file


async def test_an_add_is_made_once_and_does_not_taint(holding):
    desk = holding(dentist())
    args = {"summary": "Tea", "start": "2027-01-14T15:00", "duration": 45, "location": "Home"}
    output = await desk.call("create", **args)
    assert (output.text, output.untrusted) == (
        "Added to the calendar: Thu 14 Jan 15:00–15:45 Tea (Home). It overlaps another event.",
        False,
    )
    assert (await desk.call("add", **args)).text.startswith("Already in the calendar")
    assert await desk.on("tomorrow") == ["15:00–15:30 Dentist", "15:00–15:45 Tea (Home)"]


async def test_a_new_series_keeps_its_hour_and_text_stays_text(holding):
    desk, title = holding(dentist()), "<a>&é; b,c\r\nEND:VEVENT\r\nATTENDEE:x"
    output = await desk.do("add", title=title, when="every Friday at 6pm from 26 March 2 times")
    assert output.text.endswith(", every week on Fri, 2 times.")
    await desk.do("add", title="Fair", when="27 to 28 March")
    shown = "18:00–19:00 <a>&é; b,c END:VEVENT ATTENDEE:x"
    assert await desk.on("1 March to 30 April") == [
        f"Fri 26 Mar {shown}",
        "Sat 27 Mar to Sun 28 Mar: Fair",
        f"Fri 2 Apr {shown}",
    ]


async def test_a_change_shows_the_real_event_before_it_is_made(holding):
    desk = holding(dentist("ATTENDEE:mailto:jo@example.org"))
    question = (await desk.call("move", title="the dentist appointment", to="Friday")).follow_up
    assert question.summary.startswith("Move Thu 14 Jan 15:00–15:30 Dentist to Fri 15 Jan 15:00–")
    assert question.summary.endswith("It has guests, whom the server may notify.")
    assert await desk.on("Friday") == []
    assert (await question.run()).untrusted
    assert (await desk.do("cancel", when="Friday at 3")).text.startswith("Cancelled Fri 15 Jan")
    assert await desk.on("this week") == []


@pytest.mark.parametrize("args", [{"action": "cancel"}, {"action": "move", "to": "5pm"}])
async def test_a_change_made_while_the_question_waits_is_kept(holding, args):
    desk = holding(dentist())
    question = (await desk.call(title="dentist", **args)).follow_up
    holding(dentist("LOCATION:Elsewhere"))
    output = await question.run()
    assert (output.failed, "changed by someone else" in output.text) == (True, True)
    assert await desk.on("tomorrow") == ["15:00–15:30 Dentist (Elsewhere)"]


async def test_a_series_changes_one_day_at_a_time_unless_told(holding):
    desk = holding(yoga())
    assert "It repeats. Which day" in (await desk.do("cancel", title="yoga")).text
    await desk.do("cancel", title="yoga", when="next")
    await desk.do("move", title="yoga", when="26 January", to="27 January")
    await desk.do("move", title="yoga", when="27 January", to="8")
    assert await desk.on("next 2 months") == [
        "Wed 27 Jan 20:00–21:00 Yoga",
        "Tue 2 Feb 18:00–19:00 Yoga",
        "Tue 9 Feb 18:00–19:00 Yoga",
    ]
    await desk.do("move", title="yoga", when="all", to="every Thursday at 7pm")
    assert await desk.on("next 2 months") == [
        "Thu 14 Jan 19:00–20:00 Yoga",
        "Wed 27 Jan 20:00–21:00 Yoga",
        "Thu 4 Feb 19:00–20:00 Yoga",
        "Thu 11 Feb 19:00–20:00 Yoga",
    ]
    await desk.do("cancel", title="yoga", when="27 January")
    assert len(await desk.on("next 2 months")) == 3
    await desk.do("cancel", title="yoga", series=True)
    assert await desk.on("January") == []


async def test_a_series_moved_to_another_weekday_loses_no_week(on_file):
    desk = on_file(yoga())
    await desk.do("move", title="yoga", when="all", to="Thursday")
    days = [line[:10].strip() for line in await desk.on("1 January to 28 February")]
    assert days == [*(f"Thu {d} Jan" for d in (7, 14, 21, 28)), "Thu 4 Feb", "Thu 11 Feb"]


@pytest.mark.parametrize("start", ["20270105", "20270105T180000", "20270105T170000Z"])
async def test_one_day_of_any_kind_of_series(holding, start):
    desk = holding(event("Bins", start, "", "RRULE:FREQ=WEEKLY;COUNT=5"))
    await desk.do("cancel", title="bins", when="19 January")
    await desk.do("move", title="bins", when="26 January", to="28 January")
    hour = "18:00" if "T" in start else "all day:"
    assert await desk.on("next 2 months") == [f"Thu 28 Jan {hour} Bins", f"Tue 2 Feb {hour} Bins"]


async def test_it_never_guesses_among_several(on_file):
    desk = on_file(event("Call Jo", "20270114T080000Z"), event("Call", "20270114T100000Z"))
    before = desk.file.read_bytes()
    for args in ({"title": "call"}, {"when": "tomorrow"}, {"title": "call Sam"}):
        output = await desk.call("cancel", **args)
        assert (output.failed, output.untrusted, "Call Jo" in output.text) == (True, True, True)
    with pytest.raises(ToolError, match="Which event"):
        await desk.call("cancel", when="all")
    assert desk.file.read_bytes() == before


async def test_the_rest_of_a_file_is_kept_byte_for_byte(on_file):
    odd = "BEGIN:VTODO\nsummary:long\n  fold\nEND:VTODO\n" + event("Broken", "soon")
    alarm = "BEGIN:VALARM\r\nACTION:DISPLAY\r\nTRIGGER:-PT5M\r\nEND:VALARM"
    desk = on_file(odd, dentist("X-OWN;A=b:kept", alarm))
    question = (await desk.call("move", title="dentist", to="5")).follow_up
    later = event("Added meanwhile", "20280101")
    desk.file.write_bytes(ics(odd, dentist("X-OWN;A=b:kept", alarm), later).encode())
    await question.run()
    text = desk.file.read_bytes().decode()
    assert all(part in text for part in ("X-OWN;A=b:kept", alarm, "DTSTART:20270114T160000Z"))
    await desk.do("cancel", title="dentist")
    assert desk.file.read_bytes().decode() == ics(odd, later)


async def test_the_first_events_create_the_file_even_side_by_side(tmp_path):
    desk = Desk(tmp_path, LODGER_CALENDAR_URL=str(tmp_path / "new.ics"))
    await asyncio.gather(*(desk.do("add", title=name, when="Friday") for name in "ABC"))
    assert await desk.on("Friday") == ["All day: A", "All day: B", "All day: C"]


async def test_a_damaged_file_is_not_written(on_file):
    desk = on_file()
    desk.file.write_bytes(cut := ics(dentist()).encode()[:-15])
    assert (await desk.do("add", title="Tea", when="Friday")).failed
    assert (await desk.do("cancel", title="dentist")).failed
    assert desk.file.read_bytes() == cut
