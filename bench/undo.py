"""What undo adds to a command, by the size of the workspace, and to a turn that only talks.

python -m bench.undo [--files 10000] [--runs 15]

Each command runs through a real server, and is compared with one under `LODGER_UNDO_MIB=0`, where
nothing looks at the workspace.
"""

import argparse
import asyncio
import os
import statistics
import time
from contextlib import closing
from pathlib import Path

from bench.rig import report, rig

TARGET_MS = 100
PER_FOLDER = 20
ONLY_ECHO = "run #"  # the rest of the rig's command becomes a comment


def cpu_ms(process):
    """Of all its threads, those that have ended too."""
    fields = Path(f"/proc/{process.pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) * 1000 / os.sysconf("SC_CLK_TCK")


async def measure(files, runs, **settings):
    """Milliseconds: the first command, a later one (median), and a later one's CPU (mean)."""
    async with rig(**settings) as made:
        for number in range(files):
            made.home.write(f"folder{number // PER_FOLDER}/note{number}.md", f"{number}\n" * 200)
        server, times = await made.serve(), []
        with closing(made.client()) as client:
            for number in range(runs):
                await client.chat(f"hello {number}", "talk")
            untouched = not (made.home.path / "undo").exists()
            for number in range(runs + 1):
                began = time.perf_counter()
                record = await client.request("/api/chat", {"message": ONLY_ECHO})
                times.append((time.perf_counter() - began) * 1000)
                assert [call["status"] for call in record["toolCalls"]] == ["ok"], record
                if number == 0:
                    cpu = cpu_ms(server)
        return times[0], statistics.median(times[1:]), (cpu_ms(server) - cpu) / runs, untouched


async def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--files", type=int, default=10_000)
    parser.add_argument("--runs", type=int, default=15)
    options = parser.parse_args()
    _, plain, plain_cpu, _ = await measure(0, options.runs, undo_mib=0)
    figures, extra = {"a command without undo, ms": round(plain)}, {}
    for files in (0, options.files, options.files * 3):
        first, later, cpu, untouched = await measure(files, options.runs)
        extra[files] = later - plain
        figures[f"{files:,} files"] = (
            f"{later - plain:.0f} ms more ({cpu - plain_cpu:.0f} ms of CPU); "
            f"the first command, which copies them, {first - plain:.0f} ms more"
        )
    growth = extra[options.files * 3] / extra[options.files]
    figures["three times the files cost, times"] = round(growth, 1)
    figures["turns that only talk left undo's store unopened"] = untouched
    report(figures, extra[options.files] < TARGET_MS and growth <= 3.3 and untouched)


if __name__ == "__main__":
    asyncio.run(main())
