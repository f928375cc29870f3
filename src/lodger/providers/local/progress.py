"""Tells the owner, on standard error, what is being fetched and how far it is."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Advance = Callable[[int, int], None]  # bytes done, and bytes in all


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


def size(count: float) -> str:
    return f"{count / 1e9:.1f} GB" if count >= 1e9 else f"{max(1, count / 1e6):.0f} MB"


@contextmanager
def bar(label: str) -> Iterator[Advance]:
    """A live bar on a terminal; a line for every tenth elsewhere."""
    if not sys.stderr.isatty():
        yield _in_lines(label)
        return
    from rich import progress
    from rich.console import Console

    columns = (
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.DownloadColumn(),
        progress.TransferSpeedColumn(),
        progress.TimeRemainingColumn(),
    )
    with progress.Progress(*columns, console=Console(stderr=True)) as display:
        task = display.add_task(label, total=None)
        yield lambda done, total: display.update(task, completed=done, total=total)


def _in_lines(label: str) -> Advance:
    shown = -1

    def advance(done: int, total: int) -> None:
        nonlocal shown
        tenths = min(10, done * 10 // max(total, 1))
        if tenths > shown:
            shown = tenths
            say(f"{label} [{'#' * tenths:-<10}] {tenths * 10}% of {size(total)}")

    return advance
