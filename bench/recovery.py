"""What recovery costs: `python -m bench.recovery [--size BYTES]`.

Times are CPU time of a whole step, stream gate included, against a model that answers at once.
Exits 1 if an ordinary reply takes 1 ms or a hostile one a second.
"""

import argparse
import statistics
import sys
import time

from tests.recovery.spellings import MARKED, spell
from tests.recovery.steps import native, ran, step

PROSE = (
    "The backup finished at 03:12 and took about four minutes. Two folders were skipped, because "
    "they had not changed since Monday.\n\n- **photos**: 1,204 files\n- **mail**: 86 files\n\n"
    "The disk is 61% full, so there is room for about five more weeks. Ask me for a report."
)
HISTORY = ran("read_file", PROSE * 4, path="backup.log")
ORDINARY = {
    "prose": PROSE,
    "native call": native("read_file", {"path": "a.txt"}),
    "call written as text": f"One moment.\n{spell(MARKED[0])}",
}
HOSTILE = (
    "[",
    "{",
    "(",
    "<",
    "`",
    '"',
    " ",
    "\n",
    "a",
    "[{",
    '{"a":',
    '{"args": 1} ',
    '{"name": "exec", "arguments": ',
    "<tool_call>",
    "<think>",
    "x <think>",
    "</think>",
    "<|x|>",
    "<function=exec><parameter=command>",
    "<exec><a>",
    "<exec><command></command>",
    "<function=exec><parameter=command>a</parameter></function> b </parameter>",
    "<parameter=a><![CDATA[exec()",
    "<parameter=a>exec()",
    "[Calling exec with\n",
    "(a\n",
    "f(a='exec()",
    "<pad>",
    "[abc] ",
    "Hi.\nUser: ",
    "exec(",
    "exec ",
    "```\n",
    "`exec()` ",
    "> exec()\n",
    "I've saved ",
    PROSE,
)
CHUNK = 1024


def seconds(reply: object, chunks: int, runs: int) -> float:
    times = []
    for _ in range(runs):
        started = time.process_time()
        step(reply, "Sorry.", chunks=chunks, history=HISTORY)
        times.append(time.process_time() - started)
    return statistics.median(times)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1_000_000)
    size = parser.parse_args().size
    print(f"{'ordinary reply':40}{'whole':>10}{'by tokens':>12}")
    ordinary = []
    for name, reply in ORDINARY.items():
        whole, streamed = (seconds(reply, chunks, 201) for chunks in (len(PROSE), 4))
        ordinary.append(whole)
        print(f"{name:40}{whole * 1000:7.2f} ms{streamed * 1000:9.2f} ms")
    sizes = (size // 4, size // 2, size)
    print(f"\n{'repeated up to (bytes)':40}" + "".join(f"{n:>10,}" for n in sizes))
    hostile = []
    for unit in HOSTILE:
        row = [seconds(unit * (n // len(unit)), CHUNK, 1) for n in sizes]
        hostile.append(row[-1])
        print(f"{unit[:36]!r:40}" + "".join(f"{each:8.3f} s" for each in row), flush=True)
    print(f"\nslowest: ordinary {max(ordinary) * 1000:.2f} ms, hostile {max(hostile):.3f} s")
    return int(max(ordinary) >= 0.001 or max(hostile) >= 1)


if __name__ == "__main__":
    sys.exit(main())
