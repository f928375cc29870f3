"""How a model's name and the settings become an address and a key."""

import ipaddress
from urllib.parse import urlsplit

from msgspec import Struct

from lodger.config import Settings
from lodger.core.errors import UsageError
from lodger.core.hosts import is_loopback
from lodger.core.providers import OLLAMA_PORT, Provider, check_model_name, provider_of


class Endpoint(Struct, frozen=True):
    """One model on one server."""

    provider: Provider
    model: str  # as the server knows it
    url: str
    key: str = ""
    key_source: str = ""  # the variable to name when the key is wrong
    url_source: str = "LODGER_BASE_URL"
    label: str = ""  # the name to show, if not `provider/model`

    def __repr__(self) -> str:
        return f"Endpoint({self.name} at {self.address})"

    @property
    def name(self) -> str:
        return self.label or f"{self.provider.name}/{self.model}"

    @property
    def address(self) -> str:
        """The URL without credentials, fit to show."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}{parts.path}"

    @property
    def identity(self) -> str:
        """For what is stored about the model. The managed server's port changes; it does not."""
        return self.name if self.provider.name == "local" else f"{self.name}@{self.address}"

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""

    @property
    def server(self) -> str:
        """The same for every wire and spelling that reaches one server."""
        parts = urlsplit(self.url)
        return f"{parts.scheme}://{'localhost' if self.loopback else self.host}:{parts.port or ''}"

    @property
    def official(self) -> bool:
        return self.url == self.provider.url

    @property
    def loopback(self) -> bool:
        return is_loopback(self.host)

    @property
    def private(self) -> bool:
        """On this machine or the owner's own network, going by the name."""
        try:
            return not ipaddress.ip_address(self.host).is_global
        except ValueError:
            own = (".localhost", ".local", ".lan", ".internal", ".home.arpa", ".ts.net")
            return "." not in self.host or self.host.endswith(own)


def find_endpoint(settings: Settings, name: str) -> Endpoint:
    """`LODGER_BASE_URL` and `LODGER_API_KEY` belong to the main model's provider alone."""
    provider, model = provider_of(name), name.partition("/")[2]
    if provider.name == "local":
        # The port is known only once the managed server runs.
        return Endpoint(provider, model, "http://127.0.0.1:0", label=check_model_name(name))
    urls = [(variable, settings.env.get(variable, "")) for variable in provider.url_variables]
    keys = [(provider.key_variable, settings.env.get(provider.key_variable, ""))]
    is_main = provider is provider_of(settings.model or name)
    if is_main:
        urls.insert(0, ("LODGER_BASE_URL", settings.base_url))
        keys.insert(0, ("LODGER_API_KEY", settings.api_key))
    url_source, url = next((pair for pair in urls if pair[1].strip()), (urls[0][0], provider.url))
    key_source, key = next((pair for pair in keys if pair[1].strip()), keys[-1])
    key = key.strip()
    if not (key.isascii() and key.isprintable()):
        raise UsageError(f"{key_source} holds a character that no key has. Paste it again.")
    return Endpoint(provider, model, _base(provider, url, url_source), key, key_source, url_source)


def _base(provider: Provider, url: str, source: str) -> str:
    """The address as people write it, brought to the form that the wire's paths extend."""
    url = url.strip()
    bare = "://" not in url  # as OLLAMA_HOST allows: `box`, `:11435`, `0.0.0.0`
    try:
        parts = urlsplit(f"http://{url}" if bare else url)
        port = parts.port
    except ValueError:
        parts, port = urlsplit(""), None
    if parts.scheme not in ("http", "https") or not parts.netloc or " " in url:
        raise UsageError(f"{source} is not an address. Write it as http://HOST:PORT.")
    netloc = parts.netloc if parts.hostname else f"127.0.0.1{parts.netloc}"
    if bare and port is None and provider.wire == "ollama":
        netloc += f":{OLLAMA_PORT}"
    path = parts.path.rstrip("/")
    if provider.wire == "openai":
        path = (path or "/v1").removesuffix("/chat/completions").removesuffix("/responses")
        if path.endswith("/api/chat"):  # Ollama's own route; its compatible one lies beside it
            path = path.removesuffix("/api/chat") + "/v1"
    elif provider.wire == "ollama":
        path = path.removesuffix("/api/chat").removesuffix("/v1").removesuffix("/api")
    else:
        path = path.removesuffix("/v1/messages").removesuffix("/v1")
    return parts._replace(netloc=netloc, path=path, fragment="").geturl()
