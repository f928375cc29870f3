"""Reminders and jobs."""

from typing import Annotated

from msgspec import Meta, Struct

from lodger.app import App
from lodger.channels.http.routing import Limit, PathId, Routes
from lodger.schedules.listing import EditedListing, Listing
from lodger.schedules.planner import INBOX
from lodger.schedules.preview import SchedulePreview, as_previewed, preview, preview_edit
from lodger.service.service import check_session_id
from lodger.store.schedules import Firing, ScheduleKind, ScheduleOrigin

When = Annotated[str, Meta(examples=["in 20 minutes", "every weekday at 8am", "0 9 * * 1"])]
To = Annotated[
    tuple[str, ...],
    Meta(description="Names from GET /api/destinations. None: the usual places.", max_length=50),
]
ReadAt = Annotated[
    float, Meta(description="From a preview: the time is read as it was then.", gt=0, lt=2**33)
]
routes = Routes()


class NewSchedule(Struct, rename="camel"):
    """Without a `kind`, the task's wording decides. Results go to the conversation named."""

    when: When
    task: str
    kind: ScheduleKind | None = None
    session_id: str = INBOX.session_id
    to: To = ()
    read_at: ReadAt | None = None


class ScheduleChange(Struct, rename="camel"):
    when: When = ""
    task: str = ""
    kind: ScheduleKind | None = None
    to: To | None = None
    read_at: ReadAt | None = None


class ScheduleDraft(Struct, rename="camel"):
    """With `scheduleId` it is an edit, and what is left out stays as it is."""

    when: When = ""
    task: str = ""
    kind: ScheduleKind | None = None
    schedule_id: PathId | None = None


@routes("GET /api/destinations")
async def list_destinations(app: App) -> list[str]:
    """Where a schedule can deliver: the page, chat apps, and notification addresses by name."""
    return app.destinations.choices()


@routes("GET /api/schedules")
async def list_schedules(app: App, include_done: bool = False) -> list[Listing]:
    """Schedules, each with its next run."""
    return app.scheduler.listed(include_done)


@routes("POST /api/schedules", status=201)
async def add_schedule(app: App, body: NewSchedule) -> Listing:
    """Add a reminder, a job or a watch."""
    origin = ScheduleOrigin(check_session_id(body.session_id), to=app.destinations.chosen(body.to))
    said = as_previewed(app.planner, body.when, body.read_at)
    return await app.scheduler.add(body.when, body.task, body.kind, origin, said=said)


@routes("POST /api/schedules/preview")
async def preview_schedule(app: App, body: ScheduleDraft) -> SchedulePreview:
    """How a schedule would be read: its kind, its zone and its next runs. Nothing is stored."""
    from lodger.schedules.wording import kind_of

    if body.schedule_id:
        return preview_edit(app.planner, body.schedule_id, body.when, body.kind)
    task = body.task and app.planner.checked_task(body.task)
    return preview(app.planner, body.when, body.kind or kind_of(task))


@routes("PATCH /api/schedules/{scheduleId}")
async def change_schedule(app: App, schedule_id: PathId, body: ScheduleChange) -> EditedListing:
    """Change its time, its task, its kind or where it delivers."""
    said = as_previewed(app.planner, body.when, body.read_at)
    return await app.scheduler.change(
        schedule_id, body.when, body.task, body.kind, said=said, to=body.to
    )


@routes("DELETE /api/schedules/{scheduleId}")
async def remove_schedule(app: App, schedule_id: PathId) -> None:
    """Remove it, with its history. A request for approval of its run is withdrawn."""
    app.scheduler.remove(schedule_id)


@routes("POST /api/schedules/{scheduleId}/pause")
async def pause_schedule(app: App, schedule_id: PathId) -> EditedListing:
    """Keep it from running."""
    return app.scheduler.pause(schedule_id)


@routes("POST /api/schedules/{scheduleId}/resume")
async def resume_schedule(app: App, schedule_id: PathId) -> EditedListing:
    """Let it run again."""
    return app.scheduler.resume(schedule_id)


@routes("POST /api/schedules/{scheduleId}/run", status=202)
async def run_schedule(app: App, schedule_id: PathId) -> Firing:
    """Run it now. Its next run stays as it was."""
    return app.scheduler.run_now(schedule_id)


@routes("GET /api/firings")
async def list_firings(
    app: App, schedule_id: PathId | None = None, limit: Limit = 50
) -> list[Firing]:
    """The history of every schedule, or of one, newest first."""
    return app.scheduler.history(schedule_id, limit)
