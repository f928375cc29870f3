"""Full-text search over many messages, from the commonest word to none at all.

python -m bench.search [--messages 100000] [--conversation 200] [--database-url postgresql://...]

The database must be empty.
"""

import argparse
import itertools
import random
import statistics
import sys
import tempfile
import time
from contextlib import closing

from lodger.config import load_settings
from lodger.core.messages import UserMessage
from lodger.core.secrets import Redactor
from lodger.store.store import Store

TARGET_MS = 50
RUNS = 15


def vocabulary(rng):
    """Made-up words, commonest first, with the weights of Zipf's law."""
    syllables = [consonant + vowel for consonant in "bdfgklmnprtvz" for vowel in "aiou"]
    made = ("".join(rng.choices(syllables, k=rng.randint(2, 4))) for _ in range(40_000))
    words = list(dict.fromkeys(made))
    return words, list(itertools.accumulate(1 / rank for rank in range(1, len(words) + 1)))


def fill(store, count, each, words, weights, rng):
    han = [chr(0x4E00 + offset) for offset in range(500)]

    def message():
        if rng.random() < 0.1:
            return "".join(rng.choices(han, cum_weights=weights[:500], k=40))
        return " ".join(rng.choices(words, cum_weights=weights, k=rng.randint(5, 60)))

    for start in range(0, count, each):
        batch = [UserMessage(message()) for _ in range(min(each, count - start))]
        with store.transaction():
            store.conversations.ensure(f"c{start}", "")
            store.conversations.append(f"c{start}", 0, batch)
    if not store.db.is_sqlite:
        store.db.run("ANALYZE messages")  # as autovacuum does within a minute


def timed(search, query):
    began = time.perf_counter()
    hits = search(query)
    return (time.perf_counter() - began) * 1000, len(hits)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=100_000)
    parser.add_argument("--conversation", type=int, default=200, help="messages in each")
    parser.add_argument("--database-url", default="")
    args = parser.parse_args()
    rng = random.Random(1)
    words, weights = vocabulary(rng)
    queries = {
        "commonest word": words[0],
        "two common words": f"{words[1]} {words[2]}",
        "middling word": words[60],
        "rare word": words[5000],
        "eight words, never together": " ".join(words[4**power] for power in range(8)),
        "Chinese": "\u4e00\u4e01",
        "two letters typed": words[0][:2],
        "half a rare word": words[5000][:-1],
        "absent word": "xylophone",
    }
    with tempfile.TemporaryDirectory() as home:
        settings = load_settings({"LODGER_HOME": home, "LODGER_DATABASE_URL": args.database_url})
        with closing(Store(settings, Redactor())) as store:
            if store.conversations.recent(1):
                sys.exit("That database holds conversations. Name an empty one.")
            fill(store, args.messages, args.conversation, words, weights, rng)
            print(f"{args.messages:,} messages; median and worst of {RUNS} runs")
            medians = []
            for search in (store.search.messages, store.search.conversations):
                print(f"\n{search.__name__}")
                for name, query in queries.items():
                    times, hits = zip(*(timed(search, query) for _ in range(RUNS)), strict=True)
                    medians.append(statistics.median(times))
                    print(f"{name:28} {medians[-1]:6.1f} ms {max(times):6.1f} ms {hits[0]:3} hits")
    sys.exit(max(medians) >= TARGET_MS)


if __name__ == "__main__":
    main()
