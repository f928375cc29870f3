"""Time and peak memory of one voice message: `python -m bench.transcribe [MODEL] [RUNS]`.

Needs the `voice` extra and espeak-ng. Each run starts the child process and loads the model.
"""

import resource
import statistics
import subprocess
import sys
import tempfile
import time

from lodger.config import load_settings
from lodger.voice import transcribe
from lodger.voice.audio import WHISPER_RATE, decode

WORDS = (
    "Please remind me tomorrow morning to call the doctor, and add milk, bread and coffee "
    "to the shopping list before the weekend."
)


def main(model: str = "base", runs: str = "5") -> None:
    sound = subprocess.check_output(["espeak-ng", "-v", "en-us", "-s", "140", "--stdout", WORDS])
    with tempfile.TemporaryDirectory() as home:
        settings = load_settings(home=home, whisper_model=model)
        times = []
        for _ in range(int(runs)):
            began = time.perf_counter()
            heard = transcribe(settings, sound)
            times.append(time.perf_counter() - began)
    peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
    print(f"{model}: {len(decode(sound)) / WHISPER_RATE:.1f} s of speech")
    print(
        f"median {statistics.median(times):.1f} s, peak {peak:.0f} MiB (more on a first download)"
    )
    print(heard)


if __name__ == "__main__":
    main(*sys.argv[1:])
