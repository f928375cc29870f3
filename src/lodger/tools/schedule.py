"""The `schedule` tool. The model passes on words; code works out the time."""

from collections.abc import Awaitable, Callable
from dataclasses import replace
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, cast

from msgspec import Meta, Struct, structs

from lodger.core.errors import ToolError
from lodger.core.record import headline
from lodger.core.tools import HARMLESS, Action, Effect, Tool, ToolContext, ToolOutput
from lodger.core.turn import BRIEFING_REQUEST, Turn
from lodger.schedules.listing import Listing
from lodger.schedules.planner import NO_SERVER, Planner
from lodger.schedules.recurrence import in_words
from lodger.store.schedules import Authority, Firing, ScheduleKind, ScheduleOrigin
from lodger.store.terms import key_terms, stored_terms
from lodger.tools.choices import choice
from lodger.tools.reminding import for_model, sender_of
from lodger.tools.typed import TypedTool

if TYPE_CHECKING:
    from lodger.tools.watching.watches import Watches

MOST_FIRINGS = 10

_ACTIONS = {
    "add": "create set new schedule remind save",
    "list": "show get view",
    "change": "update edit move reschedule",
    "pause": "disable suspend",
    "resume": "enable unpause",
    "remove": "delete cancel stop",
    "run": "run_now trigger",
    "history": "log",
}
_KINDS = {"reminder": "remind message", "job": "task agent", "watch": "monitor", "briefing": ""}
_READERS = {"web": "web_fetch", "file": "read_file", "command": "exec", "mail": "mail"}
_GENERIC = set(key_terms("reminder job schedule task one"))


class ScheduleArgs(Struct):
    when: str = ""
    task: str = ""
    action: Annotated[str, Meta(extra_json_schema={"enum": list(_ACTIONS)})] = ""
    kind: Annotated[str, Meta(extra_json_schema={"enum": list(_KINDS)})] = ""
    id: int = 0
    source: str = ""


class Scheduling:
    def __init__(
        self, planner: Planner, run_now: Callable[[int], Firing], watches: Callable[[], "Watches"]
    ) -> None:
        self._planner, self._run_now, self._store = planner, run_now, planner.store
        self._watches = watches
        self.tool: Tool = TypedTool(
            "schedule",
            "when: as said, in English. source: URL or file to watch",
            ScheduleArgs,
            self._prepare,
        )

    def _prepare(self, args: ScheduleArgs, context: ToolContext) -> Action:
        action = choice(args.action, _ACTIONS, "action")
        action = action or ("add" if args.when or args.task or args.source else "list")
        kind = cast(ScheduleKind | None, choice(args.kind, _KINDS, "kind") or None)
        if action == "add" and kind == "watch" and context.careful and not args.source:
            args = self._with_source(args, context.turn.submission.text)
        if action == "add" and args.source.strip() and kind in (None, "watch"):
            return self._watch(args, context)
        if action == "add":
            return self._add(args, kind, context)
        if action == "list":
            return Action("List the schedules", HARMLESS, self._list)
        if action == "history":
            return Action("Show past runs", HARMLESS, lambda: self._history(args.id or None))
        target = self._target(args, changing=action == "change")
        is_anothers = bool(sender_of(target.session_id))  # the receipt will quote their words
        if action != "change":
            summary = f"{action.capitalize()} {target.kind} {target.id}: {target.task}"
            managing = _changing(summary, lambda: self._manage(action, target))
            return replace(managing, untrusted=is_anothers)
        if is_anothers and kind not in (None, "reminder"):
            raise ToolError("Nothing changed: someone else's reminder can't become a job.")
        return replace(self._change(target, args, kind, context), untrusted=is_anothers)

    def _add(self, args: ScheduleArgs, kind: ScheduleKind | None, context: ToolContext) -> Action:
        from lodger.schedules.meant import meant_time
        from lodger.schedules.wording import is_briefing, kind_of, without_time

        planner, turn, zone = self._planner, context.turn, self._planner.settings.zone
        request = turn.submission.text
        task = planner.checked_task(args.task or (BRIEFING_REQUEST if kind == "briefing" else ""))
        when = meant_time(args.when, task, request, turn.accepted, zone, context.careful)
        first = planner.timing(when, turn.accepted).first
        task = without_time(task, when)
        kind = kind_of(task, request) if kind is None or is_briefing(task) else kind
        origin, authority = self._origin(turn), self._authority(context)

        async def add() -> str:
            added = await planner.add(when, task, kind, origin, authority, turn.accepted)
            return planner.confirmation(added)

        return _changing(f"Add a {kind}, {when} (first on {in_words(first, zone)}): {task}", add)

    def _with_source(self, args: ScheduleArgs, message: str) -> ScheduleArgs:
        """A small model leaves the source out, or writes it as the task."""
        from lodger.tools.watching.sources import only_source_in

        source = only_source_in(message, self._planner.settings)
        task = "" if source and args.task.strip() == source else args.task
        return structs.replace(args, source=source, task=task)

    def _watch(self, args: ScheduleArgs, context: ToolContext) -> Action:
        from lodger.tools.watching.sources import effects_of, read_source
        from lodger.tools.watching.watches import USUAL_INTERVAL

        planner, turn = self._planner, context.turn
        source = read_source(args.source, planner.settings)
        if (needed := _READERS[source.kind]) not in context.tool_names:
            raise ToolError(f"Nothing changed: watching that needs the {needed} tool.")
        when = planner.repeating(args.when.strip() or USUAL_INTERVAL)
        task = planner.checked_task(args.task or turn.submission.text)
        origin, authority = self._origin(turn), self._authority(context)

        async def add() -> ToolOutput:
            added = await self._watches().add(source, task, when, origin, authority)
            return ToolOutput(planner.confirmation(added))

        summary = f"Add a watch on {source}, {when}: {task}"
        return Action(summary, (Effect("schedule"), *effects_of(source)), add)

    def _change(
        self, target: Listing, args: ScheduleArgs, kind: ScheduleKind | None, context: ToolContext
    ) -> Action:
        from lodger.schedules.moving import moved_time

        planner, said, when = self._planner, context.turn.accepted, args.when
        task = args.task if args.id else ""  # otherwise it served to find the schedule
        if when and target.next:
            due = datetime.fromisoformat(target.next).astimezone(planner.settings.zone)
            when = moved_time(when, target.when, due, target.repeats)
        if when:
            planner.timing(when, said)
        authority = self._authority(context)

        async def change() -> str:
            changed = await planner.change(target.id, when, task, kind, authority, said)
            return planner.confirmation(changed)

        new = f"a {kind or target.kind}, {when or target.when}: {task or target.task}"
        return _changing(f"Change {target.kind} {target.id} to {new}", change)

    async def _manage(self, action: str, target: Listing) -> str:
        planner, name = self._planner, f"{target.kind} {target.id}"
        if action == "resume":
            return planner.confirmation(planner.resume(target.id))
        if action == "run":
            if self._run_now(target.id).outcome != "running":
                return f"Sent {name}."
            return f"Started {name}. " + (
                "Its result follows." if planner.is_served() else NO_SERVER
            )
        if action == "remove":
            planner.remove(target.id)
        elif not planner.pause(target.id).changed:
            return f"Nothing changed: {name} was paused already."
        return f"{action.capitalize()}d {name}: {target.task}"

    def _target(self, args: ScheduleArgs, changing: bool) -> Listing:
        """By number, or by words of its task; never a guess among several."""
        number = args.task.strip(" #")
        wanted_id = args.id or (int(number) if number.isdecimal() and len(number) < 20 else 0)
        listed = list(map(for_model, self._planner.listed(include_done=bool(wanted_id))))
        if wanted_id:
            found = [each for each in listed if each.id == wanted_id]
        else:
            words = set(key_terms(args.task or ("" if changing else args.when))) - _GENERIC
            found = [e for e in listed if words <= set(stored_terms(f"{e.task} {e.when}"))]
        if len(found) == 1:
            return found[0]
        if not (choices := found or self._planner.listed()):
            raise ToolError("Nothing changed: nothing is scheduled.")
        raise ToolError(f"Nothing changed. Which one? Give its id.\n{self._lines(choices)}")

    async def _list(self) -> ToolOutput:
        return ToolOutput(self._lines(self._planner.listed()) or "Nothing is scheduled.")

    async def _history(self, schedule_id: int | None) -> ToolOutput:
        firings = self._planner.history(schedule_id, MOST_FIRINGS)
        lines = [
            f"{f.due[:16].replace('T', ' ')} {f.kind} {f.schedule_id}, {f.ending}"
            f"{' late' if f.late else ''}: {f.problem or f.result or headline(f.task)}"
            for f in firings
        ]
        untrusted = any(firing.untrusted for firing in firings)
        return ToolOutput("\n".join(lines) or "Nothing has run yet.", untrusted=untrusted)

    def _lines(self, listed: list[Listing]) -> str:
        describe, shown = self._planner.describe, map(for_model, listed)
        return "\n".join(f"{e.id}. {e.kind} ({describe(e)}): {headline(e.task)}" for e in shown)

    def _authority(self, context: ToolContext) -> Authority:
        return self._planner.authority(context.turn.options, context.tool_names, context.tainted)

    def _origin(self, turn: Turn) -> ScheduleOrigin:
        if not turn.options.subagent:
            return ScheduleOrigin(turn.session_id, turn.submission.route)
        conversations = self._store.conversations
        parent = conversations.get(conversations.get(turn.session_id).parent)
        return ScheduleOrigin(parent.id, parent.route)


def _changing(summary: str, apply: Callable[[], Awaitable[str]]) -> Action:
    async def run() -> ToolOutput:
        return ToolOutput(await apply())

    return Action(summary, (Effect("schedule"),), run)
