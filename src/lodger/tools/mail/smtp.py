"""Hands a mail to the owner's server, and tells a sure failure from an unknown outcome."""

from collections.abc import AsyncIterator, Callable, Sequence
from contextlib import asynccontextmanager, suppress

from aiosmtplib import (
    SMTP,
    SMTPAuthenticationError,
    SMTPException,
    SMTPRecipientRefused,
    SMTPResponseException,
    SMTPSenderRefused,
)

from lodger.tools.mail.account import TIMEOUT, MailError, MailServer

GOODBYE_SECONDS = 2
_REFUSALS = range(400, 600)


class UnknownOutcomeError(Exception):
    """The server was given the mail, and did not say whether it took it."""


@asynccontextmanager
async def connected(server: MailServer, timeout: float = TIMEOUT) -> AsyncIterator[SMTP]:
    """Logged in, if the server takes logins. A sure failure comes out as a `MailError`."""
    client = SMTP(
        hostname=server.host,
        port=server.port,
        local_hostname="[127.0.0.1]",  # the machine's name is private, and slow to look up
        timeout=timeout,
        use_tls=server.security == "tls",
        start_tls=False,
        tls_context=None if server.security == "none" else server.tls(),
    )
    try:
        await client.connect()
        await _log_in(client, server)
        yield client
        with suppress(SMTPException, OSError):
            await client.quit(timeout=GOODBYE_SECONDS)
    except SMTPResponseException as error:
        raise _refusal(server, error) from None
    except (SMTPException, OSError, UnicodeError) as error:
        raise server.unreachable(error) from None
    finally:
        client.close()


async def hand_over(
    server: MailServer,
    sender: str,
    recipients: Sequence[str],
    data: bytes,
    at_the_brink: Callable[[], None],
) -> None:
    """To all the recipients or to none. Until `at_the_brink` has returned, nothing has gone."""
    async with connected(server) as client:
        await client.mail(sender)
        for recipient in recipients:
            await client.rcpt(recipient)
        at_the_brink()
        try:
            await client.data(data)
        except (SMTPException, OSError) as error:
            if isinstance(error, SMTPResponseException) and error.code in _REFUSALS:
                raise
            raise UnknownOutcomeError from None


async def _log_in(client: SMTP, server: MailServer) -> None:
    await client.ehlo()
    if server.security == "starttls":
        if not client.supports_extension("starttls"):
            raise server.lacks_starttls()
        await client.starttls()
        await client.ehlo()
    if server.user and server.password and client.supports_extension("auth"):
        await client.login(server.user, server.password)


def _refusal(server: MailServer, error: SMTPResponseException) -> MailError:
    if isinstance(error, SMTPAuthenticationError):
        return server.refused_login(error.message)
    what, fix = "the mail", "Change what it objects to."
    if error.code == 530:
        fix = f"It wants a login: put the user in {server.variable}, and set LODGER_MAIL_PASSWORD."
    elif isinstance(error, SMTPRecipientRefused):
        what, fix = f"the recipient {error.recipient}", "Check the address."
    elif isinstance(error, SMTPSenderRefused):
        what, fix = f"the sender {error.sender}", "Set LODGER_MAIL_FROM to your address."
    fix = "Try again later." if error.code < 500 else fix
    words = server.quoted(error.message)
    return MailError(f"{server.host} refused {what} ({error.code} {words}). {fix}")
