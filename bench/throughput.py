"""Many conversations at once through `lodger serve` on SQLite, against an instant model."""

import asyncio

import click

from bench.rig import cpu_seconds, memory_mib, reply_to, report, rig, timed
from tests.support.cluster import open_store

TARGET_TURNS_A_SECOND = 100
MOST_GROWTH = 1.1  # of memory, over the second half of the run


def script(session, turns):
    return [f"{session} line {number}" for number in range(turns)]


def is_faithful(store, session, turns):
    """Every message once and in order, each followed by its own reply."""
    said = script(session, turns)
    expected = [text for line in said for text in (line, reply_to(line))]
    stored = [message.text for message in store.conversations.messages(session)]
    return stored == expected and [r.user_input for r in store.records.each(session)] == said


async def measure(conversations, each):
    async with rig() as bench:
        server, done, memory = await bench.serve(), 0, []
        total, sessions = conversations * each, [f"c{n}" for n in range(conversations)]

        async def converse(session):
            """Two messages at a time, so that there is an order to keep."""
            nonlocal done
            client = bench.client()
            for number, line in enumerate(script(session, each), 1):
                if number % 2 and number < each:
                    await client.request("/api/turns", {"message": line, "sessionId": session})
                else:
                    await client.chat(line, session)
                if (done := done + 1) * 10 // total > len(memory):
                    memory.append(memory_mib(server))

        cpu = cpu_seconds(server)
        seconds = await timed(asyncio.gather(*map(converse, sessions)))
        cpu = cpu_seconds(server) - cpu
        with open_store(bench.home) as store:
            faulty = sum(not is_faithful(store, session, each) for session in sessions)
    figures = {
        "turns": total,
        "turns a second": round(total / seconds, 1),
        "server CPU a turn, ms": round(cpu / total * 1000, 2),
        "conversations with a turn lost, doubled or out of order": faulty,
        "memory at each tenth, MiB": memory,
    }
    flat = memory[-1] <= memory[len(memory) // 2 - 1] * MOST_GROWTH
    return figures, total / seconds >= TARGET_TURNS_A_SECOND and not faulty and flat


@click.command(help=__doc__)
@click.option("--conversations", default=200)
@click.option("--turns", default=10_000)
def main(conversations, turns):
    report(*asyncio.run(measure(conversations, turns // conversations)))


if __name__ == "__main__":
    main()
