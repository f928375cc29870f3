"""In privacy mode, a bot that is no administrator misses most of what a group says."""

from contextlib import suppress

from lodger.channels.chat.incoming import Address, Message
from lodger.channels.chat.transport import Link
from lodger.channels.telegram.api import ApiError, BotApi
from lodger.channels.telegram.updates import Update

WARNING = (
    "Group privacy mode is on, so in a group Telegram shows the bot only commands and replies to "
    "its own messages. Make the bot an administrator there, or send /setprivacy to @BotFather, "
    "choose Disable, and add the bot to the group again."
)
DEAF = ("member", "restricted")
GROUPS = "groups that hide messages"
ASKING_SECONDS = 5


class Privacy:
    def __init__(self, link: Link, api: BotApi, bot_id: str) -> None:
        self._link, self._api, self._bot_id = link, api, bot_id
        self.is_on = False
        self._asked: set[int] = set()

    def learn(self, is_on: bool) -> None:
        self.is_on = is_on
        if not is_on and self._link.recall(GROUPS):
            self._keep(set())

    def notice(self, update: Update) -> Message | None:
        """For the one who has just added the bot to a group."""
        change = update.my_chat_member
        if not (change and self.is_on and change.chat.id < 0):
            return None
        deaf, sender = change.new_chat_member.status in DEAF, str(change.sender.id)
        if deaf and not self._link.welcomes(sender):
            return None
        self._note(change.chat.id, deaf)
        address = Address(str(change.chat.id))
        return Message(update.key, sender, address, group=True, notice=WARNING) if deaf else None

    async def look_into(self, update: Update) -> None:
        """A group that the bot was in already shows itself by a message."""
        message = update.message
        if not (self.is_on and message and message.sender and message.chat.id < 0):
            return
        if message.chat.id not in self._asked and self._link.welcomes(str(message.sender.id)):
            self._asked.add(message.chat.id)
            with suppress(ApiError):
                params = {"chat_id": message.chat.id, "user_id": int(self._bot_id)}
                member = await self._api.call("getChatMember", params, ASKING_SECONDS)
                self._note(message.chat.id, member["status"] in DEAF)

    def _note(self, chat: int, deaf: bool) -> None:
        self._asked.add(chat)
        groups = set((self._link.recall(GROUPS) or "").split())
        self._keep(groups | {str(chat)} if deaf else groups - {str(chat)})

    def _keep(self, groups: set[str]) -> None:
        self._link.remember(GROUPS, " ".join(sorted(groups)) or None)
        self._link.warn("privacy", WARNING if groups else "")
