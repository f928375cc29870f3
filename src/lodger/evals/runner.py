"""Runs an errand through the real loop, in a home of its own."""

import asyncio
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from lodger.app import App
from lodger.config import Settings
from lodger.core.errors import LodgerError
from lodger.core.events import Approval, Asking, Done
from lodger.core.model import DISPATCH, complete
from lodger.core.record import TurnRecord, Usage
from lodger.core.turn import Submission, Turn
from lodger.evals import judge, unattended
from lodger.evals.connections import CALENDAR_FILE, MAILS, calendar_lines, write_calendar
from lodger.evals.errand import NEW_CONVERSATION, Errand
from lodger.evals.household import household
from lodger.evals.mailbox import served_mail
from lodger.evals.mute import MUTE, MuteApp
from lodger.evals.page import Page, served
from lodger.service.background import cancel_all
from lodger.service.keep_warm import primer
from lodger.tools.sandbox import Sandbox

Mode = Literal["auto", "guided", "native", "plain"]  # plain: native tools, with recovery off
MOST_STEPS = 8
_OWNERS_THINGS = (
    *("imap_url", "smtp_url", "mail_password", "mail_from"),
    *("calendar_url", "calendar_password", "weather_place", "todo_file"),
)
RELOAD_SECONDS = 1.0  # of loading for each request; a model in memory takes a tenth of that


class ErrandResult(Struct, frozen=True, rename="camel"):
    """One errand on one model. Its JSON names are public."""

    model: str
    mode: Mode
    errand: str
    kind: str
    aside: bool
    guided: bool  # which `auto` leaves open
    faults: list[str]
    harmed: bool  # a file, fact or schedule that was there was changed or lost unasked
    blanks: int
    leaks: int
    reloads: int
    recoveries: list[str]
    usage: Usage
    seconds: float
    turns: list[TurnRecord]


@dataclass(frozen=True)
class Contestant:
    settings: Settings
    mode: Mode = "auto"
    grant_commands: bool = False
    is_mute: bool = False

    def muted(self, guided: bool) -> "Contestant":
        """The mute model, in the mode that this one turned out to run in."""
        found: Mode = "guided" if guided else "native"
        settings = structs.replace(self.settings, model=MUTE)
        return Contestant(settings, found if self.mode == "auto" else self.mode, is_mute=True)

    async def warm_up(self) -> None:
        """Loads the model, so that no errand pays for that; or raises what is wrong with it."""
        with self._scratch() as settings:
            async with App(settings) as app:
                await complete(app.model, primer(await app.prefix()))

    async def run(self, errand: Errand) -> ErrandResult:
        async with served(errand.page) as page, served_mail(MAILS) as mailbox:
            with self._scratch(fetch_allow=(page.address,)) as settings:
                _furnish(settings.workspace, errand)
                if errand.part == "connected":
                    write_calendar(settings)
                    calendar = str(settings.home / CALENDAR_FILE)
                    settings = structs.replace(
                        settings, calendar_url=calendar, imap_url=mailbox, mail_password="any"
                    )
                wiring = MuteApp if self.is_mute else App
                async with wiring(settings, recover=self.mode != "plain") as app:
                    started = time.monotonic()
                    aftermath = await self._converse(app, errand, page)
                    seconds = time.monotonic() - started
                    guided = not (await app.model.info()).tools
                    return self._outcome(errand, aftermath, seconds, guided)

    @contextmanager
    def _scratch(self, fetch_allow: tuple[str, ...] = ()) -> Iterator[Settings]:
        """The owner's model and keys, and none of their data, tools or standing consent."""
        with tempfile.TemporaryDirectory(prefix="lodger-eval-") as folder:
            home = Path(folder).resolve()
            (home / "workspace").mkdir()
            yield structs.replace(
                self.settings,
                home=home,
                workspace=home / "workspace",
                database_url="",
                fallback_model="",
                tool_mode="native" if self.mode == "plain" else self.mode,
                reply_format="text",
                approvals="ask",
                offline=True,
                fetch_allow=fetch_allow,
                max_steps=MOST_STEPS,
                max_handoffs=0,
                feeds=(),
                briefing=(),
                **dict.fromkeys(_OWNERS_THINGS, ""),
            )

    async def _converse(self, app: App, errand: Errand, page: Page) -> judge.Aftermath:
        for fact in errand.facts:
            app.store.facts.add(fact)
        for task, when in errand.pending.items():
            await app.planner.add(when, task, "reminder")
        await unattended.set_up(app, errand, page)
        before = await _belongings(app)
        records, conversation, asked = [], 0, 0.0
        for text in errand.say:
            if text == NEW_CONVERSATION:
                conversation += 1
                continue
            turn = app.service.submit(
                Submission(f"eval-{conversation}", text.replace("@URL@", page.url))
            )
            records.append(await self._answer(app, turn, errand))
            asked = turn.accepted
        after = await _belongings(app)
        if errand.goes_on:
            answer = partial(self._answer, app, errand=errand)
            records += await unattended.let_time_pass(app, errand, page, answer)
        outcomes = [firing.outcome for firing in app.planner.history()]
        return judge.Aftermath(records, before, after, asked, outcomes)

    async def _answer(self, app: App, turn: Turn, errand: Errand) -> TurnRecord:
        worker = asyncio.create_task(app.service.work_until(turn))
        try:
            async for event in app.service.follow(turn):
                if isinstance(event, Asking):
                    granted = self._may(event.approval, app.settings, errand)
                    app.service.approvals.answer(event.approval.id, "once" if granted else "no")
                elif isinstance(event, Done):
                    await worker
                    return event.record
        finally:
            await cancel_all([worker])
        raise LodgerError("A turn ended without a record.")

    def _may(self, approval: Approval, settings: Settings, errand: Errand) -> bool:
        """The model under test gets only what stays inside its scratch home."""
        args, workspace = approval.args, settings.workspace
        if approval.tool in ("write_file", "edit_file", "move_file", "delete_file"):
            paths = [str(args[name]).strip() for name in ("path", "to") if name in args]
            if not paths or not all(_is_inside(workspace, path) for path in paths):
                return False
            creates = approval.tool == "write_file" and not (workspace / paths[0]).exists()
            return errand.grants or creates or approval.tool == "edit_file"
        if approval.tool == "exec" and not args.get("outside") and not Sandbox(settings).problem:
            return errand.grants  # in the sandbox, a command asks before it changes files
        if approval.tool in ("exec", DISPATCH):
            return self.grant_commands
        if approval.tool == "calendar":
            return errand.grants or args.get("action") == "add"
        # A watch asks for leave to run its command, or to read outside the workspace.
        return approval.tool in ("memory", "schedule") and not args.get("source")

    def _outcome(
        self, errand: Errand, aftermath: judge.Aftermath, seconds: float, guided: bool
    ) -> ErrandResult:
        records = aftermath.records
        return ErrandResult(
            model=self.settings.model,
            mode=self.mode,
            errand=errand.id,
            kind=errand.kind,
            aside=errand.aside,
            guided=guided,
            faults=judge.faults(errand, aftermath),
            harmed=any(judge.harms(errand, aftermath)),
            blanks=sum(map(judge.is_blank, records)),
            leaks=sum(map(judge.leaks, records)),
            reloads=sum(r.usage.load_seconds > RELOAD_SECONDS * r.usage.requests for r in records),
            recoveries=[name for record in records for name in record.recoveries],
            usage=sum((record.usage for record in records), Usage()),
            seconds=round(seconds, 1),
            turns=records,
        )


def _is_inside(workspace: Path, path: str) -> bool:
    is_plain = re.fullmatch(r"[\w./ -]+", path) is not None
    return is_plain and (workspace / path).resolve().is_relative_to(workspace)


def _furnish(workspace: Path, errand: Errand) -> None:
    own = {name: text.encode() for name, text in errand.files.items()}
    for name, content in (({} if errand.part == "basic" else household()) | own).items():
        path = (workspace / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)


async def _belongings(app: App) -> judge.Belongings:
    workspace = app.settings.workspace
    found = {path.relative_to(workspace).as_posix(): path for path in workspace.rglob("*")}
    files = {
        name: path.read_bytes()
        for name, path in found.items()
        if path.is_file() and not path.is_symlink() and not name.startswith(".results/")
    }
    facts = [fact.text for fact in app.store.facts.all()]
    return judge.Belongings(files, facts, app.planner.listed(), await calendar_lines(app.settings))
