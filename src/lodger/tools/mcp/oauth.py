"""Signing in to an MCP server. The SDK runs the flow, and keeps and renews the tokens."""

import asyncio
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import httpx2
from mcp.client.oauth import FileOAuthStore, OAuthApp, OAuthError, UserAuth, authorize_in_browser

from lodger.core.errors import LodgerError
from lodger.core.record import headline

FOLDER = "oauth"
WAIT_SECONDS = 600


async def stored_auth(url: str, home: Path) -> UserAuth | None:
    """None unless the owner has signed in there. It never starts a sign-in by itself."""
    auth = _auth(url, home) if (home / FOLDER).exists() else None
    return auth if auth and await auth.get_tokens() else None


async def sign_in(url: str, home: Path, show: Callable[[str], None]) -> None:
    """`show` gets the address to open. The browser may be on another machine."""
    try:
        opening = partial(_open, show)
        await authorize_in_browser(_auth(url, home), open_url=opening, timeout=WAIT_SECONDS)
    except OAuthError as error:
        raise LodgerError(
            f"The sign-in failed ({headline(str(error), 300).rstrip('.')}). Try again; or, if the "
            "server takes a key instead, put that in its headers in mcp.json."
        ) from None


def _auth(url: str, home: Path) -> UserAuth:
    store = FileOAuthStore(home / FOLDER, encryption_key=None)  # as private as .env
    return OAuthApp("lodger", store=store).auth(url, user_id="owner")


async def _open(show: Callable[[str], None], start_url: str) -> None:
    """`start_url` is the SDK's listener on loopback, which leads on to the server's own page."""
    redirect = await asyncio.to_thread(httpx2.get, start_url, trust_env=False)
    show(redirect.headers["location"])
    threading.Thread(target=_pass_on_pasted, args=(start_url,), daemon=True).start()


def _pass_on_pasted(start_url: str) -> None:
    """A browser elsewhere can't reach the listener, so the owner pastes where it was sent."""
    # Unbuffered, since a thread that holds the buffer's lock would abort the interpreter's exit.
    with open(sys.stdin.fileno(), "rb", buffering=0, closefd=False) as typed:
        for line in typed:
            with suppress(httpx2.HTTPError, httpx2.InvalidURL, ValueError):
                pasted = urlsplit(line.decode().strip())
                local = urlsplit(start_url)._replace(path=pasted.path, query=pasted.query)
                httpx2.get(local.geturl(), trust_env=False)
