"""The mail tool on a large inbox: seconds, and bytes that the server sends. Needs Dovecot.

python -m bench.mailbox [--messages 50000]
"""

import argparse
import asyncio
import random
import re
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

from lodger.config import load_settings
from lodger.core.tools import ToolContext
from lodger.core.turn import Submission, Turn
from lodger.tools.mail.tool import mail_tools
from tests.support import eventually
from tests.support.mail_servers import Dovecot

TARGET_KB = 100
CALLS = {
    "unread": ({"action": "unread"}, "unread mails"),
    "a word in every mail": ({"query": "regards"}, "older ones"),
    "a sender": ({"query": "Sender77"}, "From: Sender77"),
    "two words of one old mail": ({"query": "Dana boiler"}, "on Thursday"),
    "the same, and a word of none": ({"query": "Dana boiler quokka"}, "on Thursday"),
    "a word of none": ({"query": "quokka"}, "No mail"),
}


def fill(inbox, count):
    """Every tenth mail is unread. Returns the bytes written."""
    rng, size = random.Random(1), 0
    words = [
        "".join(rng.choices("bdfgklmnprtvaiou", k=rng.randint(3, 9))) + "x" for _ in range(9999)
    ]
    inbox.deliver("The man comes on Thursday.", subject="Boiler", seen=True)
    for number in range(1, count):
        sender = f"Sender{rng.randrange(500)}"
        lines = "\n".join(" ".join(rng.choices(words, k=10)) for _ in range(40))
        head = f"From: {sender} <{sender}@example.org>\nSubject: {rng.choice(words)}\n"
        name = f"{2_000_000_000 + number}.bench:2,{'S' * bool(number % 10)}"
        size += (inbox.maildir / "cur" / name).write_text(f"{head}\n{lines}\nRegards\n")
    inbox.messages(criteria="DRAFT")  # the server takes stock now, and not in a measured call
    return size


def bytes_sent(server):
    """For each connection that has ended."""
    log = (server.folder / "log").read_text()
    return [int(figure) for figure in re.findall(r"Logged out in=\d+ out=(\d+)", log)]


async def measure(server, inbox, home):
    settings = load_settings({"LODGER_HOME": home, **inbox.env()})
    [tool] = mail_tools(settings, time.time)
    turn = Turn(1, Submission("bench", ""), 0.0)
    context = ToolContext(turn, Path(home), False, 4000, frozenset(), None, None)
    eventually(lambda: len(bytes_sent(server)) == 2)  # those of `fill`
    for at, (name, (args, expected)) in enumerate(CALLS.items(), 2):
        began = time.perf_counter()
        output = await tool.prepare(args, context).run()
        seconds = time.perf_counter() - began
        assert expected in output.text, output.text
        [sent] = eventually(lambda at=at: bytes_sent(server)[at:])
        print(f"{name:30} {seconds:6.2f} s {sent / 1000:7.1f} kB")
    return max(bytes_sent(server)[2:]) / 1000


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--messages", type=int, default=50_000)
    count = parser.parse_args().messages
    with closing(Dovecot()) as server, tempfile.TemporaryDirectory() as home:
        inbox = server.new_inbox()
        print(f"{count:,} mails, {fill(inbox, count) / 10**6:.0f} MB, with no full-text index")
        most = asyncio.run(measure(server, inbox, home))
    print(f"At most {most:.1f} kB a call; the target is {TARGET_KB}.")
    return most > TARGET_KB


if __name__ == "__main__":
    sys.exit(main())
