"""Model `lodger`: the history's last message is a turn of the agent, with the agent's own tools."""

from starlette.datastructures import Headers

from lodger.app import App
from lodger.channels.http.bodies import convert
from lodger.channels.http.openai.history import read_history
from lodger.channels.http.openai.reply import ClientAnswer, Details
from lodger.channels.http.openai.request import CompletionRequest
from lodger.channels.http.openai.threads import Threads
from lodger.channels.http.routes.turns import ApprovalMode
from lodger.core.errors import UsageError
from lodger.core.events import Done, Emit
from lodger.core.messages import AssistantMessage, UserMessage
from lodger.core.record import TurnRecord
from lodger.core.turn import Submission, Turn, TurnOptions
from lodger.service.commands import dispatch

HEADERS = {
    "Lodger-Session": "Model `lodger`: use this conversation, and only the last message sent.",
    "Lodger-Approvals": "Model `lodger`: `deny` (the default), `ask` or `grant`.",
}


class AgentTurn:
    def __init__(self, app: App, body: CompletionRequest, headers: Headers) -> None:
        self._app, self._key = app, headers.get("idempotency-key")
        self._history = read_history(body.messages, app.redact)
        asked = self._history.messages[-1]
        if not isinstance(asked, UserMessage) or asked.origin != "user":
            raise UsageError("Model `lodger` answers a user's message. End `messages` with one.")
        self._asked = asked
        # An OpenAI client can't show a question, so by default none is put.
        approvals: ApprovalMode = convert(headers.get("lodger-approvals", "deny"), ApprovalMode)
        self._options = TurnOptions(approvals, stream=bool(body.stream), schema=body.reply_schema())
        self._session_id = headers.get("lodger-session", "")
        self._threads = None if self._session_id else Threads(app.store, body.user or "")

    async def answer(self, emit: Emit) -> ClientAnswer:
        text, images = self._asked.text, self._asked.images
        submission = Submission(self._conversation(), text, images=images, options=self._options)
        turn = await dispatch(self._app.service, submission, self._key)
        record = await self._follow(turn, emit) if isinstance(turn, Turn) else turn
        self._session_id = record.session_id
        details = Details(
            record.status, record.model, record.recoveries, record.session_id, record.turn_id
        )
        return ClientAnswer(AssistantMessage(record.response), "stop", record.usage, details)

    def delivered(self, text: str) -> None:
        """`text` is the reply as the client has it."""
        if self._threads:
            history = [*self._history.messages, AssistantMessage(text)]
            self._threads.remember(history, self._session_id)

    def _conversation(self) -> str:
        if self._key and (earlier := self._app.store.turns.find_by_key(self._key)):
            return earlier.session_id
        if self._threads is None:
            return self._session_id
        return self._threads.conversation_for(self._history.system, self._history.messages[:-1])

    async def _follow(self, turn: Turn, emit: Emit) -> TurnRecord:
        async for event in self._app.service.follow(turn):
            emit(event)
        assert isinstance(event, Done)
        return event.record
