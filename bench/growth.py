"""Start-up and a turn with 100,000 stored turns, against 10,000. The two take turns to be timed."""

import asyncio
import statistics
import time
from collections import defaultdict
from contextlib import closing

import click

from bench.rig import cpu_seconds, report, rig, timed
from lodger.store.tables import conversations, messages, records, turns
from tests.support.cluster import open_store

MOST_RATIO = 1.2
TURNS_A_CONVERSATION = 50
TURNS_A_START = 40


async def fill(bench, stored):
    """One real conversation, and copies of its rows."""
    server = await bench.serve()
    with closing(bench.client()) as client:
        for number in range(TURNS_A_CONVERSATION):
            await client.chat(f"what is on the shopping list for day {number}", "c0")
    server.terminate()
    server.wait()
    last = stored // TURNS_A_CONVERSATION - 1
    numbers = f"WITH RECURSIVE copy(n) AS (SELECT 1 UNION SELECT n + 1 FROM copy WHERE n < {last})"
    with open_store(bench.home) as store, store.transaction():
        for table in (conversations, messages, turns, records):
            key = "id" if table is conversations else "session_id"
            kept = [column.name for column in table.c if column.name not in ("id", key)]
            copied = [
                f"turn_id + n * {TURNS_A_CONVERSATION}" if c == "turn_id" else c for c in kept
            ]
            store.db.run(
                f"{numbers} INSERT INTO {table.name} ({key}, {', '.join(kept)}) "
                f"SELECT 'c' || n, {', '.join(copied)} FROM copy, {table.name} "
                f"WHERE {key} = 'c0' ORDER BY n, id"
            )


async def sample(bench, session, samples):
    began = time.perf_counter()
    server = await bench.serve()
    samples["start-up"].append(time.perf_counter() - began)
    samples["start-up, CPU"].append(cpu_seconds(server))
    with closing(bench.client()) as client:
        for number in range(TURNS_A_START):
            cpu = cpu_seconds(server)
            samples["turn"].append(await timed(client.chat(f"the list for day {number}", session)))
            samples["turn, CPU"].append(cpu_seconds(server) - cpu)
    server.terminate()
    server.wait()


async def measure(stored, starts):
    async with rig() as small, rig() as large:
        await asyncio.gather(fill(small, stored // 10), fill(large, stored))
        few, many = defaultdict(list), defaultdict(list)
        for number in range(starts):
            await sample(small, f"c{number}", few)
            await sample(large, f"c{number}", many)
    medians = {name: [statistics.median(own[name]) * 1000 for own in (few, many)] for name in few}
    figures = {
        f"median {name}": f"{a:.1f} ms, and {b:.1f} ms with {stored:,} turns: {b / a:.2f}x"
        for name, (a, b) in medians.items()
    }
    return figures, all(b / a <= MOST_RATIO for a, b in medians.values())


@click.command(help=__doc__)
@click.option("--stored", default=100_000)
@click.option("--starts", default=7)
def main(stored, starts):
    report(*asyncio.run(measure(stored, starts)))


if __name__ == "__main__":
    main()
