"""How the machine is doing, read without running any command."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from lodger.config import Settings
from lodger.tools.paths import size_in_words

NEARLY_FULL = 90  # per cent


def health_lines(settings: Settings) -> list[str]:
    disks = {os.stat(path).st_dev: path for path in (settings.workspace, settings.home, Path("/"))}
    lines = [_disk(path) for path in reversed(disks.values())]
    with suppress(OSError, KeyError):  # only Linux has it
        memory = dict(re.findall(r"(\w+): +(\d+) kB", Path("/proc/meminfo").read_text()))
        free, total = (int(memory[name]) * 1024 for name in ("MemAvailable", "MemTotal"))
        lines.append(f"Memory: {size_in_words(free)} free of {size_in_words(total)}")
    return [*lines, f"Load: {os.getloadavg()[1]:.1f} on {os.cpu_count()} cores"]


def _disk(path: Path) -> str:
    usage = shutil.disk_usage(path)
    used = round(100 * usage.used / max(usage.used + usage.free, 1))  # as `df` counts it
    warning = ", nearly full" if used >= NEARLY_FULL else ""
    return f"Disk {path}: {size_in_words(usage.free)} free, {used}% used{warning}"
