"""The chat's input line: history, several lines, and completion of slash commands."""

from collections.abc import Awaitable, Callable
from pathlib import Path

from prompt_toolkit import PromptSession
from prompt_toolkit.completion import WordCompleter
from prompt_toolkit.history import FileHistory
from prompt_toolkit.key_binding import KeyBindings, KeyPressEvent
from prompt_toolkit.patch_stdout import patch_stdout

from lodger.core.secrets import Redactor


class RedactedHistory(FileHistory):
    def __init__(self, path: Path, redact: Redactor) -> None:
        path.touch(0o600)
        super().__init__(path)
        self._redact = redact

    def store_string(self, string: str) -> None:
        super().store_string(self._redact(string))


def line_editor(
    history: Path, commands: list[str], redact: Redactor
) -> Callable[[], Awaitable[str]]:
    keys = KeyBindings()

    @keys.add("enter")
    def send(event: KeyPressEvent) -> None:
        buffer = event.current_buffer
        if buffer.document.text_before_cursor.endswith("\\"):
            buffer.delete_before_cursor()
            buffer.newline()
        else:
            buffer.validate_and_handle()

    @keys.add("escape", "enter")
    def new_line(event: KeyPressEvent) -> None:
        event.current_buffer.newline()

    session: PromptSession[str] = PromptSession(
        [("bold", "\n> ")],
        multiline=True,
        prompt_continuation="  ",
        history=RedactedHistory(history, redact),
        completer=WordCompleter(commands, sentence=True),
        complete_while_typing=False,
        key_bindings=keys,
    )

    async def read() -> str:
        with patch_stdout():
            return await session.prompt_async()

    return read
