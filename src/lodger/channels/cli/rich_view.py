"""A turn for people: streamed Markdown, tool activity, and a clock while the model reads."""

import time

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner

from lodger.channels.cli.drawing import draw
from lodger.channels.cli.plain_view import activity
from lodger.channels.cli.waits import WaitLine
from lodger.channels.markdown.blocks import parse
from lodger.core.events import Asking, Done, Event, Retract, Text, Waiting

FRAMES_PER_SECOND = 4  # drawing competes with the model for the CPU
PREVIEW_CHARS = 20_000


class RichView:
    def __init__(self, streamed: bool = True) -> None:
        self._console, self._side = Console(), Console(stderr=True, emoji=False)
        self._streamed, self._text = streamed, ""
        self._began = time.monotonic()
        self._wait = WaitLine()
        self._spinner = Spinner("dots", style="dim")
        self._live = Live(
            self, console=self._console, transient=True, refresh_per_second=FRAMES_PER_SECOND
        )
        self._live.start()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if (latest := self._text[-PREVIEW_CHARS:]).strip():
            height = max(console.height - 2, 1)
            yield SegmentLines(draw(parse(latest)[-height:], console)[-height:], new_lines=True)
        if (wait := str(self._wait)) or not latest.strip():
            clock = f"{time.monotonic() - self._began:.0f} s; Ctrl-C stops"
            self._spinner.update(text=f"[dim]{wait} ({clock})" if wait else f"[dim]{clock}")
            yield self._spinner

    def show(self, event: Event) -> None:
        self._wait.hear(event)
        if isinstance(event, Waiting):
            return
        if isinstance(event, Text):
            self._text += event.text if self._streamed else ""
            return
        if isinstance(event, Retract):
            self._text = ""
        line = activity(event)
        if line or isinstance(event, Asking | Done):
            self._live.stop()
        if isinstance(event, Done):
            lines = draw(parse(event.record.response), self._console, coloured=True)
            self._console.print(SegmentLines(lines, new_lines=True), crop=False)
        if line:
            self._side.print(line, style="dim", markup=False, highlight=False)
        if not isinstance(event, Asking | Done):
            self._live.start()

    def close(self) -> None:
        self._live.stop()
