from lodger.config import Settings
from lodger.core.ports import Clock
from lodger.core.tools import Tool


def mail_tools(settings: Settings, clock: Clock) -> list[Tool]:
    return []
