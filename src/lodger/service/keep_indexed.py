"""Finishes, while no turn runs, the indexing for which a search had no time."""

import asyncio
from collections.abc import Callable

from lodger.core.errors import ToolError
from lodger.service.background import log
from lodger.tools.search.index import FileIndex
from lodger.tools.threads import in_background

PAUSE_SECONDS = 10
SLICE_SECONDS = 1  # the longest that a turn shares its cores with this


async def keep_indexed(index: FileIndex, is_busy: Callable[[], bool]) -> None:
    while True:
        await asyncio.sleep(PAUSE_SECONDS)
        try:
            while index.is_behind and not is_busy():
                await in_background(lambda: index.catch_up(SLICE_SECONDS))
        except ToolError as error:
            log.warning("Can't index the workspace: %s", error)
            index.is_behind = False
