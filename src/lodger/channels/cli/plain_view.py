"""A turn for pipes and scripts: the reply alone on standard output, all else on standard error."""

import sys

import click

from lodger.channels.append_only import AppendOnly
from lodger.channels.cli.common import print_json
from lodger.channels.cli.waits import WaitLine
from lodger.core.events import Called, Calling, Done, Event, Progress, Retract, Text, Waiting
from lodger.core.record import call_in_words, headline
from lodger.core.text import printable, printable_json


def activity(event: Event) -> str:
    """A line about anything that is not the reply; empty if there is nothing to tell."""
    match event:
        case Calling(call):
            line = f"→ {call_in_words(call)}"
        case Called(result) if result.status != "ok":
            line = f"  {result.status}: {headline(result.text, 160)}"
        case Progress(text):
            line = text
        case Done(record):
            line = "\n".join(f"File: {path}" for path in record.files)
        case _:
            line = ""
    return printable(line)


class PlainView:
    def __init__(self, as_json: bool, live: bool, structured: bool = False) -> None:
        """`structured`: the reply is JSON, and must stay so."""
        self._as_json, self._live = as_json, live and not as_json
        self._out = AppendOnly(self._write)
        self._escape = printable_json if structured else printable
        self._held = ""
        self._wait = WaitLine()

    def show(self, event: Event) -> None:
        if line := activity(event):
            click.secho(line, dim=True, err=True)
        if isinstance(event, Waiting) and event.text and sys.stderr.isatty():  # and no log
            self._wait.hear(event)
            click.secho(str(self._wait), dim=True, err=True)
        if isinstance(event, Text | Retract) and self._live:
            self._out.feed(event)
        elif isinstance(event, Done) and self._as_json:
            print_json(event.record)
        elif isinstance(event, Done):
            if not self._live:
                self._out.feed(Text(event.record.response))
            self._out.close()
            if not event.record.response.endswith("\n"):
                self._write("\n")

    def close(self) -> None:
        pass

    def _write(self, text: str) -> None:
        text = self._held + text
        self._held = "\r" if text.endswith("\r") else ""  # it may be half of a line's end
        sys.stdout.write(self._escape(text.removesuffix("\r")))
        sys.stdout.flush()
