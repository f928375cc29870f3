"""Text as people, editors and models really produce it."""

import codecs
import hashlib
import json
import math
import re

import msgspec

SAMPLE_BYTES = 2**20
QUESTION_MARKS = ("?", "\uff1f", "\u061f")
# A short text fits many encodings equally well, so each has a handicap, the larger the rarer it is.
_ENCODINGS = {
    **dict.fromkeys(("utf_8", "utf_16", "utf_32"), -math.inf),
    "cp1252": 0.0,
    **dict.fromkeys(("gb18030", "cp932"), 0.65),
    **dict.fromkeys(("cp949", "big5", "euc_jp"), 0.69),
    # These have letters where cp1252 has £ or €, and letters always look tidier than signs.
    "cp1251": 0.7,
    **dict.fromkeys(("koi8_r", "cp1253", "cp1254", "cp1255", "cp1256"), 0.73),
    "cp1250": 0.8,
}
_ENCODINGS_WITH_NULS = {
    **dict.fromkeys(("utf_16", "utf_32"), -math.inf),
    "utf_8": 0.0,
    "utf_16_le": 1.0,
    "utf_16_be": 1.01,
}
_WORST_SCORE = 1.5
_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_UNSEEN = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2066-\u2069\ufeff\U000e0000-\U000e007f]"
)


def detect_encoding(head: bytes) -> str | None:
    """The encoding of a file that starts with `head`, or None if none fits."""
    from charset_normalizer import from_bytes

    sample = _sample(head)
    handicaps = _ENCODINGS_WITH_NULS if b"\0" in sample else _ENCODINGS
    # With a threshold, valid UTF-8 that looks untidy, such as "20°C", would be dropped.
    # With ASCII as a candidate, the library stops early, and takes "200°C" for Japanese.
    matches = from_bytes(
        sample, cp_isolation=list(handicaps), threshold=math.inf, preemptive_behaviour=False
    )
    scores = [
        (match.chaos - match.coherence / 10 + handicaps[encoding], encoding)
        for match in matches
        for encoding in match.could_be_from_charset
    ]
    score, encoding = min(scores, default=(math.inf, ""))
    return None if score > _WORST_SCORE else encoding.replace("_", "-")


def _sample(head: bytes) -> bytes:
    if len(head) >= SAMPLE_BYTES:  # cut inside a character, it would fit no multi-byte encoding
        ends = (end for end in range(SAMPLE_BYTES, 0, -4) if head[end - 1] < ord("0"))
        head = head[: next(ends, 0)]
    if b"\0" in head or head.startswith((codecs.BOM_LE, codecs.BOM_BE)):
        return head
    # ASCII fits every encoding, and would drown the few lines and fields that tell them apart.
    fields = head.replace(b",", b"\n").replace(b";", b"\n").splitlines()
    return b"\n".join(field for field in fields if not field.isascii())


def decode_text(data: bytes) -> str:
    """A settings or skill file as text with Unix line ends, whatever editor saved it."""
    text = data.decode(detect_encoding(data) or "utf-8", "replace")
    return text.lstrip("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def is_question(text: str) -> bool:
    return any(mark in text for mark in QUESTION_MARKS)


def storable(text: str) -> str:
    """Without the lone surrogates that UTF-8 refuses and the NULs that PostgreSQL refuses."""
    if not text.isascii():
        text = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return text.replace("\0", "\ufffd")


def to_json(value: object) -> str:
    try:
        return msgspec.json.encode(value).decode()
    except UnicodeEncodeError:  # a lone surrogate, from a model or a file name
        return storable(json.dumps(msgspec.to_builtins(value), ensure_ascii=False))


def one_line(text: str, width: int = 150) -> str:
    """A stranger's text, with nothing in it that a model would read and a person would not see."""
    return clipped(" ".join(_UNSEEN.sub(" ", storable(text)).split()), width)


def clipped(text: str, width: int) -> str:
    return text if len(text) <= width else text[: width - 1] + "…"


def digest(content: str | bytes, length: int = 64) -> str:
    """SHA-256 in hex. Digests are stored, so a caller's `length` must never change."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    return hashlib.sha256(data).hexdigest()[:length]


def printable(text: str) -> str:
    """Shows control characters, so that foreign text can't repaint or reorder the terminal."""
    return _CONTROLS.sub(lambda match: ascii(match[0])[1:-1], text.replace("\r\n", "\n"))


def printable_json(document: str) -> str:
    """The same value. JSON's own rules escape only some of the control characters."""
    return _CONTROLS.sub(lambda match: f"\\u{ord(match[0]):04x}", document.replace("\r", ""))
