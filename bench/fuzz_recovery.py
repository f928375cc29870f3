"""Fuzzes recovery's parsers: `python -m bench.fuzz_recovery [--seconds N] [--seed N]`.

Prints the first seed of each kind of failure. `--seed N --seconds 0` runs that one again.
"""

import argparse
import random
import sys
import time
import traceback

from tests.recovery.properties import CHECKS

SLOW = 1.0  # seconds of CPU for one case


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=600)
    parser.add_argument("--seed", type=int, default=random.randrange(10**9))
    options = parser.parse_args()
    deadline = time.monotonic() + options.seconds
    seed, failures, kinds = options.seed, 0, set()
    while seed == options.seed or time.monotonic() < deadline:
        for check in CHECKS:
            started = time.process_time()
            try:
                check(random.Random(seed))
                assert time.process_time() - started < SLOW, "too slow"
            except Exception as error:
                failures += 1
                place = traceback.extract_tb(error.__traceback__)[-1]
                if (kind := (check, place.filename, place.lineno)) not in kinds:
                    kinds.add(kind)
                    print(
                        f"{check.__name__}, seed {seed}: {error!a} at line {place.lineno}",
                        flush=True,
                    )
        seed += 1
    cases = (seed - options.seed) * len(CHECKS)
    print(f"{cases} cases from {options.seed}, {time.process_time():.0f} s CPU: {failures} failed")
    return int(failures > 0)


if __name__ == "__main__":
    sys.exit(main())
