"""The configured models' health, for a status that is asked often and must come at once."""

import asyncio
import time
from dataclasses import dataclass

from lodger.config import Settings
from lodger.core.providers import provider_of
from lodger.core.secrets import Redactor
from lodger.providers.endpoint import find_endpoint
from lodger.providers.listing import ModelHealth, ProviderAnswer, health_of, list_of

WAIT_SECONDS = 1.5
HOSTED_SECONDS = 60  # for which a hosted provider's good answer stands
UNANSWERED = ProviderAnswer("checking", note="The model server has not answered yet.")


@dataclass
class _Inquiry:
    task: asyncio.Task[ProviderAnswer]
    began: float
    meanwhile: ProviderAnswer  # what to say until it is over


class ModelMonitor:
    def __init__(self, settings: Settings, redact: Redactor) -> None:
        self._settings, self._redact = settings, redact
        self._inquiries: dict[str, _Inquiry] = {}  # by server

    async def health(self) -> list[ModelHealth]:
        return list(await asyncio.gather(*map(self._health, configured_models(self._settings))))

    async def aclose(self) -> None:
        tasks = [inquiry.task for inquiry in self._inquiries.values()]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _health(self, name: str) -> ModelHealth:
        provider = provider_of(name).name
        server = name if provider == "local" else provider  # each file has a process of its own
        inquiry = self._inquiries.get(server)
        if inquiry is None or (inquiry.task.done() and not self._stands(inquiry, name)):
            last = inquiry.task.result() if inquiry else UNANSWERED
            task = asyncio.create_task(list_of(self._settings, name, self._redact))
            inquiry = _Inquiry(task, time.monotonic(), last if last.state == "down" else UNANSWERED)
            self._inquiries[server] = inquiry
        await asyncio.wait([inquiry.task], timeout=inquiry.began + WAIT_SECONDS - time.monotonic())
        listed = inquiry.task.result() if inquiry.task.done() else inquiry.meanwhile
        return health_of(self._settings, name, listed)

    def _stands(self, inquiry: _Inquiry, name: str) -> bool:
        is_recent = time.monotonic() < inquiry.began + HOSTED_SECONDS
        is_good = is_recent and inquiry.task.result().state == "ok"
        return is_good and not find_endpoint(self._settings, name).private


def configured_models(settings: Settings) -> list[str]:
    """The main one first."""
    names = (settings.model, *settings.fallback_models, settings.vision_model)
    return list(dict.fromkeys(filter(None, names)))
