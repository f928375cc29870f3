"""Model `guarded`: one step of the configured model, with recovery. Nothing runs or is stored."""

from functools import partial

from msgspec import structs

from lodger.agent.step import take_any_step
from lodger.app import App
from lodger.channels.http.errors import HttpError
from lodger.channels.http.openai.history import read_history, unused_id
from lodger.channels.http.openai.reply import ClientAnswer, Details, FinishReason
from lodger.channels.http.openai.request import CompletionRequest
from lodger.core.events import Emit, Event, Recovered
from lodger.core.messages import AssistantMessage, ToolResult, UserMessage
from lodger.core.model import Request
from lodger.core.step import Decision, StepRules
from lodger.guided.lent import lent_repertoire

GO_ON = UserMessage("Go on.", origin="lodger")
RETRIED = {"X-Should-Retry": "false"}  # lodger has already retried, and tried its fallback


class Guarded:
    def __init__(self, app: App, body: CompletionRequest, background: bool = False) -> None:
        self._app, self._one_call = app, body.parallel_tool_calls is False
        history = read_history(body.messages, app.redact)
        messages = history.messages
        if isinstance(messages[-1], AssistantMessage):  # a provider would take it for a prefill
            messages += (GO_ON,)
        tools, choice = body.lent_tools()
        schema = body.reply_schema()
        self._request = Request(
            history.system,
            messages,
            tools,
            tool_choice=choice,
            # A server that enforces a schema leaves the model no way to call a tool.
            schema=None if tools and choice != "none" else schema,
            sampling=body.sampling(app.settings.temperature, app.settings.think),
            stream=bool(body.stream),
            background=background,
        )
        start = max(i for i, message in enumerate(messages) if isinstance(message, UserMessage))
        self._rules = StepRules(turn_start=start, schema=schema, lent=True)

    async def answer(self, emit: Emit) -> ClientAnswer:
        recoveries: list[str] = []

        def hear(event: Event) -> None:
            if isinstance(event, Recovered):
                recoveries.append(event.name)
            emit(event)

        context = (await self._app.model.info()).context
        repertoire = partial(lent_repertoire, self._request.tools, context)
        decision = await take_any_step(
            self._app.agent, self._app.model, self._request, self._rules, repertoire, hear
        )
        if decision.overflow:
            raise HttpError(400, decision.message.text, code="context_length_exceeded")
        if decision.status == "model_error":
            raise HttpError(502, decision.message.text, RETRIED)
        details = Details(decision.status, decision.model, tuple(recoveries))
        return ClientAnswer(
            self._for_client(decision.message), _finish(decision), decision.usage, details
        )

    def delivered(self, text: str) -> None:
        """The client keeps this conversation, so there is nothing to remember."""

    def _for_client(self, message: AssistantMessage) -> AssistantMessage:
        taken = {m.call_id for m in self._request.messages if isinstance(m, ToolResult)}
        calls = []
        for call in message.calls[: 1 if self._one_call else None]:
            calls.append(structs.replace(call, id=unused_id(call.id, taken)))
            taken.add(calls[-1].id)
        return structs.replace(message, calls=tuple(calls))


def _finish(decision: Decision) -> FinishReason:
    if decision.message.calls:
        return "tool_calls"
    replies = [exchange.reply for exchange in decision.log.exchanges if exchange.reply]
    return "length" if replies and replies[-1].finish == "length" else "stop"
