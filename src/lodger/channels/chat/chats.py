"""Every transport that is set up. With none, nothing more of the chat channel is imported."""

from collections.abc import Awaitable, Callable
from typing import TYPE_CHECKING

from lodger.app import App
from lodger.chat_apps import TRANSPORTS, Row
from lodger.core.delivery import Courier
from lodger.core.errors import LodgerError
from lodger.core.messages import Json

if TYPE_CHECKING:
    from lodger.channels.chat.channel import ChatChannel


class Chats:
    def __init__(self, owner: App) -> None:
        self._owner = owner
        self._channels: dict[str, ChatChannel] = {}
        self._broken: dict[str, Json] = {}
        if rows := [row for row in TRANSPORTS if row.is_set_up(owner.settings)]:
            self._open(rows)

    def duties(self) -> dict[str, Callable[[], Awaitable[None]]]:
        return {name: channel.run for name, channel in self._channels.items()}

    def couriers(self, app: App) -> dict[str, Courier]:
        """For the outbox of the owner's `App`, or anyone's."""
        return {name: channel.courier(app) for name, channel in self._channels.items()}

    def status(self) -> dict[str, Json]:
        """Of those that are set up."""
        return self._broken | {name: each.status() for name, each in self._channels.items()}

    async def aclose(self) -> None:
        for channel in self._channels.values():
            await channel.aclose()

    def _open(self, rows: list[Row]) -> None:
        """One that can't even be loaded shows in `status`, and the rest of the server runs."""
        from lodger.channels.chat.channel import ChatChannel
        from lodger.channels.chat.health import TransportHealth
        from lodger.channels.chat.residents import Residents

        residents = Residents(self._owner)
        for row in rows:
            try:
                self._channels[row.name] = ChatChannel(row, residents)
            except (LodgerError, ImportError) as error:
                health = TransportHealth(self._owner, row.title)
                health.failed("setup", str(error))
                self._broken[row.name] = health.report("") | {"warnings": []}
