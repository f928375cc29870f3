"""What is on and what is free, in files of the kinds that real programs write."""

import re
import subprocess
import sys
from datetime import timedelta

import pytest

from lodger.config import load_settings
from lodger.core.errors import LodgerError
from lodger.tools.calendar.calendars import Calendars
from lodger.tools.calendar.checking import check_calendars
from lodger.tools.calendar.entries import entry_line
from lodger.tools.calendar.tool import calendar_tools
from tests.calendars.desk import BERLIN, NOW, Desk
from tests.support.calendar_server import event, ics

DENTIST = event("Dentist", "20270114T080000Z", "20270114T083000Z", "LOCATION:High Street")
LINE = "09:00–09:30 Dentist (High Street)"


def own_zone(offset):
    return (
        "BEGIN:VTIMEZONE\r\nTZID:Customized Time Zone\r\nBEGIN:STANDARD\r\n"
        f"DTSTART:16010101T000000\r\nTZOFFSETFROM:{offset}\r\nTZOFFSETTO:{offset}\r\n"
        "END:STANDARD\r\nEND:VTIMEZONE\r\n"
    )


def test_it_is_offered_only_once_set_and_loads_nothing_until_called(tmp_path):
    assert calendar_tools(load_settings({"LODGER_HOME": str(tmp_path)}), NOW.timestamp) == []
    code = "import sys, lodger.tools.calendar.tool; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"icalendar", "httpx2", "lodger.tools.calendar.calendars"} & set(loaded)


async def test_entries_for_a_briefing(on_file):
    desk = on_file(DENTIST, event("Fair", "20270114"), event("Gone", "20270113T080000Z"))
    entries, problems = await Calendars(desk.settings).between(NOW, NOW + timedelta(days=2))
    assert ([entry_line(e, e.start.date()) for e in entries], problems) == (
        ["All day: Fair", LINE],
        [],
    )
    assert entry_line(entries[1]) == f"Thu 14 Jan 2027 {LINE}"


async def test_a_series_with_its_exceptions_keeps_its_hour_when_the_clocks_change(on_file):
    york = "TZID=America/New_York:"
    rule = ("RRULE:FREQ=WEEKLY;BYDAY=MO", f"EXDATE;{york}20270308T090000")
    desk = on_file(
        event("Sync", f"{york}20200106T090000", f"{york}20200106T100000", *rule, uid="s"),
        event(
            "Late", f"{york}20270323T120000", "", f"RECURRENCE-ID;{york}20270322T090000", uid="s"
        ),
    )
    assert await desk.on("March") == [
        "Mon 1 Mar 15:00–16:00 Sync",
        "Mon 15 Mar 14:00–15:00 Sync",
        "Tue 23 Mar 17:00 Late",
        "Mon 29 Mar 15:00–16:00 Sync",
    ]


async def test_every_kind_of_time(on_file):
    desk = on_file(
        event("Floating", "20270114T070000", "", "DURATION:PT45M"),
        event("Windows", "TZID=Pacific Standard Time:20270114T090000"),
        event("Trip", "20270112", "20270116"),
        event("Ended", "20270113", "20270114"),
        event("Night", f"{BERLIN}20270113T220000", f"{BERLIN}20270114T020000"),
        event("Off", "20270114T120000Z", "", "STATUS:CANCELLED"),
        event("Birthday", "19800114", "", "RRULE:FREQ=YEARLY"),
        event("Same UID", "20270114T190000Z", uid="x"),
        event("As the other", "20270114T200000Z", uid="x"),
    )
    with desk.file.open("a", newline="") as file:
        file.write(ics("X-WR-TIMEZONE:Asia/Tokyo\r\n", event("Tokyo", "20270114T200000")))
        for offset in ("+0300", "-0300"):
            start = "TZID=Customized Time Zone:20270114T120000"
            file.write(ics(event(f"Own {offset}", start), own_zone(offset)))
    assert await desk.on("tomorrow") == [
        "Tue 12 Jan to Fri 15 Jan: Trip",
        "Wed 13 Jan 22:00 to Thu 14 Jan 02:00 Night",
        "All day: Birthday",
        "07:00–07:45 Floating",
        "10:00 Own +0300",
        "12:00 Tokyo",
        "16:00 Own -0300",
        "18:00 Windows",
        "20:00 Same UID",
        "21:00 As the other",
    ]


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.replace("\r\n", "\r").encode(),
        lambda text: text.replace("\r\n", " \r\r\n\n").encode().rstrip(),
        lambda text: text.encode().replace(b"\xc3\xa9", b"\xc3\r\n \xa9"),
    ],
)
async def test_however_the_file_was_saved(on_file, saved):
    desk = on_file()
    desk.file.write_bytes(saved(ics(event("Café crème", "20270114T080000Z"))))
    await desk.do("add", title="Thé", when="tomorrow 3pm")
    assert await desk.on("tomorrow") == ["09:00 Café crème", "15:00–16:00 Thé"]


@pytest.mark.parametrize(
    ("start", "line", "reason"),
    [
        ("20200101T000000Z", "RRULE:FREQ=SECONDLY", "repeats too often"),
        ("20200101T000000Z", "RRULE:FREQ=SECONDLY;COUNT=999999999", "takes too long"),
        ("20200101T000000Z", "RRULE:FREQ=DAILY;INTERVAL=0", "(takes too long|is broken)"),
        ("20270114T100000Z", "RRULE:FREQ=SOMETIMES", "is broken"),
        ("20270114T100000Z", "\x1b[31mRRULE:FREQ=DAILY", "has a line that can't be read"),
        ("noonish", "X-A:b", "is broken"),
        ("TZID=Mars:20270114T230000", "X-A:b", "is in an unknown time zone"),
    ],
)
async def test_a_bad_event_is_named_and_the_rest_shown(on_file, start, line, reason):
    output = await on_file(event("Bad", start, "", line), DENTIST).call("list", when="tomorrow")
    assert LINE in output.text
    assert re.search(f'In own.ics, "Bad" {reason}', output.text)


async def test_a_bad_calendar_is_named_and_the_rest_shown(tmp_path):
    (tmp_path / "good.ics").write_text(ics(DENTIST))
    (tmp_path / "page.ics").write_text("<html>")
    (tmp_path / "cut.ics").write_text(ics(event("Kept", "20270114"), DENTIST)[:-60])
    with (tmp_path / "huge.ics").open("wb") as file:
        file.truncate(10**9)
    names = [str(tmp_path / f"{name}.ics") for name in ("good", "page", "cut", "huge", "none")]
    desk = Desk(tmp_path, LODGER_CALENDAR_URL=",".join(names))
    text = "\n".join(await desk.on("tomorrow"))
    for words in (LINE, "Kept", "is no calendar", "cut short", "over 20 MB", "does not exist"):
        assert words in text
    with pytest.raises(LodgerError, match=r"page\.ics is no calendar"):
        await check_calendars(desk.settings)
    (tmp_path / "page.ics").write_text("")
    for name in (names[1], names[-1]):
        output = await Desk(tmp_path, LODGER_CALENDAR_URL=name).call("free", when="tomorrow")
        assert (output.failed, "free" in output.text) == (True, False)


async def test_finding_by_words(on_file):
    desk = on_file(
        event("Dentist", "20270601T080000Z", "", "DESCRIPTION:Bring the\\ncard"),
        event("Stand-up", "20270101T080000Z", "", "RRULE:FREQ=DAILY"),
        event("Haircut", "20261201T080000Z"),
    )
    output = await desk.call(query="my dentist appointment")
    assert output.text == "In the calendar:\n- Tue 1 Jun 10:00 Dentist\n- Notes: Bring the card"
    assert output.untrusted
    assert (await desk.call("search", title="standup")).text.count("Stand-up") == 3
    assert "Earlier:\n- Tue 1 Dec 2026" in (await desk.call(title="haircut")).text
    assert not (await desk.call(title="opera")).untrusted
    assert (await desk.on("this year"))[-1].startswith("And 314 more")


async def test_free_time_counts_only_what_blocks(on_file):
    def at(hours, *lines):
        return event("Secret", *(f"{BERLIN}20270115T{hour}00" for hour in hours.split()), *lines)

    desk = on_file(
        *(at("0900 1100"), at("1000 1030"), at("1105 1200")),
        at("1300 1400", "TRANSP:TRANSPARENT"),
        at("1400 1500", "STATUS:CANCELLED"),
        at("1500 1600", "ATTENDEE;PARTSTAT=DECLINED:MAILTO:Me@example.org"),
        at("1700 1800", "ATTENDEE;PARTSTAT=DECLINED:mailto:other@example.org"),
        event("Away", "20270116"),
        LODGER_MAIL_FROM="Me <me@example.org>",
    )
    for when, expected in {
        "Friday": "Fri 15 Jan: free 08:00–09:00, 12:00–17:00, 18:00–22:00.",
        "Friday for 5 hours": "Fri 15 Jan: free 12:00–17:00.",
        "Friday at 10": "Fri 15 Jan: busy from 10:00 to 11:00.",
        "Friday morning": "Fri 15 Jan: free 08:00–09:00.",
        "today": "Wed 13 Jan: free 10:00–22:00.",
        "the weekend": "Free time:\n- Sat 16 Jan: busy from 08:00 to 22:00 (there is an all-day "
        "event).\n- Sun 17 Jan: free 08:00–22:00.",
    }.items():
        output = await desk.call("free", when=when)
        assert (output.text, output.untrusted) == (expected, False)


async def test_only_a_result_that_quotes_the_calendar_is_untrusted(on_file):
    desk = on_file(event("A\\nB\x1b[2J\u202e", "20270114"), event("Bad", "20270301", "never"))
    output = await desk.call(when="tomorrow")
    assert ("- All day: A B [2J\n" in output.text, output.untrusted) == (True, True)
    assert (await desk.call("free", when="1 March")).untrusted
    output = await on_file(DENTIST).call(when="Friday")
    assert (output.text, output.untrusted) == ("Fri 15 Jan: nothing in the calendar.", False)
