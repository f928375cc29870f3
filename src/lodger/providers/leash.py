"""Bounds a reply, and says when to hang up on a model that loops, which on a CPU costs minutes."""

import time
from collections.abc import Callable

from msgspec import json, structs

from lodger.core.model import ModelInfo, Reply, Request
from lodger.recovery.repetition import loop_in

MOST_TOKENS = 8192  # asked of the owner's own server; a hosted one has its own limit
MOST_PIECES = 65_536  # of a stream whose request names no limit
GRACE_SECONDS = 3  # a reply that ends within this time was no burden
FIRST_LOOK = 12  # pieces; later looks grow rarer, so that all of them together take linear time


def bounded(request: Request, info: ModelInfo, is_private: bool) -> Request:
    """With a limit on its tokens, and streamed if only that can show a loop in good time."""
    if request.sampling.max_tokens or not is_private:
        return request
    most = min(info.context // 2, MOST_TOKENS)
    if not info.local:
        # Some servers refuse a limit that the prompt leaves no room for. The context is one then.
        size = _size(request)
        if size // 2 + most > info.context:
            return request
    sampling = structs.replace(request.sampling, max_tokens=most)
    return structs.replace(request, sampling=sampling, stream=request.stream or info.local)


def _size(request: Request) -> int:
    try:
        return len(json.encode(request))
    except UnicodeEncodeError:  # half a surrogate pair
        return len(repr(request))


class Leash:
    """Watches one reply's text, reasoning and calls as they grow."""

    def __init__(self, request: Request, reply_of: Callable[[str], Reply]) -> None:
        self._messages, self._reply_of = request.messages, reply_of
        self._most = 2 * (request.sampling.max_tokens or 0) or MOST_PIECES
        self._pieces: list[str] = []
        self._passed, self._next_look = 0, FIRST_LOOK
        self.is_holding = False
        self._deadline: float | None = None

    @property
    def is_overdue(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def feed(self, piece: str) -> str:
        """The text to pass on. A loop at its end is left to the `Reply`: a pipe can't unsay it."""
        self._pieces.append(piece)
        if (count := len(self._pieces)) >= self._next_look:
            self._next_look = count + max(FIRST_LOOK, count // 32)
            self._look()
        if self.is_holding:
            return ""
        free, self._passed = "".join(self._pieces[self._passed :]), count
        return free

    def _look(self) -> None:
        reply = self._reply_of(self.text)
        calls = "".join(call.name + call.arguments for call in reply.calls)
        loops = [loop_in(part, self._messages) for part in (reply.text, reply.reasoning, calls)]
        self.is_holding = loops[0] is not None
        if len(self._pieces) > self._most or any(loop and loop.is_certain for loop in loops):
            self._deadline = self._deadline or time.monotonic() + GRACE_SECONDS
        else:
            self._deadline = None
