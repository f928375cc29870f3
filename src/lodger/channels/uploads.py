"""Files that the owner sends, on any channel."""

import itertools
import os
import re
from contextlib import suppress
from pathlib import Path

from msgspec import structs

from lodger.channels.photos import photo_for_model
from lodger.core.errors import TooLargeError
from lodger.core.messages import Image
from lodger.core.text import one_line, storable
from lodger.core.turn import Submission
from lodger.safe_files import open_folder

FOLDER = "uploads"  # what is read from here taints the conversation
MAX_UPLOAD_BYTES = 25 * 2**20
AUDIO_SUFFIXES = frozenset({".wav", ".ogg", ".oga", ".opus", ".mp3", ".m4a", ".flac", ".weba"})


def accept_upload(workspace: Path, name: str, data: bytes) -> tuple[str, Image | None]:
    """Its path, and a photo as the model will see it. An image that is unfit is not saved."""
    _check_size(data)
    photo = photo_for_model(one_line(name, 80), data)
    return save_upload(workspace, name, data), photo


def save_upload(workspace: Path, name: str, data: bytes) -> str:
    """Keep a file under a safe, unused name, and return its path within the workspace."""
    _check_size(data)
    safe = Path(
        re.sub(r"[^\w.-]+", "_", re.split(r"[/\\]", storable(name))[-1]).strip("._-") or "file"
    )
    with open_folder(workspace / FOLDER, create=True) as folder:
        for number in itertools.count(1):
            free = f"{safe.stem[:48]}{f'-{number}' if number > 1 else ''}{safe.suffix[:12]}"
            with suppress(FileExistsError):
                handle = os.open(free, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600, dir_fd=folder)
                break
    with open(handle, "wb") as file:
        file.write(data)
        file.flush()
        os.fsync(handle)
    return f"{FOLDER}/{free}"


def with_upload(submission: Submission, path: str, photo: Image | None) -> Submission:
    """Name a saved upload in a message. A photo also goes to the model as an image."""
    images = (*submission.images, photo) if photo else submission.images
    return structs.replace(submission, uploads=(*submission.uploads, path), images=images)


def _check_size(data: bytes) -> None:
    if len(data) > MAX_UPLOAD_BYTES:
        raise TooLargeError(
            f"The file is over {MAX_UPLOAD_BYTES >> 20} MiB. Copy it into the workspace instead."
        )
