"""The inner requests of one step.

Each is the conversation so far plus a short question, so a server with a single cache slot keeps
the conversation and forgets only the last question.
"""

from collections.abc import Sequence

from msgspec import structs

from lodger.core.events import Recovered
from lodger.core.messages import AssistantMessage, Json, Message, UserMessage
from lodger.core.model import Model, Reply, Request, Sampling
from lodger.core.record import Usage
from lodger.providers.guided.scene import turns_of
from lodger.providers.guided.transcript import history
from lodger.providers.layer import events_of

Shots = Sequence[tuple[str, str]]  # a question, and the answer to imitate


class Consultation:
    def __init__(self, model: Model, request: Request) -> None:
        self._model = model
        self.request = request
        *self.earlier, self.turn = turns_of(request.messages)
        self.usage = Usage()
        self.recoveries: list[Recovered] = []
        system = "\n".join(filter(None, [request.system, _briefing(request)]))
        self._trunk = structs.replace(
            request, system=system, messages=history(self.earlier), tools=(), skills=()
        )

    def following(self, *messages: Message) -> Request:
        return structs.replace(self._trunk.followed_by(*messages), tool_choice="auto")

    async def ask(
        self,
        question: str,
        shots: Shots = (),
        *,
        max_tokens: int,
        schema: Json | None = None,
        top_logprobs: int = 0,
    ) -> Reply:
        shown = [m for q, a in shots for m in (UserMessage(q), AssistantMessage(a))]
        request = structs.replace(
            self.following(*shown, UserMessage(question)),
            schema=schema,
            sampling=Sampling(0, max_tokens=max_tokens, think=False, top_logprobs=top_logprobs),
        )
        reply = Reply()
        async with events_of(self._model, request) as events:
            async for event in events:
                if isinstance(event, Reply):
                    reply = event
                elif isinstance(event, Recovered):
                    self.recoveries.append(event)
        self.usage += reply.usage
        return reply


def _briefing(request: Request) -> str:
    """Enough for a capable model to write a call of its own, which recovery then runs.

    Given a bare list, or the arguments too, a tiny model recites it as its answer.
    """
    if not any(tool.examples for tool in request.tools):
        return ""  # a client's prompt is its own
    names = ", ".join(tool.name for tool in request.tools)
    manner = "" if "JSON" in request.system else " Be friendly, and answer in plain sentences."
    return f"The app runs {names} for you when they are needed.{manner}"
