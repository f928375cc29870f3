"""Random `kill -9` under load. On PostgreSQL the victim is the server or one of two workers."""

import asyncio
import random
import time
from collections import Counter
from contextlib import ExitStack, closing

import click

from bench.rig import reply_to, report, rig
from tests.support.cluster import open_store
from tests.support.postgres import Postgres

CONVERSATIONS = 20
MOST_BETWEEN_KILLS = 12  # messages; a count, so that a slow machine gets as much work done


async def converse(client, session, accepted, over, chance):
    """One message in three runs a command. A request that is cut off is sent again, by its key."""
    while not over.is_set():
        name = f"{session}-{len(accepted)}"
        line = f"run {name}" if chance.random() < 1 / 3 else f"say {name}"
        body = {"message": line, "sessionId": session, "approvals": "grant"}
        await client.insist("/api/turns", body, name)
        accepted.append(line)
        await client.insist("/api/chat", body, name)


def count(accepted):
    return sum(map(len, accepted.values()))


async def measure(kills, url, chance):
    async with rig(database_url=url, sandbox=False, model_slots=4) as bench:
        bench.forking = True
        starters = [bench.serve, bench.work, bench.work] if url else [bench.serve]
        processes = [await start() for start in starters]
        accepted, over = {f"c{n}": [] for n in range(CONVERSATIONS)}, asyncio.Event()
        load = asyncio.gather(
            *(converse(bench.client(), *talk, over, chance) for talk in accepted.items())
        )
        began = time.monotonic()
        for _ in range(kills):
            # One kill in four comes at once, while the last one's turns are being resumed.
            more = 0 if chance.random() < 1 / 4 else chance.randint(1, MOST_BETWEEN_KILLS)
            enough = count(accepted) + more
            while count(accepted) < enough and not load.done():
                await asyncio.sleep(0.01)
            await asyncio.sleep(chance.uniform(0, 0.1))
            victim = chance.randrange(len(processes))
            processes[victim].kill()
            processes[victim].wait()
            processes[victim] = await starters[victim]()
        over.set()
        await load
        figures, holds = judge(bench, accepted, kills)
        return figures | {"seconds": round(time.monotonic() - began)}, holds


def judge(bench, accepted, kills):
    with open_store(bench.home) as store:
        records = {session: list(store.records.each(session)) for session in accepted}
    every = [record for own in records.values() for record in own]
    answered = {r.user_input for r in every if reply_to(r.user_input) in r.response}
    calls = [(r.user_input[4:], call.status) for r in every for call in r.tool_calls]
    ran = Counter((bench.home.workspace / "ran.txt").read_text().split())
    faults = {
        "set aside": sum(record.status != "ok" for record in every),
        "unanswered": sum(line not in answered for own in accepted.values() for line in own),
        "conversations with a turn doubled or out of order": sum(
            [record.user_input for record in records[name]] != own for name, own in accepted.items()
        ),
        "commands run twice": sum(count > 1 for count in ran.values()),
        "commands reported done but never run": sum(s == "ok" and not ran[n] for n, s in calls),
        "tracebacks": bench.tracebacks(),
    }
    figures = {
        "kills": kills,
        "messages accepted": count(accepted),
        "commands by outcome": dict(Counter(status for _, status in calls)),
    }
    return figures | faults, not any(faults.values())


@click.command(help=__doc__)
@click.option("--database", type=click.Choice(["sqlite", "postgresql"]), default="sqlite")
@click.option("--kills", default=100)
@click.option("--seed", default=1)
def main(database, kills, seed):
    with ExitStack() as stack:
        url = ""
        if database == "postgresql":
            url = stack.enter_context(closing(Postgres(durable=True))).new_database()
        report(*asyncio.run(measure(kills, url, random.Random(seed))))


if __name__ == "__main__":
    main()
