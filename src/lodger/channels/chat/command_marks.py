"""Where lodger names one of its commands, it is spelt as that chat app takes it."""

import re

from lodger.channels.chat.transport import Limits
from lodger.core.delivery import Delivery
from lodger.core.receipt import MARK
from lodger.service.commands import COMMANDS

# Code comes first, so that a command or a path that is quoted in it stays as it is.
_NAMED = re.compile(r"(`+).+?\1|(?<!\S)/(?P<name>[a-z]+)(?![\w/-]|\.\w)", re.DOTALL)


def as_typed_there(delivery: Delivery, limits: Limits) -> str:
    """Only lodger's own words change: a command's answer, and the receipt under a reply."""

    def respelt(found: re.Match[str]) -> str:
        return limits.command_mark + found["name"] if found["name"] in COMMANDS else found[0]

    if limits.command_mark == "/":
        return delivery.text
    if not delivery.session_id:
        return _NAMED.sub(respelt, delivery.text)
    words, mark, receipt = delivery.text.partition(MARK)
    return words + mark + _NAMED.sub(respelt, receipt)
