"""The bubblewrap sandbox: the machine read-only, the workspace writable, private places hidden."""

import os
import pwd
import shutil
import subprocess
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from lodger.config import Settings
from lodger.tools.closed import closed_paths
from lodger.tools.overseer import Bounds, Overseer
from lodger.tools.seccomp import call_filter

_ISOLATION = ("--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL")
_SCRATCH = ("/tmp", "/var/tmp")
_SHARED_MEMORY = Path("/dev/shm")
# A container lays its own figures over these, and `free` and `uptime` should report them.
_FIGURES = ("/proc/meminfo", "/proc/uptime", "/proc/loadavg", "/proc/cpuinfo")
# All that a narrow view shows of the machine: what programs need in order to start.
_PROGRAM_FOLDERS = ("usr", "bin", "sbin", "lib", "lib32", "lib64", "libx32", "nix", "sys")
_PROGRAM_SETTINGS = (
    *("alternatives", "ld.so.cache", "localtime", "os-release"),
    *("passwd", "group", "nsswitch.conf"),
)
_PROBE_SECONDS = 10
_APPARMOR_SWITCH = Path("/proc/sys/kernel/apparmor_restrict_unprivileged_userns")
_APPARMOR_FIX = (
    "AppArmor blocks it, as on Ubuntu 24.04. Run: sudo apt install apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict"
)

Mount = tuple[Path, tuple[str, ...]]


class SandboxView(NamedTuple):
    """What a command sees and may do, beyond the usual."""

    readable: Sequence[Path] = ()
    read_only: bool = False  # the workspace too
    narrow: bool = False  # the machine's other files are hidden, apart from its programs
    network: bool = False


class SandboxWrapper(NamedTuple):
    prefix: Sequence[str] = ()  # the words to put before a command
    fds: Sequence[int] = ()  # the descriptors to pass with them
    overseer: Overseer | None = None


class Sandbox:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._program = shutil.which("bwrap", path=settings.env.get("PATH"))
        self._filter = call_filter(os.uname().machine)
        self._can_size, self._can_limit = True, False
        self.bounds = Bounds.of(settings)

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
            failure = self._failure(":")
            if "--size" in failure:  # before bubblewrap 0.7
                self._can_size = False
                failure = self._failure(":")
            # Before Linux 5.14, the limit would count all of the user's processes.
            self._can_limit = not (failure or self._failure(f"{_limit_processes(8)}; (:); (:)"))
        except (OSError, subprocess.TimeoutExpired) as error:
            return f"bubblewrap does not start: {type(error).__name__}. Install it again."
        return f"bubblewrap does not work here ({failure}). {_fix(failure)}" if failure else None

    @contextmanager
    def wrap(self, view: SandboxView) -> Iterator[SandboxWrapper]:
        assert self._program
        assert self._filter
        if self._settings.member:  # the owner's files may lie anywhere on the machine
            view = view._replace(narrow=True, network=False)
        reader, writer = os.pipe()
        try:
            with open(writer, "wb") as pipe:
                pipe.write(self._filter)
            with Overseer(self.bounds, self._scratch()) as overseer:
                passed = ("--seccomp", str(reader), "--info-fd", str(overseer.info))
                start = ("--chdir", str(self._settings.workspace), "--", *self._preamble())
                network = ("--share-net",) if view.network else ()
                argv = [self._program, *_ISOLATION, *network, *self._mounts(view)]
                yield SandboxWrapper([*argv, *passed, *start], (reader, overseer.info), overseer)
        finally:
            os.close(reader)

    def _failure(self, command: str) -> str:
        with self.wrap(SandboxView()) as wrapping:
            tried = subprocess.run(
                [*wrapping.prefix, "/bin/sh", "-c", command],
                stdin=subprocess.DEVNULL,
                capture_output=True,
                env={},
                pass_fds=wrapping.fds,
                timeout=_PROBE_SECONDS,
            )
        said = tried.stderr.decode(errors="replace").strip()
        return (said or f"exit code {tried.returncode}") if tried.returncode else ""

    def _preamble(self) -> list[str]:
        """For what happens between two looks of the overseer, which must be the one to speak."""
        steps = ["echo 1000 >/proc/self/oom_score_adj"]  # the kernel kills this first
        if self._can_limit:
            steps.append(_limit_processes(2 * self.bounds.processes))
        return ["/bin/sh", "-c", f'{{ {"; ".join(steps)}; }} 2>/dev/null; exec "$@"', "sh"]

    def _scratch(self) -> list[Path]:
        """The writable folders that lie in memory."""
        folders = (*_existing(*_SCRATCH), _SHARED_MEMORY)
        return [path for path in folders if path != self._settings.workspace]

    def _mounts(self, view: SandboxView) -> list[str]:
        """Outer folders come first, so that whatever lies deeper decides. At a tie, the last."""
        workspace = self._settings.workspace
        closed = [p for p in (self._settings.home, *closed_paths(self._settings)) if p.exists()]
        readable = [path for path in view.readable if path not in self._scratch()]
        if member := self._settings.member:
            away = (*beyond_programs(), *self._scratch())  # a mount there would show the name
            places = (self._settings.home.parent, *member.private)
            closed += [p for p in places if p.exists() and not any(map(p.is_relative_to, away))]
        if view.narrow:
            readable += [Path("/etc", name) for name in _PROGRAM_SETTINGS]
        if view.network:  # it is often a link into /run
            readable.append(Path(os.path.realpath("/etc/resolv.conf")))
        hidden = _existing("/run", *owner_homes(self._settings))
        hidden += beyond_programs() if view.narrow else []
        shown = (workspace, *readable)
        private = [p for p in dict.fromkeys(hidden) if not any(map(p.is_relative_to, shown))]
        bind = "--ro-bind" if view.read_only else "--bind"
        size = ("--size", str(self.bounds.memory)) if self._can_size else ()
        mounts: list[Mount] = [
            (Path("/"), ("--ro-bind", "/")),
            *map(_hiding, private),
            *((path, (*size, "--tmpfs")) for path in self._scratch()),
            *((path, (bind, str(path))) for path in (workspace, *_pins(closed, workspace))),
            (Path("/dev"), ("--dev",)),
            (Path("/proc"), ("--proc",)),
            *((Path(name), ("--ro-bind", name)) for name in _FIGURES if os.path.ismount(name)),
            (Path("/run/utmp"), ("--ro-bind-try", "/run/utmp")),
            *((path, ("--ro-bind-try", str(path))) for path in readable),
            *map(_hiding, closed),
        ]
        mounts.sort(key=lambda mount: len(mount[0].parts))
        words = [word for path, how in mounts for word in (*how, str(path))]
        # Or a write to a hidden folder would seem to work, and be lost.
        sealed = {Path("/dev"), *filter(Path.is_dir, (*private, *closed))} - {*_existing(*_SCRATCH)}
        return words + [word for path in sorted(sealed) for word in ("--remount-ro", str(path))]


def beyond_programs() -> list[Path]:
    """What a narrow view hides."""
    kept = (*_PROGRAM_FOLDERS, "dev", "proc", "tmp")
    tops = [p for p in Path("/").iterdir() if p.name not in kept and not p.is_symlink()]
    return [*tops, *_existing("/usr/local/etc")]


def _hiding(path: Path) -> Mount:
    return path, ("--tmpfs",) if path.is_dir() else ("--ro-bind", "/dev/null")


def _fix(failure: str) -> str:
    with suppress(OSError):
        if "RTM_NEWADDR" in failure or _APPARMOR_SWITCH.read_text().strip() == "1":
            return _APPARMOR_FIX
    return "Allow it to create user namespaces; in a container, see docs/docker.md."


def _limit_processes(count: int) -> str:
    return f"ulimit -u {count} || ulimit -p {count}"  # dash names it -p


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
