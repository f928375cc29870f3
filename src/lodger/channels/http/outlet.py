"""What one event stream has yet to send."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator

import msgspec

from lodger.channels.http.errors import HttpError
from lodger.core.text import to_json
from lodger.service.background import Bell

SLICE_BYTES = 2**16
BEHIND_BYTES = 2**19  # from here on, producers leave out what they can make up for later
MAX_BYTES = 2**22
PROMISE_BYTES = 500  # about what an event that is not made yet takes
FELL_BEHIND = "This client fell too far behind. Connect again, and read the conversations anew."


class Outlet:
    """A large event is shared with other streams, and is encoded only as the client takes it."""

    def __init__(self) -> None:
        self.bell = Bell()
        self.is_waiting = False  # for the client to read
        self._queue: deque[tuple[bytes | Iterator[bytes], int]] = deque()
        self._size = 0

    @property
    def is_empty(self) -> bool:
        return not self._queue

    @property
    def is_behind(self) -> bool:
        return self.is_waiting and self._size > BEHIND_BYTES

    def write(self, event: object) -> None:
        """Text goes as it is, and anything else as JSON."""
        frame = _frame(event)
        small = len(frame) <= SLICE_BYTES
        # One event of any size must be able to pass.
        self._add(frame if small else _sliced(event), min(len(frame), BEHIND_BYTES + 1))

    def write_later(self, make: Callable[[], Iterable[object]]) -> None:
        """Events that are made only when the client has read up to here."""

        def pieces() -> Iterator[bytes]:
            for event in make():
                yield from _sliced(event)

        self._add(pieces(), PROMISE_BYTES)

    def end_with(self, text: str) -> None:
        self._queue.append((_frame(text), 0))

    def take(self) -> bytes:
        """The next bytes to send; none once all are sent."""
        taken = bytearray()
        while self._queue and len(taken) < SLICE_BYTES:
            first = self._queue[0][0]
            piece = first if isinstance(first, bytes) else next(first, b"")
            taken += piece
            if piece is first or not piece:
                self._size -= self._queue.popleft()[1]
        return bytes(taken)

    def _add(self, pieces: bytes | Iterator[bytes], size: int) -> None:
        if self.is_waiting and self._size > MAX_BYTES:
            raise HttpError(503, FELL_BEHIND, code="fell_behind")
        self._queue.append((pieces, size))
        self._size += size
        self.bell.ring()


def _frame(event: object) -> bytes:
    return f"data: {event if isinstance(event, str) else to_json(event)}\n\n".encode()


def _sliced(event: object) -> Iterator[bytes]:
    yield b"data: "
    yield from map(str.encode, _json_pieces(msgspec.to_builtins(event)))
    yield b"\n\n"


def _json_pieces(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield '"'
        for start in range(0, len(value), SLICE_BYTES):
            yield to_json(value[start : start + SLICE_BYTES])[1:-1]
        yield '"'
    elif isinstance(value, dict):
        yield "{"
        for number, (key, item) in enumerate(value.items()):
            yield f"{',' if number else ''}{to_json(key)}:"
            yield from _json_pieces(item)
        yield "}"
    elif isinstance(value, list | tuple):
        yield "["
        for number, item in enumerate(value):
            yield from [","] if number else []
            yield from _json_pieces(item)
        yield "]"
    else:
        yield to_json(value)
