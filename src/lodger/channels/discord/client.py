"""The library's client, pointed at the configured API, and its failures in lodger's terms."""

from collections.abc import Iterator
from contextlib import contextmanager

import aiohttp
import discord
from discord.http import Route

from lodger.channels.chat.transport import RefusedError, SignInError, TransportError
from lodger.config import Settings
from lodger.core.delivery import UndeliverableError
from lodger.core.record import headline

BAD_TOKEN = "Discord refuses the token. Reset it on the Bot page, and run `lodger setup discord`."
TOKEN_REFUSED = 4004
# Unknown channel or user, no access, no such recipient, and two ways of "can't message this user".
CHAT_IS_GONE = {10003, 10013, 50001, 50033, 50007, 50278}
LONGEST_RATE_WAIT = 30  # the library sits out shorter ones


class DiscordClient(discord.Client):
    def __init__(self, intents: discord.Intents | None = None) -> None:
        super().__init__(
            intents=intents or discord.Intents.none(),
            allowed_mentions=discord.AllowedMentions.none(),
            max_messages=None,
            max_ratelimit_timeout=LONGEST_RATE_WAIT,
        )

    async def sign_in(self, settings: Settings) -> None:
        Route.BASE = settings.discord_api_url  # the library has no option for it
        try:
            await self.login(settings.discord_token)
        except BaseException:
            await self.close()
            raise


@contextmanager
def translated() -> Iterator[None]:
    try:
        yield
    except discord.LoginFailure:
        raise SignInError(BAD_TOKEN) from None
    except discord.RateLimited as error:
        raise TransportError("Discord asks for a pause.", error.retry_after) from None
    except discord.HTTPException as error:
        raise _refusal(error) from None
    except discord.ConnectionClosed as error:
        if error.code == TOKEN_REFUSED:
            raise SignInError(BAD_TOKEN) from None
        raise TransportError(f"Discord closed the connection, with code {error.code}.") from None
    except discord.PrivilegedIntentsRequired:
        raise TransportError("The Message Content intent was turned off meanwhile.") from None
    except (discord.GatewayNotFound, aiohttp.ClientError, OSError) as error:
        raise TransportError(f"Can't reach Discord ({type(error).__name__}).") from None


def _refusal(error: discord.HTTPException) -> Exception:
    said = f"Discord answers {error.status}: {headline(error.text, 200)}"
    if error.status == 401:
        return SignInError(BAD_TOKEN)
    if error.code in CHAT_IS_GONE:
        return UndeliverableError(said)
    # A refusal with no code of Discord's comes from something in between, and may pass.
    if error.status == 413 or (error.status in (400, 403, 404) and error.code):
        return RefusedError(said)
    return TransportError(said)
