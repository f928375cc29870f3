"""The bubblewrap sandbox: the machine read-only, the workspace writable, private places hidden."""

import os
import pwd
import shutil
import subprocess
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path

from lodger.config import Settings
from lodger.tools.closed import closed_paths
from lodger.tools.seccomp import socket_filter

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_SCRATCH = ("/tmp", "/var/tmp")
# A container lays its own figures over these, and `free` and `uptime` should report them.
_FIGURES = ("/proc/meminfo", "/proc/uptime", "/proc/loadavg", "/proc/cpuinfo")
_PROBE_SECONDS = 10

Mount = tuple[Path, tuple[str, ...]]


class Sandbox:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._program = shutil.which("bwrap", path=settings.env.get("PATH"))
        self._filter = socket_filter(os.uname().machine)

    @cached_property
    def problem(self) -> str | None:
        """Why there is no sandbox, and the fix. It is tried, since many kernels forbid it."""
        if not self._settings.sandbox:
            return "The sandbox is switched off in the settings."
        if self._program is None:
            return "bubblewrap is not installed. On Debian or Ubuntu: sudo apt install bubblewrap"
        if self._filter is None:
            return f"lodger has no sandbox for {os.uname().machine} processors."
        try:
            with self.wrap(()) as (argv, fds):
                tried = subprocess.run(
                    [*argv, "/bin/sh", "-c", ":"],
                    stdin=subprocess.DEVNULL,
                    capture_output=True,
                    env={},
                    pass_fds=fds,
                    timeout=_PROBE_SECONDS,
                )
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"bubblewrap does not start: {type(error).__name__}. Install it again."
        if tried.returncode:
            said = tried.stderr.decode(errors="replace").strip()
            return f"bubblewrap does not work here ({said}). Allow it to create user namespaces."
        return None

    @contextmanager
    def wrap(
        self, readable: Iterable[Path], read_only: bool = False
    ) -> Iterator[tuple[list[str], tuple[int, ...]]]:
        """The words to put before a command, and the descriptors to pass with them."""
        assert self._program
        assert self._filter
        reader, writer = os.pipe()
        try:
            with open(writer, "wb") as pipe:
                pipe.write(self._filter)
            start = ("--seccomp", str(reader), "--chdir", str(self._settings.workspace), "--")
            mounts = self._mounts(readable, read_only)
            yield [self._program, *_ISOLATION, *mounts, *start], (reader,)
        finally:
            os.close(reader)

    def _mounts(self, readable: Iterable[Path], read_only: bool) -> list[str]:
        """Outer folders come first, so that whatever lies deeper decides. At a tie, the last."""
        workspace = self._settings.workspace
        closed = [p for p in (self._settings.home, *closed_paths(self._settings)) if p.exists()]
        private = [
            path
            for path in _existing("/run", *owner_homes(self._settings))
            if not path.is_relative_to(workspace)
        ]
        bind = "--ro-bind" if read_only else "--bind"
        mounts: list[Mount] = [
            (Path("/"), ("--ro-bind", "/")),
            *((path, ("--tmpfs",)) for path in (*_existing(*_SCRATCH), *private)),
            *((path, (bind, str(path))) for path in (workspace, *_pins(closed, workspace))),
            (Path("/dev"), ("--dev",)),
            (Path("/proc"), ("--proc",)),
            *((Path(name), ("--ro-bind", name)) for name in _FIGURES if os.path.ismount(name)),
            (Path("/run/utmp"), ("--ro-bind-try", "/run/utmp")),
            *((path, ("--ro-bind-try", str(path))) for path in readable),
            *((p, ("--tmpfs",) if p.is_dir() else ("--ro-bind", "/dev/null")) for p in closed),
        ]
        mounts.sort(key=lambda mount: len(mount[0].parts))
        words = [word for path, how in mounts for word in (*how, str(path))]
        # Or a write to a hidden folder would seem to work, and be lost.
        sealed = {*private, *filter(Path.is_dir, closed)} - {*_existing(*_SCRATCH)}
        return words + [word for path in sorted(sealed) for word in ("--remount-ro", str(path))]


def owner_homes(settings: Settings) -> list[str]:
    homes = [settings.env.get("HOME", ""), os.environ.get("HOME", "")]
    with suppress(KeyError):
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    return [home for home in dict.fromkeys(homes) if home.startswith("/") and home != "/"]


def _existing(*names: str) -> list[Path]:
    return list(dict.fromkeys(Path(name).resolve() for name in names if os.path.isdir(name)))


def _pins(closed: Iterable[Path], workspace: Path) -> list[Path]:
    """Folders that must be mount points: renaming one would move a closed path into view."""
    return sorted({up for path in closed for up in path.parents if workspace in up.parents})
