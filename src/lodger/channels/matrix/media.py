"""Files to and from the homeserver. In an encrypted room it gets only their ciphertext."""

import asyncio
import mimetypes
import re

import msgspec
from nio.crypto import decrypt_attachment
from nio.exceptions import EncryptionError

from lodger.channels.chat.transport import RefusedError, Upload
from lodger.channels.matrix.client import MatrixClient
from lodger.channels.matrix.errors import network
from lodger.core.errors import TooLargeError
from lodger.core.messages import Json

CHUNK_BYTES = 2**16
PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_ADDRESS = re.compile(r"mxc://([\w\[][\w.:\[\]-]*)/([\w-]+)", re.ASCII)


async def download(client: MatrixClient, ref: str, most_bytes: int) -> bytes:
    file = msgspec.json.decode(ref)
    if not (place := _ADDRESS.fullmatch(str(file.get("url")))):
        raise RefusedError("The message does not say where on the Matrix server its file is.")
    data = bytearray()
    async with await client.get("v1", "media", "download", *place.groups()) as response:
        with network():
            async for chunk in response.content.iter_chunked(CHUNK_BYTES):
                data += chunk
                if len(data) > most_bytes:
                    raise TooLargeError(
                        f"The file is over {most_bytes >> 20} MiB. "
                        "Copy it into the workspace instead."
                    )
    if "key" not in file:
        return bytes(data)
    try:
        secrets = file["key"]["k"], file["hashes"]["sha256"], file["iv"]
        return bytes(await asyncio.to_thread(decrypt_attachment, bytes(data), *secrets))
    except (EncryptionError, LookupError, TypeError, ValueError, AttributeError):
        raise RefusedError("The file can't be decrypted: it does not match its key.") from None


async def upload(client: MatrixClient, file: Upload, encrypt: bool) -> Json:
    """Returns the content of the message that shows it."""
    # Synapse hangs up on a file that is too large, which would look like a passing failure.
    most = (await client.get_json("v1", "media", "config")).get("m.upload.size")
    if isinstance(most, int) and file.size > most:
        raise RefusedError(f"The Matrix server takes no file over {most / 2**20:g} MiB.")
    kind = "audio/ogg" if file.voice else mimetypes.guess_type(file.name)[0]
    kind = kind or "application/octet-stream"
    stored, keys = await client.upload(
        lambda *_: file.file, kind, None if encrypt else file.name, encrypt, filesize=file.size
    )
    content: Json = {
        "msgtype": "m.audio" if file.voice else "m.image" if kind in PICTURES else "m.file",
        "body": file.caption or file.name,
        "filename": file.name,
        "info": {"mimetype": kind, "size": file.size},
    }
    if file.voice:
        content |= {"org.matrix.msc3245.voice": {}, "org.matrix.msc1767.audio": {}}
    place = {"url": stored.content_uri}
    return content | ({"file": keys | place} if encrypt else place)
