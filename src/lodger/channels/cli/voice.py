"""`lodger transcribe`."""

import sys
from pathlib import Path

import click

from lodger import voice
from lodger.config import load_settings
from lodger.core.errors import UsageError
from lodger.core.text import printable


@click.command()
@click.argument("file", type=click.Path(path_type=Path, allow_dash=True))
@click.option("--model", help="A Whisper size, repository or folder.")
def transcribe(file: Path, model: str | None) -> None:
    """Turn a recording into text, on this machine. FILE may be - for standard input.

    The first use of a model downloads it.
    """
    settings = load_settings(whisper_model=model)
    try:
        with sys.stdin.buffer if str(file) == "-" else file.expanduser().open("rb") as recording:
            data = recording.read(voice.MAX_AUDIO_BYTES + 1)
    except OSError as error:
        raise UsageError(f"Can't read {file}: {error.strerror}. Check the path.") from None
    click.echo(printable(voice.transcribe(settings, data)))
