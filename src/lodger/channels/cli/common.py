"""What the commands share."""

import logging
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from typing import TYPE_CHECKING, TypeVar

import click
import msgspec

from lodger.config import Settings, load_settings
from lodger.core.secrets import Redactor
from lodger.core.text import printable, printable_json

if TYPE_CHECKING:
    from lodger.store.store import Store

T = TypeVar("T")

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON Lines.")


def print_json(value: object) -> None:
    click.echo(printable_json(msgspec.json.encode(value).decode()).encode())


def print_list(
    items: Iterable[T], as_json: bool, columns: Callable[[T], Sequence[object]], empty: str
) -> None:
    """Every `list` command: JSON Lines, or aligned columns."""
    if as_json:
        for item in items:
            print_json(item)
        return
    rows = [[printable(" ".join(str(cell).split())) for cell in columns(item)] for item in items]
    if not rows:
        click.echo(empty, err=True)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


@contextmanager
def open_store() -> Iterator["Store"]:
    from lodger.store.store import Store

    settings = load_settings()
    with closing(Store(settings, Redactor(settings.secrets))) as store:
        yield store


def server_url(settings: Settings) -> str:
    """Where the server listens, or would."""
    from lodger.daemon.files import RunFiles

    running = RunFiles(settings.home).listening()
    host = f"[{settings.host}]" if ":" in settings.host else settings.host
    return running.url if running else f"http://{host}:{settings.port}"


class RedactingFormatter(logging.Formatter):
    def __init__(self, redact: Redactor, layout: str, tracebacks: bool = True) -> None:
        super().__init__(layout)
        self._redact, self._tracebacks = redact, tracebacks

    def format(self, record: logging.LogRecord) -> str:
        if record.exc_info and not self._tracebacks:
            record.exc_text = repr(record.exc_info[1])
        return printable(self._redact(super().format(record)))


def log_warnings(redact: Redactor) -> None:
    """For terminal commands: warnings on standard error, one line each."""
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(redact, "lodger: %(message)s", tracebacks=False))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
