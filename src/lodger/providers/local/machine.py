"""What this machine has to run a model with."""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from lodger.core.errors import LodgerError
from lodger.providers.local.progress import size


def machine_memory() -> int:
    """In bytes; a container's limit if that is lower."""
    memory = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    for limit in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):
            memory = min(memory, int(Path("/sys/fs/cgroup", limit).read_text()))
    return memory


def need_room(folder: Path, count: float) -> None:
    if (free := shutil.disk_usage(folder).free) < count:
        raise LodgerError(
            f"This needs {size(count)} in {folder}, which has {size(free)} free. "
            "Free some space, or set XDG_CACHE_HOME to a larger disk."
        )
