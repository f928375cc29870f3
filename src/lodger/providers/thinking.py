"""What a model's thinking asks of later requests: room for it, and only signatures that hold."""

import re

from msgspec import structs

from lodger.core.messages import AssistantMessage, Message
from lodger.core.model import ModelInfo, Reply, Request
from lodger.providers.faults import WireError

MOST_ROOM = 8192  # tokens
_STALE = re.compile(
    r"signature|encrypted.content|thinking.{0,80}cannot be modified|required following item",
    re.IGNORECASE,
)


class Thinking:
    def __init__(self) -> None:
        self._stale: set[int] = set()
        self._thinks = False

    def fitted(self, request: Request, info: ModelInfo) -> Request:
        """A request's `max_tokens` is meant for the answer, but servers count thinking too."""
        if self._stale:
            request = structs.replace(request, messages=tuple(map(self._sound, request.messages)))
        most = request.sampling.max_tokens or MOST_ROOM
        if self._thinks and not info.local and most < MOST_ROOM:
            roomy = most + min(MOST_ROOM, info.context // 8)
            sampling = structs.replace(request.sampling, max_tokens=roomy)
            request = structs.replace(request, sampling=sampling)
        return request

    def was_cramped(self, sent: Request, info: ModelInfo, reply: Reply) -> bool:
        """Thinking that nobody had made room for cut this reply short."""
        hidden = reply.finish == "length" and not (reply.text or reply.calls)
        is_news = not self._thinks and bool(reply.reasoning or reply.opaque or hidden)
        self._thinks |= is_news
        is_cut = reply.finish == "length" and 0 < (sent.sampling.max_tokens or 0) < MOST_ROOM
        return is_news and is_cut and not info.local

    def drops_stale(self, sent: Request, error: WireError) -> bool:
        """A signature binds a thought to all before it, which a summary or a new skill changes."""
        if error.fault != "refused" or not _STALE.search(error.said):
            return False
        signed = {_mark(m) for m in sent.messages if isinstance(m, AssistantMessage) and m.opaque}
        self._stale |= signed
        return bool(signed)

    def _sound(self, message: Message) -> Message:
        if isinstance(message, AssistantMessage) and _mark(message) in self._stale:
            return structs.replace(message, opaque=None)
        return message


def _mark(message: AssistantMessage) -> int:
    return hash(repr(message.opaque))
