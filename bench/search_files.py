"""`search_files` over many notes: the first indexing, then warm searches with the freshness scan.

python -m bench.search_files [--notes 10000]
"""

import argparse
import os
import random
import statistics
import sys
import tempfile
import time

import numpy as np

from bench.search import vocabulary
from lodger.config import load_settings
from lodger.meaning.meaning import Meaning
from lodger.tools.search.index import FileIndex

TARGET_MS = 200
RUNS = 15
WIDTH = 384


class StandIn:
    """Random vectors, which cost as much to search as real ones."""

    def __init__(self, name, ready=True):
        self.name, self.ready = name, ready
        self._rng = np.random.default_rng(1)

    def vectors(self, texts):
        rows = self._rng.standard_normal((len(texts), WIDTH), np.float32)
        return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def timed(work, *args):
    """Milliseconds on the clock and of CPU."""
    wall, cpu = time.perf_counter(), time.process_time()
    work(*args)
    return (time.perf_counter() - wall) * 1000, (time.process_time() - cpu) * 1000


def report(name, runs):
    wall, cpu = map(statistics.median, zip(*runs, strict=True))
    print(f"{name:44} {wall:8.0f} ms {cpu:8.0f} ms of CPU")
    return cpu


def finish(index):
    while index.catch_up(60):
        pass


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--notes", type=int, default=10_000)
    count = parser.parse_args().notes
    rng = random.Random(1)
    words, weights = vocabulary(rng)

    def phrase(least, most):
        return " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(least, most)))

    queries = [phrase(2, 6) for _ in range(RUNS)]
    with tempfile.TemporaryDirectory() as home:
        kept = {name: os.environ[name] for name in ("HOME", "XDG_CACHE_HOME") if name in os.environ}
        settings = load_settings(kept | {"LODGER_HOME": home, "LODGER_OFFLINE": "true"})
        for number in range(count):
            file = settings.workspace / f"folder{number % 100}" / f"note{number}.md"
            file.parent.mkdir(exist_ok=True)
            file.write_text("\n".join(phrase(5, 12) for _ in range(rng.randint(1, 8))))
        print(f"{count:,} notes; searches are medians of {RUNS}")
        index = FileIndex(settings, StandIn("none", ready=False))
        report("first indexing, words only", [timed(finish, index)])
        medians = [report("search by words", [timed(index.search, each) for each in queries])]
        file.write_text(phrase(5, 12))
        report("one search by words, after an edit", [timed(index.search, queries[0])])

        model = Meaning(settings)
        finish(FileIndex(settings, StandIn(model.name)))
        source = "real" if model.ready else "random"
        print(f"The notes' vectors are random stand-ins, and the queries' are {source}.")
        index = FileIndex(settings, model if model.ready else StandIn(model.name))
        report("first search with meaning", [timed(index.search, queries[0])])
        medians.append(report("search with meaning", [timed(index.search, q) for q in queries]))
    sys.exit(max(medians) >= TARGET_MS)


if __name__ == "__main__":
    main()
