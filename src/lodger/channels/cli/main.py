"""The command table. A command's module is imported only when it is used."""

import gc
import importlib
import os
import sys
from typing import TYPE_CHECKING

import click

from lodger import __version__
from lodger.core.errors import LodgerError, UsageError
from lodger.core.text import printable

if TYPE_CHECKING:
    from click.shell_completion import CompletionItem

# name: (module:attribute, help). The help stands here so that listing needs no import.
COMMANDS = {
    "chat": ("chat:chat", "Talk with the agent."),
    "ask": ("ask:ask", "Send one message and print the reply."),
    "setup": ("setup:setup", "Choose a model; connect a chat app, mail, a calendar or feeds."),
    "doctor": ("doctor:doctor", "Find problems, each with its fix."),
    "serve": ("serve:serve", "Run the web page, the API, chat apps and schedules."),
    "worker": ("worker:worker", "Run turns for a server that shares its PostgreSQL."),
    "start": ("daemon:start", "Start the server in the background."),
    "stop": ("daemon:stop", "Stop the server and the local model."),
    "restart": ("daemon:restart", "Restart the background server."),
    "status": ("daemon:status", "Show how the server and its channels are doing."),
    "service": ("daemon:service", "Start the server at boot, with systemd or launchd."),
    "undo": ("undo:undo", "Take back the last turn that changed something."),
    "redo": ("undo:redo", "Bring back what undo took away."),
    "log": ("log:log", "Show past turns."),
    "usage": ("usage:usage", "Show turns, tokens, time and cost by month."),
    "replay": ("replay:replay", "Explain how recovery treats an archived turn."),
    "conversations": (
        "conversations:conversations",
        "List, search, export or delete chats.",
    ),
    "people": ("people:people", "Add, list and remove the members of your household."),
    "approvals": ("approvals:approvals", "List and answer waiting approvals."),
    "rules": ("approvals:rules", "Grant, list and revoke what is always allowed."),
    "skills": ("skills:skills", "List and add skills."),
    "mcp": ("mcp:mcp", "List MCP servers and their tools."),
    "memory": ("memory:memory", "See and edit what the agent remembers."),
    "schedule": ("schedule:schedule", "Manage reminders and jobs."),
    "briefing": ("briefing:briefing", "Print your day, or have it sent every morning."),
    "watch": ("watch:watch", "Be told when a page, feed, file, command or mailbox changes."),
    "hook": ("hook:hook", "Let other programs start a task with a request."),
    "notify": ("notify:notify", "List and test the notification addresses."),
    "web": ("web:web", "Fetch a page or search, as the agent would."),
    "transcribe": ("voice:transcribe", "Turn a recording into text."),
    "eval": ("evaluate:evaluate", "Measure how good a model is as an agent."),
    "backup": ("data:backup", "Copy everything to one file."),
    "restore": ("data:restore", "Bring a backup back."),
    "completion": ("completion:completion", "Print a shell completion script."),
}


class LazyGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        module, _, attribute = COMMANDS[cmd_name][0].partition(":")
        loaded = importlib.import_module(f"lodger.channels.cli.{module}")
        command: click.Command = getattr(loaded, attribute)
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl([(name, text) for name, (_, text) in COMMANDS.items()])

    def shell_complete(self, ctx: click.Context, incomplete: str) -> list["CompletionItem"]:
        from click.shell_completion import CompletionItem

        names = [name for name in COMMANDS if name.startswith(incomplete)]
        items = [CompletionItem(name, help=COMMANDS[name][1]) for name in names]
        return items + click.Command.shell_complete(self, ctx, incomplete)


@click.group(
    cls=LazyGroup,
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(__version__, message="lodger %(version)s")
@click.pass_context
def cli(context: click.Context) -> None:
    """A personal AI agent that lives on your server. With no command it opens a chat."""
    if context.invoked_subcommand is None:
        from lodger.channels.cli.chat import chat

        context.invoke(chat)


def main() -> None:
    gc.set_threshold(20_000)  # start-up makes many objects and no garbage
    for stream in (sys.stdout, sys.stderr):
        if hasattr(stream, "reconfigure"):
            stream.reconfigure(errors="replace")
    try:
        cli(prog_name="lodger")
    except LodgerError as error:
        _fail(str(error), 2 if isinstance(error, UsageError) else 1)
    except OSError as error:
        where = (
            f": {os.fsdecode(error.filename)}" if isinstance(error.filename, str | bytes) else ""
        )
        _fail(f"{error.strerror or error}{where}. `lodger doctor` may say more.", 1)
    finally:
        gc.freeze()  # spares the exit a collection of everything that was imported


def _fail(message: str, code: int) -> None:
    click.echo(f"lodger: {printable(message)}", err=True)
    sys.exit(code)
