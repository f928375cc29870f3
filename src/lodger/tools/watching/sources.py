"""Reads the owner's words for what to watch."""

import os
import re
import shutil
from pathlib import Path

from lodger.config import Settings
from lodger.core.errors import ForbiddenError, TooLargeError, UsageError
from lodger.core.record import headline
from lodger.core.text import storable
from lodger.core.tools import Effect
from lodger.store.schedules import WatchSource
from lodger.tools.paths import WEB_ADDRESS

LONGEST_SOURCE = 4000
_NAMED = re.compile(
    r"(?:(?P<command>(?:exec|cmd|command|run):|\$ )|(?P<file>(?:file|log):(?://)?)"
    r"|(?P<web>(?:page|feed|url):)|(?P<mail>(?:e?mail|mailbox|inbox|imap)(?::|$)))\s*",
    re.IGNORECASE,
)
_BARE_ADDRESS = re.compile(r"[\w-]+(\.[\w-]+)*\.(com|org|net|edu|gov|io)(/\S*)?", re.IGNORECASE)


def read_source(text: str, settings: Settings, folder: Path | None = None) -> WatchSource:
    """A relative path starts in `folder` if it exists there, and otherwise in the workspace."""
    text = storable(text).strip()
    if len(text) > LONGEST_SOURCE:
        raise TooLargeError(f"The source is over {LONGEST_SOURCE:,} characters. Use a script.")
    named = _NAMED.match(text)
    kind, target = (named.lastgroup, text[named.end() :]) if named else (None, text)
    if kind == "mail":
        if not settings.imap_url:
            raise UsageError("No mailbox is set up. Run `lodger setup mail` first.")
        return WatchSource("mail", target)
    if not target:
        raise UsageError("Nothing to watch. Give an address, a file, mail, or exec:COMMAND.")
    written = os.path.expanduser(target)
    places = [base / written for base in (settings.workspace, folder) if base]
    found = next(filter(os.path.lexists, places), None)
    if kind == "web" or not (kind or found or not _is_address(target)):
        from lodger.tools.web.fetch import parse_url

        return WatchSource("web", str(parse_url(target)))
    if kind == "command" or not (kind or found or not shutil.which(target.split()[0])):
        if settings.member:
            raise ForbiddenError("Only the owner can watch a command: it runs outside the sandbox.")
        return WatchSource("command", target)
    coming = next((each for each in places if os.path.isdir(each.parent)), None)
    if not (found := found or (coming if kind or " " not in target else None)):
        raise UsageError(
            f"There is no file {headline(target, 80)}. Check the path. The source comes first: "
            "an address, a file, mail, or exec:COMMAND."
        )
    path = Path(os.path.abspath(found))
    # The agent can put a link in the workspace, so one there is followed only now.
    is_inside = path.is_relative_to(settings.workspace)
    return WatchSource("file", os.path.realpath(path) if is_inside else str(path))


def only_source_in(message: str, settings: Settings) -> str:
    """The one address or existing file that it spells out, if there is just one."""
    words = {word.strip("\"'`()<>,;:!?").rstrip(".") for word in message[:LONGEST_SOURCE].split()}
    found = [
        word
        for word in words
        if WEB_ADDRESS.match(word) or ("." in word and os.path.isfile(settings.workspace / word))
    ]
    return found[0] if len(found) == 1 else ""


def effects_of(source: WatchSource) -> tuple[Effect, ...]:
    """What the owner allows, for every look to come, when the agent sets up a watch."""
    if source.kind == "web":
        from lodger.tools.web.fetch import host_of, parse_url

        return (Effect("fetch", host_of(parse_url(source.target))),)
    if source.kind == "file":
        return (Effect("read", os.path.realpath(source.target)),)
    return (Effect("exec", source.target),) if source.kind == "command" else ()


def _is_address(text: str) -> bool:
    return bool(
        WEB_ADDRESS.match(text) or "://" in text.split()[0] or _BARE_ADDRESS.fullmatch(text)
    )
