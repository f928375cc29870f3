"""`lodger doctor`: looks at everything that a turn needs, and gives each problem its fix."""

import asyncio
import difflib
import os
import shutil
import sys
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing

import click
from msgspec import structs
from sqlalchemy import text

from lodger.app import App
from lodger.channels.cli.common import json_option, print_json
from lodger.channels.cli.doctor_model import Finding, check_models
from lodger.channels.notify.checking import findings as notify_findings
from lodger.chat_apps import TRANSPORTS
from lodger.config import PREFIX, Settings, load_settings
from lodger.core.errors import LodgerError
from lodger.core.ports import State
from lodger.core.record import TurnRecord
from lodger.core.secrets import Redactor
from lodger.core.text import printable
from lodger.providers.factory import MemoryState
from lodger.tools.catalogue import ToolCatalogue
from lodger.tools.connections import statuses

LOW_DISK_BYTES = 200 * 10**6
RECENT_TURNS = 50
COLOURS = {"ok": "green", "warning": "yellow", "problem": "red"}


@click.command()
@click.option("--quick", is_flag=True, help="Don't measure the model's speed.")
@json_option
def doctor(quick: bool, as_json: bool) -> None:
    """Find problems, each with its fix. Exits 1 if there is one; a warning is not one."""
    sys.exit(1 if asyncio.run(_report(quick, as_json)) else 0)


async def _report(quick: bool, as_json: bool) -> int:
    problems = warnings = 0
    async for finding in _examine(quick):
        warnings += finding.level == "warning"
        problems += finding.level == "problem"
        if as_json:
            print_json(finding)
        else:
            level = click.style(f"{finding.level:<8}", fg=COLOURS[finding.level])
            click.echo(f"{level} {finding.topic:<9} {printable(finding.text)}")
    if not as_json:
        if warnings:
            click.echo(f"{warnings} warning{'' if warnings == 1 else 's'} above.")
        click.echo(f"{problems or 'No'} problem{'' if problems == 1 else 's'} found.")
    return problems


async def _examine(quick: bool) -> AsyncIterator[Finding]:
    try:
        settings = load_settings()
    except LodgerError as error:
        yield Finding("problem", "settings", str(error))
        return
    redact = Redactor(settings.secrets)
    # Apart from the app's own catalogue, which needs a working database.
    async with App(settings) as app, aclosing(ToolCatalogue(settings, redact)) as catalogue:
        async for finding in _check_all(app, catalogue, quick):
            yield structs.replace(finding, text=redact(finding.text))


async def _check_all(app: App, catalogue: ToolCatalogue, quick: bool) -> AsyncIterator[Finding]:
    """A part that fails is a finding, and the other parts are still checked."""
    settings = app.settings
    for finding in (*_check_settings(settings), *_check_skills(catalogue)):
        yield finding
    yield _check_sandbox(settings, catalogue)
    by_words = "by words only; `lodger setup --embeddings` adds meaning"
    yield Finding("ok", "search", "by words and meaning" if app.meaning.ready else by_words)
    state: State = MemoryState()
    recent: list[TurnRecord] = []
    try:
        yield _check_database(app)
        state, recent = app.store.state, app.store.records.last(RECENT_TURNS)
        for finding in (*_check_watches(app), *_check_chats(app)):
            yield finding
        for finding in await notify_findings(app):
            yield finding
    except LodgerError as error:
        yield Finding("problem", "database", str(error))
    for each in await statuses(settings):
        if each.state != "off":
            yield Finding("ok" if each.state == "ok" else "problem", each.name, each.text)
    checks = {"mcp": _check_mcp(catalogue), "model": check_models(settings, state, recent, quick)}
    for topic, findings in checks.items():
        try:
            async for finding in findings:
                yield finding
        except LodgerError as error:
            yield Finding("problem", topic, str(error))


def _check_settings(settings: Settings) -> Iterator[Finding]:
    home = settings.home
    yield Finding("ok", "settings", f"home {home}, time zone {settings.zone.key}")
    fields = (name for name in Settings.__struct_fields__ if name not in ("env", "member"))
    known = [PREFIX + name.upper() for name in fields]
    for name in sorted(settings.env):
        unknown = name.startswith(PREFIX) and name.upper() not in known
        if unknown and (close := difflib.get_close_matches(name, known, n=1, cutoff=0.8)):
            yield Finding("warning", "settings", f"{name} is ignored. Did you mean {close[0]}?")
    if home.stat().st_mode & 0o077:
        fix = f"Run: chmod 700 {home}"
        yield Finding("warning", "settings", f"Other users can look into the home. {fix}")
    if not os.access(settings.workspace, os.W_OK):
        fix = "Change its permissions, or set LODGER_WORKSPACE."
        yield Finding("problem", "settings", f"{settings.workspace} can't be written. {fix}")
    if (free := shutil.disk_usage(home).free) < LOW_DISK_BYTES:
        yield Finding("warning", "disk", f"Only {free // 10**6} MB are free. Free some space.")


def _check_chats(app: App) -> Iterator[Finding]:
    """With no request: `lodger status` shows how a connection is doing."""
    for row in (row for row in TRANSPORTS if row.is_set_up(app.settings)):
        from lodger.channels.chat.door import warnings_of

        if row.missing:
            yield Finding("problem", row.name, row.missing)
        elif owners := row.owners(app.settings):
            yield Finding("ok", row.name, f"set up for {', '.join(owners)}")
        else:
            yield Finding("warning", row.name, row.nobody)
        yield from (Finding("warning", row.name, each) for each in warnings_of(row, app.store))


def _check_sandbox(settings: Settings, catalogue: ToolCatalogue) -> Finding:
    if problem := catalogue.sandbox.problem:
        unasked = settings.approvals != "ask"
        effect = "Commands run unasked with your rights." if unasked else "Every command asks."
        return Finding("warning", "sandbox", f"{effect} {problem}")
    return Finding("ok", "sandbox", "bubblewrap works")


def _check_skills(catalogue: ToolCatalogue) -> Iterator[Finding]:
    problems = catalogue.problems()
    yield Finding("ok", "skills", f"{len(catalogue.skills.all())} loaded")
    for problem in problems:
        yield Finding(
            "problem", "skills" if problem in catalogue.skills.problems else "tools", problem
        )


def _check_database(app: App) -> Finding:
    db = app.store.db
    if db.is_sqlite and (verdict := db.rows(text("PRAGMA quick_check(1)"))[0][0]) != "ok":
        fix = "Bring back a backup with `lodger restore FILE`."
        return Finding(
            "problem", "database", f"{db} is damaged ({' '.join(verdict.split())}). {fix}"
        )
    with app.store.transaction():  # takes the write lock, which another program may hold
        return Finding("ok", "database", str(db))


def _check_watches(app: App) -> Iterator[Finding]:
    watches, hooks = app.planner.watches(), app.hooks.listed()
    for watch in watches:
        if watch.failure:
            fix = f"Mend that, or run `lodger watch remove {watch.id}`."
            yield Finding("problem", "watches", f"{watch.source}: {watch.failure} {fix}")
    if watches or hooks:
        count = f"{len(watches)} watched, {len(hooks)} by webhook"
        if app.planner.is_served():
            yield Finding("ok", "watches", count)
        else:
            yield Finding("warning", "watches", f"{count}, but no server runs. Run: lodger start")


async def _check_mcp(catalogue: ToolCatalogue) -> AsyncIterator[Finding]:
    for server in await catalogue.status():
        if server.state == "failed":
            fix = "Correct its entry in mcp.json, or remove it."
            yield Finding("problem", "mcp", f"{server.name}: {server.error.rstrip('.')}. {fix}")
        else:
            offer = f"{len(server.tools)} tools" if server.state == "ok" else "disabled"
            yield Finding("ok", "mcp", f"{server.name}: {offer}")
