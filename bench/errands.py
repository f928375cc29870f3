"""Runs an errand checker on the configured model, and counts what its turns cost in tokens.

LODGER_MODEL=ollama/NAME python -m bench.errands CHECKER --lodger {lodger}

`{lodger}` becomes a program that stands for `lodger`, and notes the record of each `ask --json`.
Only a server that counts cached tokens, as llama-server does, shows what is read anew.
"""

import json
import shlex
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

NOTING = """#!/bin/sh
[ "$1" = ask ] || exec {python} -m lodger "$@"
{python} -m lodger "$@" | tee -a {records}
"""


def main():
    if not sys.argv[1:]:
        sys.exit(__doc__)
    with tempfile.TemporaryDirectory() as folder:
        program, records = Path(folder, "lodger"), Path(folder, "records")
        quoted = {"python": shlex.quote(sys.executable), "records": shlex.quote(str(records))}
        program.write_text(NOTING.format(**quoted))
        program.chmod(0o700)
        subprocess.run([word.replace("{lodger}", str(program)) for word in sys.argv[1:]])
        turns = [json.loads(line)["usage"] for line in records.read_text().splitlines()]
    read = statistics.median(turn["inputTokens"] - turn["cachedTokens"] for turn in turns)
    written = statistics.median(turn["outputTokens"] for turn in turns)
    print(f"median of {len(turns)} turns: {read:.0f} tokens read anew, {written:.0f} written")


if __name__ == "__main__":
    main()
