"""A homeserver's refusals and the network's failures, as the chat channel knows them."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

import aiohttp

from lodger.channels.chat.transport import RefusedError, TransportError
from lodger.core.messages import Json
from lodger.core.record import headline
from lodger.core.text import printable

NOT_MATRIX = "That is not a Matrix server's answer. Check LODGER_MATRIX_URL."


class SignedOutError(TransportError):
    """The token is no longer good. Unless `soft`, the server has forgotten the device too."""

    soft = False


@contextmanager
def network() -> Iterator[None]:
    try:
        yield
    except (aiohttp.ClientError, TimeoutError) as error:
        # The repr of aiohttp's errors holds the request's headers; their text doesn't.
        cause = headline(str(error), 120).rstrip(".") or "it took too long"
        raise TransportError(f"Can't reach the Matrix server: {cause}.") from None


async def refusal(response: aiohttp.ClientResponse) -> TransportError:
    body: Json = {}
    with suppress(ValueError):
        found = await response.json(content_type=None)
        body = found if isinstance(found, dict) else {}
    status, code = response.status, str(body.get("errcode", ""))
    reason = printable(headline(str(body.get("error") or response.reason), 120)).rstrip(".")
    message = f"The Matrix server answered {status}: {reason}."
    if code == "M_UNKNOWN_TOKEN":
        signed_out = SignedOutError(message)
        signed_out.soft = body.get("soft_logout") is True
        return signed_out
    if status in (401, 408, 429) or status >= 500:
        return TransportError(message, _pause(response, body))
    if not code and status != 413:  # a proxy's page, or some other site
        return TransportError(f"{message} Check LODGER_MATRIX_URL.")
    return RefusedError(message)


def _pause(response: aiohttp.ClientResponse, body: Json) -> float | None:
    if isinstance(milliseconds := body.get("retry_after_ms"), int):
        return milliseconds / 1000
    seconds = response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else None
