"""One step of a turn: a request goes in, and after any recovery a usable message comes out."""

from msgspec import Struct, structs

from lodger.core.messages import AssistantMessage, Json, Message, UserMessage
from lodger.core.model import Reply, Request
from lodger.core.record import Status, Usage


class StepRules(Struct, frozen=True, omit_defaults=True):
    turn_start: int = 0  # index in the request's messages at which this turn begins
    envelope: bool = False  # the final reply must be {"response", "logSummary"}
    schema: Json | None = None  # the final reply must fit this JSON Schema
    recover: bool = True  # False is the plain loop that `lodger eval` compares against
    lent: bool = False  # the tools are a client's (`guarded`), not lodger's
    # Text that compaction took out of the request. A call that stands in it is still a quotation.
    quoted: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # of the workspace, which the user's message names


class Exchange(Struct, frozen=True, omit_defaults=True):
    request: Request
    reply: Reply | None = None
    error: str = ""


class StepLog(Struct, frozen=True):
    """What the archive keeps of a step: enough to replay it without a model."""

    rules: StepRules
    has_fallback: bool
    exchanges: tuple[Exchange, ...]

    def without_images(self) -> "StepLog":
        """Replay needs none, and each step of a turn would store them again."""

        def bare(message: Message) -> Message:
            has_images = isinstance(message, UserMessage) and message.images
            return structs.replace(message, images=()) if has_images else message

        exchanges = []
        for exchange in self.exchanges:
            messages = tuple(map(bare, exchange.request.messages))
            request = structs.replace(exchange.request, messages=messages)
            exchanges.append(structs.replace(exchange, request=request))
        return structs.replace(self, exchanges=tuple(exchanges))


class Shown(Struct, frozen=True):
    """A reply as the user gets it, where that is not as the model will see it again."""

    words: str  # may be empty, if the receipt says it all
    remarks: tuple[str, ...] = ()  # for the receipt: what was not done


class Decision(Struct, frozen=True):
    """Run the message's calls if it has any. Otherwise its text, never blank, is the reply."""

    message: AssistantMessage
    log: StepLog
    status: Status = "ok"
    log_summary: str = ""  # the model's own, from an envelope
    model: str = ""
    usage: Usage = Usage()  # over all exchanges
    overflow: bool = False  # a `model_error` that a shorter request would cure
    asides: tuple[StepLog, ...] = ()  # guided mode's other requests in this step
    shown: Shown | None = None
