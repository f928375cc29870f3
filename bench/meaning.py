"""What the embedding model earns and costs. It asks no language model.

python -m bench.meaning

Each fifth of the worked examples is left out of training, and sorted to moves by the rest.
"""

import asyncio
import resource
import time

from msgspec import structs

from bench.real_model import scratch_settings
from lodger.app import App
from lodger.guided.ranking import Ranker

FOLDS = 5


def without_fold(moves, fold):
    def kept(move):
        return tuple(each for at, each in enumerate(move.examples) if at % FOLDS != fold)

    return [structs.replace(move, examples=kept(move)) for move in moves]


async def measure(settings):
    async with App(settings) as app:
        moves = app.repertoire(await app.catalogue.offer(())).moves
        began = time.perf_counter()
        Ranker(app.meaning, moves).rank("Hello", False)
        seconds = time.perf_counter() - began
        memory = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 1024
        places = []
        for fold in range(FOLDS):
            ranker = Ranker(app.meaning, without_fold(moves, fold))
            for move in moves:
                for example in move.examples[fold::FOLDS]:
                    places.append(list(ranker.rank(example.request, False).odds).index(move.verb))
        first, three = (sum(place < n for place in places) / len(places) for n in (1, 3))
        by = "meaning" if app.meaning.ready else "words"
        print(f"by {by}: of {len(places)} examples, {first:.0%} first, {three:.0%} in the top 3")
        print(f"  ready in {seconds:.1f} s, at {memory} MiB")


def main():
    with scratch_settings() as settings:
        asyncio.run(measure(structs.replace(settings, embedding_model="none")))
        asyncio.run(measure(settings))


if __name__ == "__main__":
    main()
