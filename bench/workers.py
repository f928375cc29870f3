"""Four workers against one, on PostgreSQL: a model with 1 s of latency, and one slot a worker."""

import asyncio
from contextlib import closing

import click

from bench.rig import report, rig, timed
from tests.support.postgres import Postgres

TARGET_RATIO = 3.5


async def turns_a_second(bench, label, conversations, each):
    async def converse(session):
        with closing(bench.client()) as client:
            for number in range(each):
                await client.chat(f"line {number}", session)

    load = asyncio.gather(*(converse(f"{label}-{n}") for n in range(conversations)))
    return conversations * each / await timed(load)


async def measure(url, each):
    async with rig(latency=1, database_url=url, model_slots=1) as bench:
        await bench.serve()
        rates = []
        for added, workers in ((1, 1), (3, 4)):
            await asyncio.gather(*(bench.work() for _ in range(added)))
            await turns_a_second(bench, f"warm{workers}", 2 * workers, 1)
            rates.append(await turns_a_second(bench, f"timed{workers}", 4 * workers, each))
    one, four = rates
    figures = {
        "turns a second, 1 worker": round(one, 2),
        "turns a second, 4 workers": round(four, 2),
        "ratio": round(four / one, 2),
    }
    return figures, four / one >= TARGET_RATIO


@click.command(help=__doc__)
@click.option("--turns", default=6, help="In each conversation; there are four for each worker.")
def main(turns):
    with closing(Postgres(durable=True)) as postgres:
        report(*asyncio.run(measure(postgres.new_database(), turns)))


if __name__ == "__main__":
    main()
