"""The `calendar` tool. The model passes on words; code reads the times and finds the event."""

from datetime import datetime
from typing import Annotated

from msgspec import Meta, Struct, structs

from lodger.config import Settings
from lodger.core.messages import Json
from lodger.core.ports import Clock
from lodger.core.tools import Action, Tool, ToolContext
from lodger.store.terms import key_terms
from lodger.tools.choices import choice
from lodger.tools.typed import TypedTool

_ACTIONS = {
    "list": "show get search find read view agenda events list_events check query",
    "free": "availability available freebusy free_busy free_time free_slots busy gaps",
    "add": "create new schedule book insert put add_event create_event",
    "move": "reschedule change update edit postpone move_event update_event",
    "cancel": "delete remove cancel_event delete_event",
}
# Other names for an argument. Several values are joined, each after its word.
_ALIASES = {
    "title": dict.fromkeys(("title", "summary", "name", "event", "query", "what", "subject"), ""),
    "when": {
        **dict.fromkeys(("when", "date", "day", "range", "start_date", "from", "start"), ""),
        **dict.fromkeys(("time", "start_time"), "at"),
        **dict.fromkeys(("end", "end_date", "end_time", "until"), "to"),
        **dict.fromkeys(("duration", "duration_minutes", "minutes"), "for"),
        **dict.fromkeys(("repeat", "recurrence"), ""),
    },
    "to": dict.fromkeys(("to", "new_when", "new_date", "new_start", "new_time"), ""),
    "place": dict.fromkeys(("place", "location", "where"), ""),
    "notes": dict.fromkeys(("notes", "description"), ""),
}
_UNLISTED = ("notes", "said")  # every token of the schema is read with each request
_SWITCHES = {"all_day": "all day", "series": "all"}


class CalendarArgs(Struct):
    action: Annotated[str, Meta(extra_json_schema={"enum": list(_ACTIONS)})] = ""
    when: str = ""
    title: str = ""
    to: str = ""
    place: str = ""
    notes: str = ""
    said: str = ""  # the owner's own words for the time, from a guided move


class CalendarTool:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self._typed = TypedTool(
            "calendar",
            "Events. when, to (new time): as said, in English. Whole series: when=all",
            CalendarArgs,
            self._prepare,
        )
        parameters = self._typed.spec.parameters
        shown = {
            name: each for name, each in parameters["properties"].items() if name not in _UNLISTED
        }
        self.spec = structs.replace(self._typed.spec, parameters=parameters | {"properties": shown})

    def prepare(self, args: Json, context: ToolContext) -> Action:
        return self._typed.prepare(_by_own_names(args), context)

    def _prepare(self, args: CalendarArgs, context: ToolContext) -> Action:
        from lodger.tools.calendar.calendars import Calendars
        from lodger.tools.calendar.changing import Changing
        from lodger.tools.calendar.looking import CalendarLookup

        action = choice(args.action, _ACTIONS, "action")
        action = action or ("move" if args.to and args.title else "list")
        calendars = Calendars(self._settings)
        now = datetime.fromtimestamp(context.turn.accepted, self._settings.zone)
        when = f"{args.when} to {args.to}" if args.to and action != "move" else args.when
        if action == "list":
            return CalendarLookup(calendars, now).agenda(when, args.title)
        if action == "free":
            return CalendarLookup(calendars, now).free(when)
        changing = Changing(calendars, now, self._clock)
        if action == "add":
            return changing.add(args.title, when, args.place, args.notes, args.said)
        if action == "cancel":
            return changing.cancel(args.title, when)
        said = set(key_terms(context.turn.submission.text))
        is_made_up = context.careful and args.title and args.to and not said & set(key_terms(when))
        return changing.move(args.title, when, args.to, args.place or args.notes, bool(is_made_up))


def calendar_tools(settings: Settings, clock: Clock) -> list[Tool]:
    return [CalendarTool(settings, clock)] if settings.calendars else []


def _by_own_names(args: Json) -> Json:
    left = {key.lower(): value for key, value in args.items() if value not in (None, "")}
    for name, aliases in _ALIASES.items():
        parts: list[str] = []
        for alias, link in aliases.items():
            if type(left.get(alias)) in (str, int, float):
                value = str(left.pop(alias)).strip()
                value += " minutes" * (link == "for" and value.isdecimal())
                is_linked = link == "for" or (parts and (link == "to" or value[4:5] != "-"))
                parts.append(f"{link} {value}".strip() if is_linked else value)
        if parts:
            left[name] = " ".join(dict.fromkeys(parts))
    for name, words in _SWITCHES.items():
        if str(left.pop(name, "")).lower() == "true":
            left["when"] = words if words == "all" else f"{left.get('when', '')} {words}"
    return left
