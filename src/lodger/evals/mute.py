"""A model that only says "Okay.", to show how much of a score is not the model's doing."""

from collections.abc import AsyncIterator
from dataclasses import dataclass

from lodger.app import App
from lodger.core.events import Text
from lodger.core.model import Model, ModelEvent, ModelInfo, Reply, Request
from lodger.core.record import Usage

MUTE = "mute"
_REPLY = "Okay."
_CONTEXT = 8192


@dataclass(frozen=True)
class Mute:
    native_tools: bool
    name: str = MUTE
    has_fallback: bool = False

    async def info(self) -> ModelInfo:
        return ModelInfo(_CONTEXT, tools=self.native_tools)

    async def stream(self, request: Request) -> AsyncIterator[ModelEvent]:
        yield Text(_REPLY)
        yield Reply(_REPLY, model=MUTE, usage=Usage(requests=1))

    async def aclose(self) -> None:
        pass


class MuteApp(App):
    def model_named(self, name: str) -> Model:
        return Mute(native_tools=self.settings.tool_mode != "guided")
