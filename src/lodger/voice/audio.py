"""Reads and writes sound with the FFmpeg that PyAV carries."""

import io
from contextlib import suppress

import av
import numpy as np
from numpy.typing import NDArray

from lodger.core.errors import UsageError
from lodger.voice import check_length

WHISPER_RATE = 16_000
OPUS_RATE = 48_000
# FFmpeg also reads playlists, which would open other files and addresses.
FORMATS = "ogg,matroska,webm,mov,mp4,mp3,wav,flac,aac,aiff,amr,asf,caf"
NOT_SOUND = "That is not a recording that lodger can read. Use OGG, WebM, MP3, M4A, FLAC or WAV."


def decode(data: bytes) -> NDArray[np.float32]:
    """Mono at Whisper's rate. The length is counted as it is read, since a header may lie."""
    pieces, count = [], 0
    options = {"format_whitelist": FORMATS, "protocol_whitelist": "none"}
    resampler = av.AudioResampler("flt", "mono", WHISPER_RATE)
    with (
        suppress(av.FFmpegError, ValueError),  # a recording that is cut short gives what it has
        av.open(io.BytesIO(data), "r", options=options, metadata_errors="ignore") as container,
    ):
        for frame in container.decode(audio=0) if container.streams.audio else ():
            for piece in resampler.resample(frame):
                pieces.append(piece.to_ndarray().reshape(-1))
                count += piece.samples
            check_length(count / WHISPER_RATE)
    if not pieces:
        raise UsageError(NOT_SOUND)
    return np.concatenate(pieces).astype(np.float32, copy=False)


def encode_opus(pcm: bytes, rate: int) -> bytes:
    """16-bit mono samples as a voice message."""
    frame = av.AudioFrame.from_ndarray(np.frombuffer(pcm, np.int16).reshape(1, -1), "s16", "mono")
    frame.sample_rate = rate
    output = io.BytesIO()
    with av.open(output, "w", "ogg") as container:
        stream = container.add_stream("libopus", OPUS_RATE, layout="mono", bit_rate=32_000)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    return output.getvalue()
