"""Makes a photo fit for a model: upright, and no larger than a model can use."""

import io
import math
import re
import threading
from typing import TYPE_CHECKING

from lodger.core.errors import TooLargeError, UsageError
from lodger.core.messages import Image

if TYPE_CHECKING:
    from PIL.Image import Image as Picture

MAX_IMAGE_BYTES = 5 * 2**20  # the most that every provider takes
SHOWN_PIXELS, SHOWN_SIDE = 2_000_000, 4096  # by area, so that a tall screenshot stays legible
DECODED_PIXELS = 52_000_000  # up to four bytes of memory each
JPEG_PIXELS = 256_000_000  # a plain JPEG is decoded straight to a fraction of its size
JPEG_QUALITY = 88
_ORIENTATION = 0x0112  # the EXIF tag; 1 is upright
_SIGNS = {
    "PNG": rb"\x89PNG\r\n",
    "JPEG": rb"\xff\xd8\xff",
    "GIF": rb"GIF8[79]a",
    "WEBP": rb"(?s)RIFF....WEBP",
}
_one_at_a_time = threading.Lock()  # an album must not multiply the memory that one photo takes


def photo_for_model(name: str, data: bytes) -> Image | None:
    """None if the file is no image. One that already fits keeps its bytes. This blocks."""
    kind = next((kind for kind, sign in _SIGNS.items() if re.match(sign, data)), None)
    if kind is None:
        return None
    from PIL import Image as Pillow

    Pillow.MAX_IMAGE_PIXELS = None  # its own limit is below what a phone's camera makes
    try:
        with _one_at_a_time, Pillow.open(io.BytesIO(data), formats=[kind]) as picture:
            _refuse_bomb(name, picture, kind)
            size, whole = _shown_size(*picture.size), picture.size
            picture.draft(None, size)
            picture.load()
            is_upright = picture.getexif().get(_ORIENTATION, 1) not in range(2, 9)
            if size == whole and is_upright and len(data) <= MAX_IMAGE_BYTES:
                return Image(f"image/{kind.lower()}", data)
            return Image("image/jpeg", _as_jpeg(picture, size))
    except TooLargeError:
        raise
    except Exception:  # Pillow's decoders raise many kinds
        raise UsageError(
            f"The image {name} is damaged or incomplete. Save it again, or send another."
        ) from None


def _refuse_bomb(name: str, picture: "Picture", kind: str) -> None:
    """A small file can declare more pixels than the machine has memory."""
    is_plain_jpeg = kind == "JPEG" and not picture.info.get("progressive")
    most, (width, height) = JPEG_PIXELS if is_plain_jpeg else DECODED_PIXELS, picture.size
    if width * height > most:
        raise TooLargeError(
            f"The image {name} has {width:,} × {height:,} pixels, which is too many to open. "
            f"Scale it to under {most // 10**6} megapixels."
        )


def _shown_size(width: int, height: int) -> tuple[int, int]:
    scale = min(1, math.sqrt(SHOWN_PIXELS / (width * height)), SHOWN_SIDE / max(width, height))
    return max(1, int(width * scale)), max(1, int(height * scale))


def _as_jpeg(picture: "Picture", size: tuple[int, int]) -> bytes:
    """Without its metadata, such as where it was taken."""
    from PIL import Image as Pillow
    from PIL import ImageOps

    if picture.mode.startswith("I"):  # 16 bits of grey, which a conversion would clip to white
        picture = picture.point(lambda value: value / 256).convert("L")
    mode = "RGBA" if picture.has_transparency_data else "RGB"
    picture = picture if picture.mode == mode else picture.convert(mode)
    small = ImageOps.exif_transpose(picture.resize(size, reducing_gap=2))
    page = Pillow.new("RGB", small.size, "white")
    page.paste(small, mask=small if mode == "RGBA" else None)
    page.save(saved := io.BytesIO(), "JPEG", quality=JPEG_QUALITY)
    return saved.getvalue()
