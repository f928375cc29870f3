"""`lodger replay`."""

import json
import os
from pathlib import Path

import click
import msgspec

from lodger.channels.cli.common import json_option, open_store, print_json
from lodger.core.errors import NotFoundError, UsageError
from lodger.core.record import TurnRecord, headline
from lodger.core.step import StepLog
from lodger.core.text import printable
from lodger.recovery.replay import FixtureStep, Replayed, ReplayedReply
from lodger.recovery.replay import replay as replay_step

RECENT_RECORDS = 100  # searched for the latest turn, since notices have no steps
EXCERPT = 300


@click.command()
@click.argument("turn", required=False, type=click.IntRange(1, 2**63 - 1))
@click.option("--session", metavar="NAME", help="Take the latest turn of this conversation.")
@click.option(
    "--export",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Also write the turn to a new file, as a test fixture.",
)
@json_option
def replay(turn: int | None, session: str | None, export: Path | None, as_json: bool) -> None:
    """Explain what recovery makes of a past turn.

    TURN is a number from `lodger log`; the default is the latest. No model is asked, and no tool
    runs.
    """
    turn, record, steps = _load(turn, session)
    replayed = [replay_step(step) for step in steps]
    if export:
        _export(export, [FixtureStep(s, r.verdict) for s, r in zip(steps, replayed, strict=True)])
    if as_json:
        for each in replayed:
            print_json(each)
        return
    click.secho(
        printable(f"Turn {turn}: {headline(record.user_input if record else '')}"), bold=True
    )
    for number, each in enumerate(replayed, 1):
        click.secho(f"Step {number}", bold=True)
        for line in _explained(each):
            click.echo(f"  {printable(line)}")
    if record:
        click.echo(f"At the time: {record.status}; recoveries: {_listed(record.recoveries)}")


def _load(turn: int | None, session: str | None) -> tuple[int, TurnRecord | None, list[StepLog]]:
    if turn and session:
        raise UsageError("Give either a turn's number or --session, not both.")
    with open_store() as store:
        if turn is None:
            recent = store.records.last(RECENT_RECORDS, session)
            turn = next((record.turn_id for record in reversed(recent) if record.turn_id), None)
        if turn is None or store.turns.find(turn) is None:
            raise NotFoundError("There is no such turn. `lodger log` lists the turns.")
        steps = [step for step in store.archive.steps(turn) if step.exchanges]
        if not steps:
            raise NotFoundError(
                f"The archive holds nothing of turn {turn}: it asked no model, or it is older "
                "than the steps that LODGER_ARCHIVE_STEPS keeps."
            )
        return turn, store.records.final(turn), steps


def _export(path: Path, cases: list[FixtureStep]) -> None:
    """The file holds a conversation, so only its owner may read it."""
    try:
        with open(path, "xb", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(msgspec.json.format(msgspec.json.encode(cases)) + b"\n")
    except OSError as error:
        raise UsageError(f"Can't write {path}: {error.strerror}. Choose another name.") from None
    click.echo(f"Wrote {path}. It holds the conversation: read it before you share it.", err=True)


def _explained(step: Replayed) -> list[str]:
    lines = [line for move in step.moves for line in _move(move)]
    verdict = step.verdict
    if verdict.status is None:
        lines.append("=> recovery would now send a request that the archive has no reply to")
    elif verdict.calls:
        lines += [f"=> would run {name} {_excerpt(args)}" for name, args in verdict.calls]
    else:
        lines.append(f"=> {verdict.status}: {_excerpt(verdict.text)}")
    if step.unused:
        lines.append(f"({step.unused} archived replies were not needed or no longer fit)")
    return lines


def _move(move: ReplayedReply) -> list[str]:
    if move.reply is None:
        lines = [f"error: {_excerpt(move.error)}"]
    else:
        reply = move.reply
        lines = [f"{reply.model or 'model'} said {_excerpt(reply.text)} (finish: {reply.finish})"]
        lines += [f"  reasoning: {_excerpt(reply.reasoning)}"] * bool(reply.reasoning)
        lines += [f"  native: {_excerpt(c.name)} {_excerpt(c.arguments)}" for c in reply.calls]
    lines += [f"  {finding}" for finding in move.findings]
    lines += [f"  trouble: {_listed(move.troubles)}"] * bool(move.troubles)
    return [*lines, f"  recovery: {_listed(move.recoveries)}"]


def _excerpt(value: object) -> str:
    text = json.dumps(value, ensure_ascii=False)
    return text if len(text) <= EXCERPT else f"{text[:EXCERPT]}…"


def _listed(names: tuple[str, ...]) -> str:
    return ", ".join(names) or "none"
