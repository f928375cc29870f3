"""Reads what a server says when it fails, and words it with the cause and the fix."""

import html
import json
import re
from contextlib import suppress
from typing import Any

from lodger.core.errors import ModelError, ModelFault
from lodger.core.model import Reply
from lodger.core.record import headline
from lodger.core.text import storable
from lodger.providers.endpoint import Endpoint
from lodger.providers.limits import is_daily, seconds_to_wait

ATTEMPTS = 5  # for a server that is busy or broke off
CONNECT_ATTEMPTS = 3  # for one that is not there: enough to bridge a restart, and still prompt
LOADING_ATTEMPTS = 30
QUOTED_CHARACTERS = 300

# What the text says outranks the status, on which servers disagree.
_BY_TEXT: tuple[tuple[ModelFault, str, str], ...] = (
    (
        "overflow",
        r"context[ _](length|window)|exceed\w*[ _](the[ _])?(available[ _])?context"
        r"|context size has been exceeded|prompt is too long|reduce the length",
        "Start a new conversation, or set LODGER_NUM_CTX to a size that the model has.",
    ),
    (
        "no_tools",
        r"support (for )?(tool|function)|enable-auto-tool-choice|--jinja"
        r"|(tools?|function)[\w`'\" ]{0,20} (not supported|unsupported|not enabled)"
        r"|(unsupported|unrecognized|unknown) [\w ]{0,30}:? ?['\"`]?tools\b",
        "Set LODGER_TOOL_MODE=auto, and it gets its tools through the prompt.",
    ),
    (
        "refused",
        r"image input|support (image|vision)|multimodal|(process|decode|load) (the )?image|^image:",
        "Choose a model that can see, or set LODGER_VISION_MODEL.",
    ),
    (
        "refused",
        r"more system memory|out of memory|unable to load model",
        "Choose a smaller model, or lower LODGER_NUM_CTX.",
    ),
    ("refused", r"invalid (json schema|format)", "Simplify the schema."),
    (
        "auth",
        r"insufficient[ _](quota|credit|balance)|credit balance",
        "Add credit to the account, or choose another model.",
    ),
)
_UNKNOWN_MODEL = re.compile(
    r"model_not_found|not a valid model|(invalid|unknown|no such) model\b(?! output)"
    r"|\bmodel\b.{0,120}(not found|does not exist)|^model:|no endpoints found",
    re.IGNORECASE,
)
_STATUS_OF_WORD = {
    "invalid_request_error": 400,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "request_too_large": 413,
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
}
_QUOTED_CALLS = (
    re.compile(r"error parsing tool call: raw='(.*)', err=", re.DOTALL),  # Ollama
    re.compile(r"Failed to parse input at pos \d+: (.+)", re.DOTALL),  # llama.cpp
)


class WireError(ModelError):
    def __init__(
        self,
        fault: ModelFault,
        message: str,
        *,
        attempts: int = 1,
        retry_after: float | None = None,
        said: str = "",
        status: int = 0,
    ) -> None:
        super().__init__(fault, message, retry_after)
        self.attempts = attempts  # how many are worth making, the first included
        self.said = said  # the server's own words
        self.status = status


class ServerError(Exception):
    """A server's complaint, not yet understood. Status 200 means it came inside a reply."""

    def __init__(self, body: Any, status: int = 200, retry_after: float | None = None) -> None:
        body = body[0] if isinstance(body, list) and body else body
        error = body.get("error") or body if isinstance(body, dict) else body
        self.details: dict[str, Any] = error if isinstance(error, dict) else {"message": error}
        self.status = status if status != 200 else self._inner_status()
        is_limited = self.status == 429
        self.retry_after = seconds_to_wait(self.details, retry_after) if is_limited else retry_after
        metadata = self.details.get("metadata")
        self.metadata: dict[str, Any] = metadata if isinstance(metadata, dict) else {}
        cause = self.metadata.get("raw")
        with suppress(TypeError, ValueError, LookupError):  # OpenRouter wraps its provider's error
            wrapped = dict(json.loads(str(cause))["error"])
            self.details, cause = wrapped | self.details, wrapped["message"]
        words = (self.details.get("message") or self.details.get("detail"), cause)
        self.message = ": ".join(str(part) for part in words if part)

    def _inner_status(self) -> int:
        for word in map(str, (self.details.get("code"), self.details.get("type"))):
            if re.fullmatch(r"[45][0-9][0-9]", word):
                return int(word)
            if word in _STATUS_OF_WORD:
                return _STATUS_OF_WORD[word]
        return 200

    @property
    def said(self) -> str:
        labels = [self.details.get(key) for key in ("code", "type", "param")]
        labels.append(self.metadata.get("error_type"))
        return " ".join([self.message[:2000], *(str(label) for label in labels if label)])

    def generation(self) -> Reply | None:
        """What the model wrote, if the server rejected that and quoted it."""
        if (text := self.details.get("failed_generation")) is not None:
            text = storable(text if isinstance(text, str) else json.dumps(text))
            was_call = self.details.get("code") != "json_validate_failed"
            return Reply(text, finish="failed_call" if was_call else "stop")
        for pattern in _QUOTED_CALLS:
            if found := pattern.search(self.message):
                return Reply(storable(found[1]), finish="failed_call")
        return None


def explain(error: ServerError, endpoint: Endpoint, quote: str) -> WireError:
    """`quote` is the server's message with secrets removed."""
    fault, what, fix = _diagnose(error, endpoint)
    code = "" if error.status == 200 else f"HTTP {error.status}"
    evidence = ": ".join(filter(None, (code, _plain(quote))))
    attempts, wait = (ATTEMPTS if fault == "busy" else 1), error.retry_after
    if error.status == 503 and "loading model" in error.message.lower():
        attempts, wait = LOADING_ATTEMPTS, wait or 2
    message = f"{what} ({evidence}). {fix}" if evidence else f"{what}. {fix}"
    return WireError(
        fault, message, attempts=attempts, retry_after=wait, said=error.said, status=error.status
    )


def _diagnose(error: ServerError, endpoint: Endpoint) -> tuple[ModelFault, str, str]:
    name, status, said = endpoint.name, error.status, error.said
    if status == 401 or re.search(
        r"api key not valid|pass a valid api key|(invalid|incorrect) api key", said, re.I
    ):
        what = "rejected the key" if endpoint.key else "needs a key"
        return "auth", f"{name} {what}", key_fix(endpoint)
    for fault, pattern, fix in _BY_TEXT:
        if re.search(pattern, said, re.IGNORECASE) and (status != 429 or fault == "auth"):
            what = "can't fit the request" if fault == "overflow" else "refused the request"
            return fault, f"{name} {what}", fix
    if status in (200, 400, 404, 422) and _UNKNOWN_MODEL.search(said):
        return "not_found", f"There is no model {name} at {endpoint.address}", model_fix(endpoint)
    if status in (404, 405) or 300 <= status < 400:
        fix = f"Check {endpoint.url_source} and the model's name."
        return "not_found", f"{name} was not found at {endpoint.address}", fix
    if status == 402:
        return "auth", f"{name} needs credit", "Add some to the account, or choose another model."
    if status == 403:
        return "refused", f"{name} refused the request", "Check what the key is allowed to use."
    if status == 413:
        return "overflow", f"{name} can't fit the request", "Start a new conversation."
    if status in (200, 408, 409, 425, 429) or status >= 500:
        when = f"in {error.retry_after:.0f} s" if (error.retry_after or 0) > 1 else "later"
        limit = (
            "has used up its daily limit" if is_daily(error.details) else "is over its rate limit"
        )
        what = limit if status == 429 else "failed"
        return "busy", f"{name} {what}", f"Try again {when}, or set LODGER_FALLBACK_MODEL."
    return "refused", f"{name} refused the request", "`lodger doctor` checks the model."


def key_fix(endpoint: Endpoint) -> str:
    return f"Set {endpoint.key_source} to a valid key, or run `lodger setup`."


def model_fix(endpoint: Endpoint) -> str:
    if endpoint.provider.name == "ollama":
        return f"Run `ollama pull {endpoint.model}`, or choose another with `lodger setup`."
    return "Check the name; `lodger setup` lists the models."


def unreachable(endpoint: Endpoint, why: str) -> WireError:
    if endpoint.provider.name == "local":
        fix = "Run `lodger stop` and try again; `lodger doctor` says more."
    elif endpoint.provider.name == "ollama":
        fix = f"Start it with `ollama serve`, or check {endpoint.url_source}."
    elif endpoint.official:
        fix = "Check the network."
    else:
        fix = f"Start the server, or check {endpoint.url_source}."
    message = f"Can't reach {endpoint.name} at {endpoint.address} ({why}). {fix}"
    return WireError("unreachable", message, attempts=CONNECT_ATTEMPTS)


def broken(endpoint: Endpoint, what: str) -> WireError:
    message = f"{endpoint.name} {what}. Try again; `lodger doctor` checks the server."
    return WireError("busy", message, attempts=ATTEMPTS)


def _plain(text: str) -> str:
    """One short line with no markup or control codes: a proxy may answer with a whole page."""
    text = re.sub(r"<(style|script).*?</\1>", " ", text[:8000], flags=re.DOTALL | re.IGNORECASE)
    text = html.unescape(re.sub(r"<[^<>]*>", " ", text)).partition("{")[0]
    text = "".join(c if c.isprintable() and c not in "<>" else " " for c in text)
    return headline(text, QUOTED_CHARACTERS).rstrip(".:")
