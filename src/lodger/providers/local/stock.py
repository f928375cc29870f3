"""The models that lodger has downloaded, found without starting a server."""

from contextlib import aclosing

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.providers import PROVIDERS
from lodger.providers.endpoint import Endpoint
from lodger.providers.faults import ServerError, WireError
from lodger.providers.http import ModelClient
from lodger.providers.listing import ANSWER_SECONDS, LOADING, ModelHealth, ProviderAnswer, is_listed
from lodger.providers.local.llama import LlamaServer, file_for_llama, find_program
from lodger.providers.local.names import ollama_tag
from lodger.providers.local.runtime import Runtime

IDLE = "It is not running now. lodger starts it when it is needed."


async def local_list(settings: Settings, wanted: str) -> ProviderAnswer:
    """The server that runs `wanted` is asked too, if it is running."""
    runtime = Runtime(settings.env)
    files = runtime.folder.glob("downloads/*/*.gguf") if find_program(settings) else ()
    downloads = sorted({f.parent.name.replace("--", "/", 1).replace("--", ":") for f in files})
    stored = (*_stored_tags(runtime), *downloads)
    file = file_for_llama(settings, wanted)
    process = LlamaServer(settings, file).process if file and file.exists() else runtime.process
    if not (server := process.running()):
        return ProviderAnswer("idle", stored)
    is_ollama = process is runtime.process
    try:
        async with aclosing(
            ModelClient(Endpoint(PROVIDERS["local"], "", server.url), {})
        ) as client:
            said = await client.fetch("/api/tags" if is_ollama else "/health", wait=ANSWER_SECONDS)
    except (ServerError, WireError) as error:
        if isinstance(error, ServerError) and error.status == 503:
            return LOADING
        fix = f"Run `lodger stop` and start again; {process.log} may say why."
        return ProviderAnswer("down", note=f"lodger's own model server does not answer. {fix}")
    tags = [str(row["name"]) for row in said.get("models") or ()]
    return ProviderAnswer("ok", (*tags, *downloads) if is_ollama else stored)


def local_health(settings: Settings, name: str, listed: ProviderAnswer) -> ModelHealth:
    runtime, wanted = Runtime(settings.env), name.partition("/")[2]
    try:
        if file := file_for_llama(settings, wanted):
            is_running = LlamaServer(settings, file).process.running()
            return ModelHealth(name, "ok") if is_running else ModelHealth(name, "idle", IDLE)
        tag = ollama_tag(runtime.folder, wanted) or runtime.default_model()
    except UsageError as error:
        return ModelHealth(name, "missing", str(error))
    if not is_listed(Endpoint(PROVIDERS["local"], tag, ""), listed.names):
        fix = f"Run `LODGER_MODEL={name} lodger ask hello` once, which fetches it."
        return ModelHealth(name, "missing", f"{name} is not downloaded. {fix}")
    return ModelHealth(name, listed.state, IDLE if listed.state == "idle" else "")


def _stored_tags(runtime: Runtime) -> list[str]:
    """Ollama keeps a file for each, at HOST/NAMESPACE/NAME/TAG."""
    places = (file.parts[-4:] for file in sorted(runtime.models.glob("manifests/*/*/*/*")))
    tags = (f"{host}/{space}/{name}:{tag}" for host, space, name, tag in places)
    return [tag.removeprefix("registry.ollama.ai/").removeprefix("library/") for tag in tags]
