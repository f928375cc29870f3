"""Keeps a local model loaded, with the prompt's prefix read, so that no person waits for either."""

import asyncio
import logging
from collections.abc import Awaitable, Callable

from msgspec import structs

from lodger.core.errors import LodgerError
from lodger.core.messages import UserMessage
from lodger.core.model import Model, Request, complete
from lodger.core.providers import provider_of
from lodger.providers.fallback import main_model

INTERVAL_SECONDS = 60
# No message, so it renews the model's stay and leaves the last conversation's cache alone.
LOAD = Request("", (), stream=False, background=True)

log = logging.getLogger(__name__)


async def keep_warm(
    model: Model, prefix: Callable[[], Awaitable[Request]], interval: float = INTERVAL_SECONDS
) -> None:
    """Runs until cancelled. Neither a hosted model nor a fallback is ever asked anything."""
    model = main_model(model)
    if not (provider_of(model.name).is_anywhere and (await model.info()).local):
        await asyncio.Future()
    primed = failing = False
    while True:
        try:
            loaded = await complete(model, LOAD)
            if not primed or loaded.usage.load_seconds:  # a model that was unloaded lost its cache
                await complete(model, primer(await prefix()))
            primed, failing = True, False
        except LodgerError as error:
            if not failing:
                log.warning("Can't keep the model warm: %s", error)
            primed, failing = False, True
        await asyncio.sleep(interval)


def primer(request: Request) -> Request:
    return structs.replace(
        request,
        messages=(*request.messages, UserMessage("Hello")),
        sampling=structs.replace(request.sampling, max_tokens=1),
        stream=True,  # its progress tells whoever waits behind it how long that will be
        background=True,
    )
