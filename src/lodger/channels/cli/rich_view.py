"""A turn for people: streamed Markdown, tool activity, and a clock while the model reads."""

import time

from rich.console import Console, ConsoleOptions, RenderResult
from rich.live import Live
from rich.markdown import Markdown
from rich.segment import SegmentLines
from rich.spinner import Spinner

from lodger.channels.cli.plain_view import activity
from lodger.core.events import Asking, Done, Event, Retract, Text
from lodger.core.text import printable

FRAMES_PER_SECOND = 4  # drawing competes with the model for the CPU


def markdown(text: str) -> Markdown:
    from markdown_it import MarkdownIt

    source = printable(text)
    rendered = Markdown("", hyperlinks=False)
    # With HTML on, rich would drop every <tag> from a reply without a word.
    parser = MarkdownIt("commonmark", {"html": False}).enable(["strikethrough", "table"])
    rendered.parsed = parser.parse(source)
    for token in rendered.parsed:
        for child in token.children or ():
            if child.type == "softbreak":  # a poem or a command's output keeps its lines
                child.type = "hardbreak"
    return rendered


class RichView:
    def __init__(self, streamed: bool = True) -> None:
        self._console, self._side = Console(), Console(stderr=True)
        self._streamed, self._text = streamed, ""
        self._began = time.monotonic()
        self._spinner = Spinner("dots", style="dim")
        self._live = Live(
            self, console=self._console, transient=True, refresh_per_second=FRAMES_PER_SECOND
        )
        self._live.start()

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        if self._text.strip():
            lines = console.render_lines(
                markdown(self._text), options.update(height=None), pad=False
            )
            yield SegmentLines(lines[-max(console.height - 2, 1) :], new_lines=True)
        else:
            self._spinner.update(text=f"[dim]{time.monotonic() - self._began:.0f} s; Ctrl-C stops")
            yield self._spinner

    def show(self, event: Event) -> None:
        if isinstance(event, Text):
            self._text += event.text if self._streamed else ""
            return
        if isinstance(event, Retract):
            self._text = ""
        line = activity(event)
        if line or isinstance(event, Asking | Done):
            self._live.stop()
        if isinstance(event, Done):
            self._console.print(markdown(event.record.response))
        if line:
            self._side.print(line, style="dim", markup=False, highlight=False)
        if not isinstance(event, Asking | Done):
            self._live.start()

    def close(self) -> None:
        self._live.stop()
