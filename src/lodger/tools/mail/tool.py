"""The `mail` tool. What does the work is imported when it is first called."""

from lodger.config import Settings
from lodger.core.errors import ToolError
from lodger.core.messages import Json
from lodger.core.model import ToolSpec
from lodger.core.ports import Clock
from lodger.core.tools import Action, Tool, ToolContext
from lodger.tools.mail.arguments import ACTIONS, MailArgs, renamed, schema_for, settled
from lodger.tools.typed import TypedTool


def mail_tools(settings: Settings, clock: Clock) -> list[Tool]:
    return [MailTool(settings, clock)] if settings.imap_url or settings.smtp_url else []


class MailTool:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        actions = [action for action in ACTIONS if not self._lacking(action)]
        about = "The user's email. query: sender, key words" if settings.imap_url else "Send email"
        self.spec = ToolSpec("mail", about, schema_for(actions))
        self._typed = TypedTool("mail", about, MailArgs, self._prepare)

    def prepare(self, args: Json, context: ToolContext) -> Action:
        return self._typed.prepare(renamed(args), context)

    def _prepare(self, args: MailArgs, context: ToolContext) -> Action:
        from lodger.tools.mail.looking import MailLookup
        from lodger.tools.mail.sending import Sending

        args = settled(args)
        if lacking := self._lacking(args.action):
            raise ToolError(f"That needs {lacking}. The owner can run `lodger setup mail`.")
        if args.action in ("draft", "reply", "send"):
            return Sending(self._settings, self._clock, args, context).action()
        return MailLookup(self._settings, args, context.room).action()

    def _lacking(self, action: str) -> str:
        if action in ("send", "reply") and not self._settings.smtp_url:
            return "a server to send through (LODGER_SMTP_URL)"
        if action != "send" and not self._settings.imap_url:
            return "a mailbox to read (LODGER_IMAP_URL)"
        return ""
