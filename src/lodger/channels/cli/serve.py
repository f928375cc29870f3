"""`lodger serve`."""

import asyncio
import json
import logging
import os
import secrets
import signal
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import click
from msgspec import structs

from lodger import __version__
from lodger.app import App
from lodger.channels.cli.common import RedactingFormatter
from lodger.channels.cli.first_run import ensure_model
from lodger.channels.http.credentials import CODE_SECONDS, sign_in_link
from lodger.channels.http.listener import listen
from lodger.channels.server import Server
from lodger.config import Settings, load_settings
from lodger.core.errors import UsageError
from lodger.core.secrets import Redactor
from lodger.file_locks import try_lock
from lodger.service.watchdog import watchdog

SHORT_TOKEN_CHARS = 16
LOCK_TRIES = 5  # `lodger status` holds the lock for an instant when it looks

log = logging.getLogger("lodger")


@click.command()
@click.option("--host", help="The address to listen on; 127.0.0.1 by default.")
@click.option("--port", type=int, help="The port; 18008 by default, and 0 takes any free one.")
def serve(host: str | None, port: int | None) -> None:
    """Run the web page, the API, chat apps and schedules."""
    settings = load_settings(host=host, port=port)
    with _sole_server(settings), listen(settings.host, settings.port) as listening:
        asyncio.run(_serve(_with_token(ensure_model(settings)), listening))
        signal.signal(signal.SIGTERM, signal.SIG_IGN)  # a supervisor may send a second one


async def _serve(settings: Settings, listening: socket.socket) -> None:
    async with App(settings) as app:
        _log_to_stderr(app.redact)
        server = Server(app, listening)
        for number in (signal.SIGINT, signal.SIGTERM):
            asyncio.get_running_loop().add_signal_handler(number, server.stop)
        url = server.site.url
        log.info("lodger %s is serving %s with %s", __version__, url, settings.model)
        if len(settings.token) < SHORT_TOKEN_CHARS:
            log.warning("LODGER_TOKEN is short enough to guess. Unset it to get a strong one.")
        link = sign_in_link(url, server.site.credentials.new_code())
        click.echo(f"Sign in, once, within {CODE_SECONDS // 60} minutes: {link}")
        with _announced(settings.home / "run" / "server.json", url), watchdog():
            await server.run()
        log.info("lodger has stopped")


def _with_token(settings: Settings) -> Settings:
    if settings.token:
        return settings
    from lodger.config_edit import save_setting

    token = secrets.token_hex(32)
    path = save_setting(settings.home, "token", token)
    click.echo(f"Made a token for the API. It is LODGER_TOKEN in {path}.", err=True)
    return structs.replace(settings, token=token)


@contextmanager
def _sole_server(settings: Settings) -> Iterator[None]:
    """Live events don't cross processes on SQLite, so there a home has one server."""
    (settings.home / "run").mkdir(exist_ok=True)
    with (settings.home / "run" / "server.lock").open("a") as lock:
        for _ in range(LOCK_TRIES):
            if try_lock(lock) or settings.database_url.startswith("postgres"):
                break
            time.sleep(0.05)
        else:
            raise UsageError(
                f"A server is already running for {settings.home}. "
                "`lodger status` shows it, and `lodger stop` ends it."
            )
        yield


@contextmanager
def _announced(path: Path, url: str) -> Iterator[None]:
    draft = path.with_suffix(f".{os.getpid()}")
    draft.write_text(json.dumps({"pid": os.getpid(), "url": url}))
    draft.replace(path)
    try:
        yield
    finally:
        path.unlink(missing_ok=True)


def _log_to_stderr(redact: Redactor) -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(RedactingFormatter(redact, "%(asctime)s %(levelname)s %(message)s"))
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    log.setLevel(logging.INFO)
