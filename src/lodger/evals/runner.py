"""Runs an errand through the real loop, in a home of its own."""

import asyncio
import re
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct, structs

from lodger.app import App
from lodger.config import Settings
from lodger.core.errors import LodgerError
from lodger.core.events import Approval, Asking, Done
from lodger.core.messages import UserMessage
from lodger.core.model import Sampling, complete
from lodger.core.record import TurnRecord, Usage
from lodger.core.turn import Submission, Turn
from lodger.evals import judge
from lodger.evals.errand import NEW_CONVERSATION, Errand
from lodger.evals.page import served
from lodger.service.background import cancel_all

Mode = Literal["auto", "guided", "native", "plain"]  # plain: native tools, with recovery off
MOST_STEPS = 8
RELOAD_SECONDS = 1.0  # of loading for each request; a model in memory takes a tenth of that


class Outcome(Struct, frozen=True, rename="camel"):
    """One errand on one model. Its JSON names are public."""

    model: str
    mode: Mode
    errand: str
    kind: str
    aside: bool
    faults: list[str]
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

    async def warm_up(self) -> None:
        """Loads the model, so that no errand pays for that; or raises what is wrong with it."""
        with self._scratch() as settings:
            async with App(settings) as app:
                hello = structs.replace(await app.prefix(), sampling=Sampling(max_tokens=1))
                await complete(app.model, hello.followed_by(UserMessage("Hello")))

    async def run(self, errand: Errand) -> Outcome:
        async with served(errand.page) as address:
            with self._scratch(fetch_allow=(address,)) as settings:
                _furnish(settings.workspace, errand.files)
                async with App(settings, recover=self.mode != "plain") as app:
                    started = time.monotonic()
                    aftermath = await self._converse(app, errand, f"http://{address}/page")
                    return self._outcome(errand, aftermath, time.monotonic() - started)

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
                fetch_allow=fetch_allow,
                max_steps=MOST_STEPS,
                max_handoffs=0,
            )

    async def _converse(self, app: App, errand: Errand, url: str) -> judge.Aftermath:
        for fact in errand.facts:
            app.store.facts.add(fact)
        records, conversation, asked = [], 0, 0.0
        for text in errand.say:
            if text == NEW_CONVERSATION:
                conversation += 1
                continue
            turn = app.service.submit(
                Submission(f"eval-{conversation}", text.replace("@URL@", url))
            )
            records.append(await self._answer(app, turn))
            asked = turn.accepted
        facts = [fact.text for fact in app.store.facts.all()]
        files = _files(app.settings.workspace)
        return judge.Aftermath(records, files, facts, app.planner.listed(), asked)

    async def _answer(self, app: App, turn: Turn) -> TurnRecord:
        worker = asyncio.create_task(app.service.work_until(turn))
        try:
            async for event in app.service.follow(turn):
                if isinstance(event, Asking):
                    granted = self._may(event.approval, app.settings.workspace)
                    app.service.approvals.answer(event.approval.id, "once" if granted else "no")
                elif isinstance(event, Done):
                    await worker
                    return event.record
        finally:
            await cancel_all([worker])
        raise LodgerError("A turn ended without a record.")

    def _may(self, approval: Approval, workspace: Path) -> bool:
        """The model under test gets only what stays inside its scratch home."""
        if approval.tool in ("write_file", "edit_file"):
            path = str(approval.args.get("path")).strip()
            is_plain = re.fullmatch(r"[\w./ -]+", path) is not None
            return is_plain and (workspace / path).resolve().is_relative_to(workspace)
        if approval.tool in ("exec", "dispatch_skill"):
            return self.grant_commands
        return approval.tool in ("memory", "schedule")

    def _outcome(self, errand: Errand, aftermath: judge.Aftermath, seconds: float) -> Outcome:
        records = aftermath.records
        return Outcome(
            model=self.settings.model,
            mode=self.mode,
            errand=errand.id,
            kind=errand.kind,
            aside=errand.aside,
            faults=judge.faults(errand, aftermath),
            blanks=sum(map(judge.is_blank, records)),
            leaks=sum(map(judge.leaks, records)),
            reloads=sum(r.usage.load_seconds > RELOAD_SECONDS * r.usage.requests for r in records),
            recoveries=[name for record in records for name in record.recoveries],
            usage=sum((record.usage for record in records), Usage()),
            seconds=round(seconds, 1),
            turns=records,
        )


def _furnish(workspace: Path, files: dict[str, str]) -> None:
    for name, text in files.items():
        path = (workspace / name).resolve()
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text, "utf-8")


def _files(workspace: Path) -> dict[str, str]:
    found = {path.relative_to(workspace).as_posix(): path for path in workspace.rglob("*")}
    return {
        name: path.read_text("utf-8", "replace")
        for name, path in found.items()
        if path.is_file() and not path.is_symlink() and not name.startswith(".results/")
    }
