"""Real images, and those that a scripted model was shown."""

import base64
import io
import json
import random
import re
import struct
import zlib
from functools import cache

from PIL import Image

ORIENTATION, CAMERA = 0x0112, 0x0110


def saved(picture, kind, **options):
    picture.save(data := io.BytesIO(), kind, **options)
    return data.getvalue()


def image(kind, size=(8, 6), mode="RGB", color="red", **options):
    return saved(Image.new(mode, size, color), kind, **options)


@cache
def phone_photo():
    """Over 6 MB and held upright, so it is stored on its side. Its top is red."""
    grain = Image.frombytes("L", (4032, 3024), random.Random(1).randbytes(4032 * 3024))
    picture, exif = grain.convert("RGB"), Image.Exif()
    picture.paste("red", (0, 0, 500, 3024))
    exif.update({ORIENTATION: 6, CAMERA: "Phone"})
    return saved(picture, "JPEG", quality=80, exif=exif)


def bomb():
    """A PNG of a few bytes that declares 60,000 by 60,000 pixels."""
    small = image("PNG")
    header = b"IHDR" + struct.pack(">II", 60_000, 60_000) + small[24:29]
    return small[:12] + header + struct.pack(">I", zlib.crc32(header)) + small[33:]


def shown_to(model):
    """The images in its last request."""
    found = re.findall(r"data:image/\w+;base64,([^\"]+)", json.dumps(model.requests[-1].body))
    return [Image.open(io.BytesIO(base64.b64decode(each))) for each in found]
