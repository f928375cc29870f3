"""Tries the mail settings, for `setup` and `doctor`."""

from lodger.config import Settings
from lodger.tools.mail import smtp
from lodger.tools.mail.account import MailServer
from lodger.tools.mail.composing import own_address
from lodger.tools.mail.mailbox import Mailbox
from lodger.tools.threads import in_background

PATIENCE = 20.0  # seconds


async def check_mail(settings: Settings) -> str:
    """Logs in to what is set up, and sends nothing. Raises `MailError`."""
    found = []
    if settings.imap_url or not settings.smtp_url:
        count, _ = await in_background(lambda: Mailbox(settings, PATIENCE).unread(0))
        found.append(f"{count} unread")
    if settings.smtp_url:
        sender = own_address(settings).address
        async with smtp.connected(MailServer.of(settings, "smtp"), PATIENCE) as client:
            await client.mail(sender)  # here a server says whether it wants a login
            await client.rset()
        found.append(f"sends as {sender}")
    return "; ".join(found)
