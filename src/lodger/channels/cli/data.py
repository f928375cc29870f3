"""`lodger backup` and `lodger restore`."""

import signal
import sys
from contextlib import closing
from pathlib import Path

import click

from lodger.channels.cli.common import log_warnings
from lodger.config import load_settings
from lodger.core.errors import ConflictError, StorageError
from lodger.core.secrets import Redactor
from lodger.core.text import printable


@click.command()
@click.argument("file", type=Path)
@click.option("--workspace/--no-workspace", default=True, help="Include the workspace's files.")
def backup(file: Path, workspace: bool) -> None:
    """Copy the database, settings, keys, skills, tools and workspace to FILE.

    It is safe while lodger runs. FILE is a .tar.gz that only you can read.
    """
    from lodger.store import schema
    from lodger.store.backup import write_backup
    from lodger.store.half_restored import check_not_half_restored
    from lodger.store.store import database_for

    settings = load_settings()
    log_warnings(Redactor(settings.secrets))
    check_not_half_restored(settings.home)
    _clean_up_on_signals()
    file = file.expanduser()
    with closing(database_for(settings)) as db:
        if not schema.stored_version(db):  # an older format is saved as it is
            schema.prepare(db, settings.home / "backups")
        try:
            write_backup(settings, db, file, workspace)
        except OSError as error:
            raise StorageError(
                f"Can't write {file}: {error.strerror}. Choose another place for the backup."
            ) from None
    click.echo(
        f"Wrote {printable(str(file))} ({file.stat().st_size / 2**20:.1f} MiB). It is not "
        "encrypted, and holds your conversations and any keys in .env: keep it private."
    )
    if file.resolve().is_relative_to(settings.workspace):
        click.echo("It is in the workspace, where the agent can read it. Move it.", err=True)


@click.command()
@click.argument("file", type=Path)
@click.option("--yes", "-y", is_flag=True, help="Don't ask before replacing data.")
def restore(file: Path, yes: bool) -> None:
    """Bring FILE back into this home and its database, SQLite or PostgreSQL.

    Whatever it replaces is first saved in the home's backups folder.
    """
    from lodger.service.machinery import is_in_use
    from lodger.store.half_restored import unfinished_restore
    from lodger.store.restore import Restoration, opened_backup
    from lodger.store.store import database_for

    settings = load_settings()
    log_warnings(Redactor(settings.secrets))
    _clean_up_on_signals()
    with (
        closing(database_for(settings)) as db,
        opened_backup(settings, file.expanduser()) as folder,
    ):
        restoration = Restoration(settings, db, folder)
        if restoration.replaces_data and sys.stdin.isatty() and not yes:
            question = f"Replace the data in {db} and {settings.home}? A copy of it is kept."
            click.confirm(question, abort=True, err=True)
        if is_in_use(db):
            raise ConflictError(
                f"Another lodger process is using {db}. "
                "Stop the server (`lodger stop`), its workers and any chat, then restore."
            )
        try:
            restoration.carry_out(file.expanduser())
        finally:
            for path in filter(Path.exists, restoration.kept):
                click.echo(f"What was here before is kept in {path}.")
            if problem := unfinished_restore(settings.home):
                click.echo(problem, err=True)
    click.echo(f"Restored {printable(str(file))} into {db}.")


def _clean_up_on_signals() -> None:
    """As after Ctrl-C. A signal that `nohup` ignores stays ignored."""
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
