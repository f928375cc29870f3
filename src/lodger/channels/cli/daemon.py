"""`lodger start`, `stop`, `restart`, `status` and `service install`."""

import os
import sys
from collections.abc import Callable, Iterator
from datetime import timedelta
from pathlib import Path

import click

from lodger.channels.cli.common import print_json
from lodger.config import USUAL_HOME, load_settings
from lodger.core.errors import LodgerError, UsageError
from lodger.core.messages import Json
from lodger.core.text import printable
from lodger.daemon import control, units
from lodger.daemon.files import RunFiles


def _address_options(command: Callable[..., None]) -> Callable[..., None]:
    host = click.option("--host", help="The address to listen on; 127.0.0.1 by default.")
    port = click.option("--port", type=int, help="The port; 18008 by default.")
    return host(port(command))


@click.command()
@_address_options
def start(host: str | None, port: int | None) -> None:
    """Start the server in the background, and print a sign-in link.

    It is restarted after a crash. If it runs already, this prints a fresh link.
    """
    files = _files()
    if not (files.supervision() or files.server_is_alive()):
        _prepare(host, port)
    _start(files, ["serve", *_flags(host, port)])


@click.command()
def stop() -> None:
    """Stop the server and the local model. Unfinished turns go on at the next start."""
    from lodger.providers.local.provision import stop_runtimes

    click.echo("Stopped the server." if control.stop(_files()) else "The server was not running.")
    if stop_runtimes():
        click.echo("Stopped the model runtime.")


@click.command()
@_address_options
def restart(host: str | None, port: int | None) -> None:
    """Restart the background server. The model stays loaded."""
    _prepare(host, port)  # a mistake in the settings leaves the old server running
    files, unit = _files(), units.systemd(load_settings()).path
    earlier = files.supervision()
    if not earlier and files.server_is_alive() and unit.exists():
        raise UsageError(f"systemd runs this server. Run `systemctl --user restart {unit.stem}`.")
    words = earlier.words if earlier else ["serve"]
    control.stop(files)
    _start(files, [*words, *_flags(host, port)])


@click.command()
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def status(as_json: bool) -> None:
    """Show how the server and its channels are doing. Exits 1 unless it runs."""
    report = control.report(_files())
    if as_json:
        print_json(report)
    else:
        click.echo(printable("\n".join(_describe(report))))
    sys.exit(0 if report["running"] else 1)


@click.group()
def service() -> None:
    """Start the server at boot, with systemd or launchd."""


@service.command()
@click.option(
    "--manager",
    type=click.Choice(["systemd", "launchd"], case_sensitive=False),
    default="launchd" if sys.platform == "darwin" else "systemd",
    help="This system's own by default.",
)
@click.option("--print", "only_print", is_flag=True, help="Print the unit, and write nothing.")
def install(manager: str, only_print: bool) -> None:
    """Write a systemd user unit or a launchd agent, and say how to turn it on."""
    settings = load_settings()
    unit = units.launchd(settings) if manager == "launchd" else units.systemd(settings)
    if only_print:
        click.echo(unit.text, nl=False)
    else:
        unit.path.parent.mkdir(parents=True, exist_ok=True)
        unit.path.write_text(unit.text, "utf-8", "surrogateescape")
        first = ["lodger stop"] if _files().supervision() else []
        steps = "".join(f"\n  {step}" for step in (*first, *unit.next_steps))
        click.echo(f"Wrote {unit.path}. To turn it on, run:{steps}")
        click.echo("While it runs, `lodger start` prints a sign-in link.")
    if names := units.left_behind():
        click.echo(
            f"The service won't see this shell's {', '.join(names)}. "
            f"Put what it needs in {settings.home / '.env'}.",
            err=True,
        )


def _files() -> RunFiles:
    """Without reading the settings, so that a server can be stopped when they are broken."""
    home = os.environ.get("LODGER_HOME") or USUAL_HOME
    return RunFiles(Path(os.path.expanduser(home.strip())).resolve())


def _flags(host: str | None, port: int | None) -> list[str]:
    given = {"host": host, "port": port}
    return [f"--{name}={value}" for name, value in given.items() if value is not None]


def _prepare(host: str | None, port: int | None) -> None:
    """A question or a download belongs in this terminal, and not in the log."""
    from lodger.channels.cli.first_run import ensure_model

    ensure_model(load_settings(host=host, port=port))


def _start(files: RunFiles, words: list[str]) -> None:
    started = control.start(files, words)
    server = files.listening()
    where = f" at {server.url} (pid {server.pid})" if server else ""
    click.echo(f"lodger is {'running' if started else 'already running'}{where}.")
    try:
        token = load_settings().token  # a first start has only now made it
        click.echo(
            f"Sign in, once: {control.request(files, 'POST', '/api/sign-in-links', token)['url']}"
        )
    except LodgerError as error:
        click.echo(f"There is no sign-in link. {error}", err=True)
    if started:
        click.echo(f"The log is {files.log}.")


def _describe(report: Json) -> Iterator[str]:
    if report["running"]:
        yield f"lodger is running at {report['url']} (pid {report['pid']})."
    elif report["state"] == "starting":
        yield "lodger is starting."
    else:
        yield "lodger is not running. `lodger start` starts it."
    if "version" in report:
        uptime = timedelta(seconds=int(report["uptimeSeconds"]))
        yield f"Version:   {report['version']}, up {uptime}"
        yield f"Model:     {report['model']}"
        yield (
            f"Waiting:   turns {report['unfinishedTurns']}, "
            f"approvals {report['pendingApprovals']}, deliveries {report['outbox']}"
        )
        for chat in report.get("chats", ()):  # a server from before an upgrade has none
            yield from _describe_chat(chat["title"], chat["status"])
    if report["restarts"]:
        yield f"Crashes:   {report['restarts']}"
    yield from (f"Problem:   {problem}" for problem in report.get("problems", ()))
    if report["log"]:
        yield f"Log:       {report['log']}"


def _describe_chat(title: str, status: Json | None) -> Iterator[str]:
    heading = f"{title}:".ljust(10)
    if status is None:
        yield f"{heading} not set up"
        return
    bot = f" as @{status['bot'].removeprefix('@')}" if status["bot"] else ""
    yield f"{heading} {status['state']}{bot}"
    if status["fault"]:
        yield f"           {status['fault']}"
    elif status["lastFault"]:
        yield f"           Last fault, at {status['lastFaultAt']}: {status['lastFault']}"
    yield from (f"           {warning}" for warning in status["warnings"])
    if status["lastStranger"]:
        yield f"           Ignored user {status['lastStranger']}, who is not an allowed user."
