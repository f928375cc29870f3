"""The Bot API. The token is part of every URL, so no URL leaves this module."""

import json
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import IO, Any
from urllib.parse import quote, urlsplit

import httpx2

from lodger.channels.chat.transport import TransportError
from lodger.config import Settings
from lodger.core.errors import TooLargeError
from lodger.core.hosts import proxy_for
from lodger.core.messages import Json
from lodger.core.record import headline
from lodger.core.secrets import Redactor
from lodger.core.text import storable

CONNECT_SECONDS = 10
ANSWER_SECONDS = 30
UPLOAD_SECONDS = 300
MAX_DOWNLOAD_BYTES = 20 * 2**20
DEFAULT_HOLD_SECONDS = 3

Files = dict[str, tuple[str, IO[bytes] | bytes]]


class ApiError(TransportError):
    """`code` is 0 when no answer came."""

    def __init__(self, code: int, description: str, parameters: Json | None = None) -> None:
        super().__init__(f"Telegram answered {code}: {description}" if code else description)
        self.code, self.parameters = code, parameters or {}
        self.blames_content = code in (400, 413)
        self.passing = code in (0, 429) or code >= 500
        if code == 429:
            wait = self.parameters.get("retry_after")
            self.retry_after = wait if isinstance(wait, int | float) else DEFAULT_HOLD_SECONDS
        elif code in (401, 404):
            self.advice = "Check LODGER_TELEGRAM_TOKEN, or run `lodger setup`."
        elif code == 409 and not self.says("webhook"):
            self.advice = "Another program polls with this bot's token; stop it."

    def says(self, *phrases: str) -> bool:
        return any(phrase in str(self).lower() for phrase in phrases)


class BotApi:
    def __init__(self, settings: Settings) -> None:
        self._base, token = settings.telegram_api_url, settings.telegram_token
        self._token = quote(token, safe=":")
        self._host = urlsplit(self._base).hostname or ""
        self._proxy = proxy_for(self._base, settings.env)
        self._redact = Redactor([token, self._token, quote(token), token.partition(":")[2]])
        self._transport: httpx2.AsyncHTTPTransport | None = None

    async def call(self, method: str, params: Json, patience: float = ANSWER_SECONDS) -> Any:
        body = storable(json.dumps(params, ensure_ascii=False)).encode()
        headers = {"Content-Type": "application/json"}
        return await self._result(method, patience, content=body, headers=headers)

    async def upload(self, method: str, params: Json, files: Files) -> Any:
        fields = {name: str(value) for name, value in params.items()}
        return await self._result(method, UPLOAD_SECONDS, data=fields, files=files)

    async def download(self, file_id: str) -> bytes:
        found = await self.call("getFile", {"file_id": file_id})
        if not (isinstance(found, dict) and found.get("file_path")):
            raise ApiError(400, "the file is not available")
        path = f"file/bot{self._token}/{quote(found['file_path'])}"
        data = bytearray()
        async with self._exchange("GET", path, ANSWER_SECONDS) as response:
            if response.status_code != 200:
                raise ApiError(response.status_code, "the download failed")
            async for chunk in response.aiter_bytes():
                data += chunk
                if len(data) > MAX_DOWNLOAD_BYTES:
                    raise TooLargeError("The file is too big.")
        return bytes(data)

    async def aclose(self) -> None:
        transport, self._transport = self._transport, None
        if transport:
            await transport.aclose()

    async def _result(self, method: str, patience: float, **body: Any) -> Any:
        async with self._exchange("POST", f"bot{self._token}/{method}", patience, **body) as reply:
            data = await reply.aread()
        try:
            answer = json.loads(data)
        except ValueError:
            answer = None
        if not isinstance(answer, dict) or "ok" not in answer:
            code = reply.status_code if reply.status_code >= 400 else 0
            raise ApiError(code, f"The reply from {self._host} is not the Bot API's")
        if answer["ok"]:
            return answer.get("result")
        description = headline(self._redact(str(answer.get("description"))), 200)
        code = answer.get("error_code") or reply.status_code
        raise ApiError(code, description, answer.get("parameters"))

    @asynccontextmanager
    async def _exchange(
        self, verb: str, path: str, patience: float, **body: Any
    ) -> AsyncIterator[httpx2.Response]:
        """Through the bare transport, since the client would log the URL."""
        timeout = {"connect": CONNECT_SECONDS, "read": patience, "write": patience}
        try:
            url = f"{self._base}/{path}"
            request = httpx2.Request(verb, url, extensions={"timeout": timeout}, **body)
            response = await self._connection().handle_async_request(request)
            try:
                yield response
            finally:
                await response.aclose()
        except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ImportError) as error:
            cause = headline(self._redact(str(error))) or type(error).__name__
            raise ApiError(0, f"Can't reach {self._host} ({cause})") from None

    def _connection(self) -> httpx2.AsyncHTTPTransport:
        if self._transport is None:
            self._transport = httpx2.AsyncHTTPTransport(
                verify=self._base.startswith("https:"),  # loading certificates is slow
                proxy=self._proxy,
            )
        return self._transport
