"""`/v1`."""

from msgspec import Struct, structs
from starlette.requests import Request

from lodger.app import App
from lodger.channels.http.errors import HttpError
from lodger.channels.http.openai.agent import HEADERS, AgentTurn
from lodger.channels.http.openai.choosing import is_side_task, wants_own_tools
from lodger.channels.http.openai.guarded import Guarded
from lodger.channels.http.openai.reply import Chunks, Completion, completion
from lodger.channels.http.openai.request import MODELS, CompletionRequest
from lodger.channels.http.outlet import Outlet
from lodger.channels.http.routes.turns import KEY
from lodger.channels.http.routing import Routes
from lodger.channels.http.site import Site
from lodger.channels.http.streams import EventStream, while_connected

PATIENCE_SECONDS = 10

routes = Routes()


class ModelCard(Struct):
    id: str
    created: int
    object: str = "model"
    owned_by: str = "lodger"


class ModelList(Struct):
    data: list[ModelCard]
    object: str = "list"


@routes("GET /v1/models", members=True)
async def list_models(site: Site) -> ModelList:
    """`lodger` is the agent; `guarded` is the configured model behind the recovery layer."""
    return ModelList([ModelCard(name, int(site.started)) for name in MODELS])


@routes("GET /v1/models/{model}", members=True)
async def get_model(site: Site, model: str) -> ModelCard:
    """One of the two models."""
    return ModelCard(_known(model), int(site.started))


@routes("POST /v1/chat/completions", headers=KEY | HEADERS)
async def complete(app: App, request: Request, body: CompletionRequest) -> Completion | EventStream:
    """OpenAI's chat completions, streamed or not."""
    model, created = _known(body.model), int(app.clock())
    source: Guarded | AgentTurn
    if model == "lodger" and is_side_task(body):
        source = Guarded(app, structs.replace(body, tools=None, tool_choice=None), background=True)
    elif model == "guarded" or wants_own_tools(body, request.headers):
        source = Guarded(app, body)
    else:
        source = AgentTurn(app, body, request.headers)

    async def stream(outlet: Outlet) -> None:
        chunks = Chunks(model, created, outlet)
        answer = await chunks.relay(source.answer)
        source.delivered(chunks.sent)
        chunks.finish(answer, bool(body.stream_options and body.stream_options.include_usage))

    if body.stream:
        return EventStream(stream, app.redact, PATIENCE_SECONDS)
    answer = await while_connected(request.receive, source.answer(lambda event: None))
    source.delivered(answer.message.text)
    return completion(model, created, answer)


def _known(model: str) -> str:
    if model not in MODELS:
        message = f"There is no model {model[:100]!r}. Use `lodger` or `guarded`."
        raise HttpError(404, message, code="model_not_found")
    return model
