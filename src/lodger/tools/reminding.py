"""`remind_person`: a reminder in the schedule of someone else in the household."""

import re
from collections.abc import Callable, Mapping

from msgspec import Struct, structs

from lodger.core.errors import ToolError
from lodger.core.record import headline
from lodger.core.tools import Action, Effect, Tool, ToolContext, ToolOutput
from lodger.schedules.listing import Listing
from lodger.schedules.planner import NO_SERVER, Planner
from lodger.schedules.recurrence import in_words
from lodger.store.people import OWNER, folded
from lodger.store.schedules import Authority, ScheduleOrigin
from lodger.tools.typed import TypedTool

MOST_WAITING = 50  # from one person to another
_FROM = "household:"  # begins the name of the conversation that one sender's reminders go to

Planners = Mapping[str, Callable[[], Planner]]  # by the person's name


class RemindArgs(Struct):
    person: str
    when: str
    task: str


def sender_of(session_id: str) -> str:
    """Empty for a person's own schedule."""
    return session_id.removeprefix(_FROM) if session_id.startswith(_FROM) else ""


def for_model(listing: Listing) -> Listing:
    """Someone else's words are for the person to read, and could give their agent orders."""
    sender = sender_of(listing.session_id)
    return structs.replace(listing, task=f"a reminder from {sender}") if sender else listing


def reminding_tool(sender: str, own: Planner, others: Planners) -> Tool:
    def prepare(args: RemindArgs, context: ToolContext) -> Action:
        from lodger.schedules.meant import meant_time
        from lodger.schedules.wording import without_time

        name, turn = _meant(args.person, others), context.turn
        planner, task = others[name](), own.checked_task(args.task)
        # With "me" for the name, the words read like those of any reminder.
        named = re.compile(rf"\b{re.escape(args.person.strip())}\b", re.IGNORECASE)
        zone, said = planner.settings.zone, named.sub("me", turn.submission.text, 1)
        when = meant_time(args.when, task, said, turn.accepted, zone, context.careful)
        timing, task = planner.timing(when, turn.accepted), without_time(task, when)
        moment = in_words(timing.first, zone)
        moment = f"{when}, next on {moment}" if timing.repeats else moment
        moment += "" if zone.key == own.settings.zone.key else f", their time in {zone.key}"

        async def add() -> ToolOutput:
            origin = ScheduleOrigin(_FROM + sender)
            waiting = [each for each in planner.listed() if each.session_id == origin.session_id]
            if len(waiting) >= MOST_WAITING:
                raise ToolError(f"{name} has {MOST_WAITING} reminders from you, which is the most.")
            text, authority = f"{task} (from {sender})", Authority(tainted=True)
            planner.add_as(when, text, "reminder", origin, authority, turn.accepted)
            receipt = f"Scheduled a reminder for {name} ({moment}): {headline(task, 200)}"
            return ToolOutput(receipt if own.is_served() else f"{receipt}\n{NO_SERVER}")

        return Action(f"Remind {name} ({moment}): {task}", (Effect("message", name),), add)

    about = f"Remind someone else: {', '.join(others)}. when: as said, in English"
    return TypedTool("remind_person", about, RemindArgs, prepare)


def _meant(given: str, others: Planners) -> str:
    """By the whole name, or by a first name that only one person has."""
    wanted = folded(given).removeprefix("the ")
    whole = [name for name in others if folded(name).removeprefix("the ") == wanted]
    if wanted == OWNER and not whole:
        whole = [name for name in others if others[name]().settings.member is None]
    found = whole or [name for name in others if folded(name).split()[0] == wanted]
    if len(found) != 1:
        raise ToolError(
            f"Nothing was scheduled: a reminder can go to {' or '.join(others)}, "
            f"not to {headline(given, 40)!r}. For the user's own, use the schedule tool."
        )
    return found[0]
