"""One notification address, through Apprise. Everything here blocks, so it runs in a thread."""

import json
import logging
import re
import threading

from apprise import Apprise, AppriseAsset, NotifyBase, NotifyFormat, NotifyType

from lodger.core.errors import LodgerError
from lodger.core.notify_addresses import pieces_of
from lodger.core.record import headline
from lodger.core.secrets import MASK

CUT = "…\n\nThe rest is on the web page."
NTFY_BYTES, NTFY_JSON_CHARS = 4000, 7000  # past either it becomes a file, which a server may refuse
# In these a few characters of text would ring a whole room.
ROOMS = re.compile(r"discord|slack|guilded|mattermost|rocket|matrix|revolt|zulip|chat|teams", re.I)
PING = re.compile(r"@(?=(?:everyone|here|channel|all|room)\b|\*\*)|<(?=[!@]|users/)")

# Its log quotes topics and tokens.
logging.getLogger("apprise").propagate = False
_loading = threading.Lock()


class NotifyError(LodgerError):
    """Its message holds no part of the address."""


class NotifyAddress:
    def __init__(self, url: str) -> None:
        """Sends nothing and looks nothing up."""
        self._url = url
        # With no image, a phone fetches nothing from a third party to show a notification.
        asset = AppriseAsset(
            app_id="lodger", app_desc="lodger", image_url_mask="", async_mode=False
        )
        try:
            with _loading:
                plugin = Apprise.instantiate(url, asset, suppress_exceptions=False)
        except Exception as error:  # each of its services raises what it likes
            raise NotifyError(f"Apprise refuses the address: {self._masked(str(error))}") from None
        if plugin is None:
            raise NotifyError(
                f"Apprise can't read this {url.partition(':')[0]}:// address: the service is "
                "unknown, a part is missing, or it needs a package that is not installed."
            )
        self._plugin: NotifyBase = plugin
        self.service = str(plugin.service_name)

    def send(self, title: str, text: str, is_question: bool = False) -> None:
        if ROOMS.search(self.service):
            text = PING.sub("\\g<0>\N{ZERO WIDTH SPACE}", text)
        sender = Apprise()
        sender.add(self._plugin)
        with sender.notify(
            self._fitted(title, text),
            title,
            NotifyType.WARNING if is_question else NotifyType.INFO,
            NotifyFormat.TEXT,
            log_level=logging.WARNING,
        ) as result:
            if not result:
                said = next((entry.message for entry in result.logs()), "It gave no answer.")
                raise NotifyError(self._masked(said))

    def _fitted(self, title: str, text: str) -> str:
        room = self._plugin.body_maxlen - len(title) - 2
        if self._fits(text, room):
            return text
        text = text[: max(room - len(CUT), 1)]
        while text and not self._fits(text + CUT, room):
            text = text[: len(text) * 19 // 20]
        return text.rstrip() + CUT

    def _fits(self, text: str, room: int) -> bool:
        if len(text) > room:
            return False
        return self.service != "ntfy" or (
            len(text.encode()) <= NTFY_BYTES and len(json.dumps(text)) <= NTFY_JSON_CHARS
        )

    def _masked(self, text: str) -> str:
        for piece in sorted(pieces_of(self._url), key=len, reverse=True):
            text = re.sub(rf"(?<![\w\[]){re.escape(piece)}(?![\w\]])", MASK, text)
        return headline(text, 300)
