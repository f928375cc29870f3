"""The providers. Settings, `setup`, first run and the wires all read this table."""

from typing import Literal

from msgspec import Struct

from lodger.core.errors import UsageError

OLLAMA_PORT = 11434


class Provider(Struct, frozen=True):
    name: str
    wire: Literal["openai", "ollama", "anthropic"]
    about: str  # in the menu of `setup`
    url: str = ""
    url_variables: tuple[str, ...] = ()
    key_variable: str = ""
    key_prefix: str = ""  # how its keys begin; a provider that has one needs a key
    is_free: bool = False  # first run prefers a key that the owner pays for
    is_anywhere: bool = False  # people run such servers themselves
    # First run takes the first of these patterns that the provider lists. The first is a name.
    defaults: tuple[str, ...] = ()
    dialect: Literal["", "openrouter", "gemini"] = ""  # of the OpenAI wire

    @property
    def needs_key(self) -> bool:
        """At its own address."""
        return bool(self.key_prefix)


# Scripts answer `setup` by number, so a new row goes last.
PROVIDERS = {
    provider.name: provider
    for provider in (
        Provider(
            "local",
            "ollama",
            "lodger downloads a model and runs it on this machine",
            is_anywhere=True,
        ),
        Provider(
            "ollama",
            "ollama",
            "an Ollama that you run",
            url=f"http://127.0.0.1:{OLLAMA_PORT}",
            url_variables=("OLLAMA_HOST",),
            key_variable="OLLAMA_API_KEY",
            is_anywhere=True,
        ),
        Provider(
            "openrouter",
            "openai",
            "hosted, with free models",
            url="https://openrouter.ai/api/v1",
            url_variables=("OPENROUTER_BASE_URL",),
            key_variable="OPENROUTER_API_KEY",
            key_prefix="sk-or-",
            is_free=True,
            defaults=("openrouter/free", "*:free"),
            dialect="openrouter",
        ),
        Provider(
            "anthropic",
            "anthropic",
            "hosted",
            url="https://api.anthropic.com",
            url_variables=("ANTHROPIC_BASE_URL",),
            key_variable="ANTHROPIC_API_KEY",
            key_prefix="sk-ant-",
            defaults=("claude-haiku-4-5", "claude-haiku-*", "claude-sonnet-*"),
        ),
        Provider(
            "openai",
            "openai",
            "hosted, or any compatible server such as llama.cpp, vLLM or LM Studio",
            url="https://api.openai.com/v1",
            url_variables=("OPENAI_BASE_URL", "OPENAI_API_BASE"),
            key_variable="OPENAI_API_KEY",
            key_prefix="sk-",
            is_anywhere=True,
            defaults=("gpt-5.4-mini", "gpt-[5-9]*-mini", "gpt-[5-9]*"),
        ),
        Provider(
            "gemini",
            "openai",
            "Google's, with a free tier",
            url="https://generativelanguage.googleapis.com/v1beta/openai",
            url_variables=("GEMINI_BASE_URL",),
            key_variable="GEMINI_API_KEY",
            key_prefix="AIza",
            is_free=True,
            defaults=("gemini-flash-latest", "gemini-*-flash", "gemini-*"),
            dialect="gemini",
        ),
        Provider(
            "groq",
            "openai",
            "hosted, with a free tier",
            url="https://api.groq.com/openai/v1",
            url_variables=("GROQ_BASE_URL",),
            key_variable="GROQ_API_KEY",
            key_prefix="gsk_",
            is_free=True,
            defaults=("openai/gpt-oss-120b", "openai/gpt-oss-[0-9]*", "llama-*"),
        ),
    )
}


def check_model_name(name: str) -> str:
    provider, _, rest = name.partition("/")
    provider = provider.lower()
    if provider not in PROVIDERS or not (rest or provider == "local"):
        forms = ", ".join(f"{known}/NAME" for known in PROVIDERS if known != "local")
        raise UsageError(f"{name!r} is not a model name. Write {forms} or local")
    return f"{provider}/{rest}" if rest else provider


def provider_of(name: str) -> Provider:
    return PROVIDERS[check_model_name(name).partition("/")[0]]


def is_model_file(wanted: str) -> bool:
    """Of what follows `local/`."""
    return wanted.lower().endswith(".gguf")
