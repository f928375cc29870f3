"""Looks at the workspace as each call begins and ends, and books every change to its turn.

Every method blocks, so it is for a thread.
"""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from lodger.agent.overflow import FOLDER as SAVED_RESULTS
from lodger.config import Settings
from lodger.core.ports import Clock
from lodger.core.turn import Turn
from lodger.safe_files import TEMPORARY_NAME, remove_entry, scan_folder
from lodger.tools.closed import closed_paths
from lodger.tools.shared_folder import SharedLink, located, shared_link
from lodger.undo.nodes import PathEdit
from lodger.undo.steps import DYING_NS, RecordedStep, StepLock, authors, running_in
from lodger.undo.survey import Survey
from lodger.undo.tripwire import Tripwire
from lodger.undo.vault import FOLDER, Vault, opened

MOST_SINGLY = 200  # more paths than this are found faster by looking at everything


class Tracker:
    def __init__(self, settings: Settings, clock: Clock) -> None:
        self._settings, self._clock = settings, clock
        self.workspace = workspace = settings.workspace
        self._running = settings.home / FOLDER / "running"
        closed = (settings.home, *closed_paths(settings))
        inner = [path for path in closed if path.is_relative_to(workspace)]
        names = (SAVED_RESULTS, *(str(path.relative_to(workspace)) for path in inner))
        self._left_out = {name.casefold() for name in names}

    @property
    def was_used(self) -> bool:
        return self._running.exists()

    @property
    def link(self) -> SharedLink | None:
        return shared_link(self._settings)

    def key(self, turn: Turn) -> str:
        """A new database numbers its turns afresh, and the workspace may be another by then."""
        place = str(self.workspace).removeprefix(f"{self._settings.home}/")
        return f"{turn.id} {turn.accepted!r} {place!a}"

    def within(self, target: str) -> str | None:
        """The path in the workspace, if changes to it are tracked."""
        path = Path(target)
        if (link := self.link) and (plain := link.plain(path)):
            return plain
        if not path.is_relative_to(self.workspace):
            return None
        inner = path.relative_to(self.workspace)
        is_left_out = any(str(p).casefold() in self._left_out for p in (inner, *inner.parents))
        return None if is_left_out else str(inner)

    def left_out_of(self, folder: str) -> set[str]:
        """The case-folded names in a folder of the workspace that are not tracked."""
        paths = map(Path, self._left_out)
        return {path.name for path in paths if str(path.parent) == folder.casefold()}

    @contextmanager
    def settled(self) -> Iterator[Vault]:
        """The vault, once the changes of any call that a crash cut short are booked."""
        with opened(self._settings, self._clock()) as vault:
            vault.drop_old()
            for file, step in list(running_in(self._running)):
                if step.died is not None:
                    self._remove_temporaries(step)
                    self.look(vault, step.paths)
                    file.unlink(missing_ok=True)
            yield vault
            vault.commit()

    def begin(self, step: RecordedStep) -> StepLock:
        with self.settled() as vault, ExitStack() as on_failure:
            tripwire = None
            if step.paths is None:
                tripwire = on_failure.enter_context(closing(Tripwire()))
            vault.in_use.add(step.turn)
            self.look(vault, step.paths, tripwire)
            running = StepLock(self._running, step, tripwire)
            on_failure.pop_all()
            return running

    def end(self, running: StepLock) -> None:
        with closing(running), self.settled() as vault:
            self._close(vault, running)

    @contextmanager
    def unbooked(self, vault: Vault, paths: Sequence[str]) -> Iterator[None]:
        """What is done to these paths meanwhile is no turn's work."""
        with closing(StepLock(self._running, RecordedStep("", paths=paths))) as running:
            yield
            self._close(vault, running)

    def look(
        self, vault: Vault, paths: Sequence[str] | None, tripwire: Tripwire | None = None
    ) -> None:
        steps = [step for _, step in running_in(self._running)]
        vault.in_use.update(step.turn for step in steps)
        link, left_out = self.link, self._left_out
        is_few = paths is not None and (
            len(paths) <= MOST_SINGLY or (link is not None and any(map(link.holds, paths)))
        )
        if link and not is_few:  # no command writes there, and others' changes are not ours
            left_out = left_out | {link.name}
        survey = Survey(vault, self.workspace, left_out, link)
        edits = survey.only(paths or ()) if is_few else survey.everything(tripwire)
        booked: dict[tuple[str, str, int | None], list[PathEdit]] = {}
        for edit in edits if steps else ():
            for step, its_edit in authors(edit, steps):
                booked.setdefault((step.turn, step.call, step.died), []).append(its_edit)
        for (turn, call, died), made in booked.items():
            vault.add(turn, call, made, died / 1e9 if died else self._clock())
        vault.commit()

    def _close(self, vault: Vault, running: StepLock) -> None:
        if running.tripwire is None or running.tripwire.is_tripped():
            self.look(vault, running.step.paths)
        running.path.unlink(missing_ok=True)

    def _remove_temporaries(self, step: RecordedStep) -> None:
        """Those of a write that was cut short. A later one belongs to a write under way."""
        paths = (located(self.workspace, self.link, path) for path in step.paths or ())
        for folder in {path.parent for path in paths if path != self.workspace}:
            with suppress(OSError), scan_folder(folder) as entries:
                for entry in [each for each in entries if TEMPORARY_NAME.fullmatch(each.name)]:
                    made = entry.stat(follow_symlinks=False).st_ctime_ns
                    if not step.died or made < step.died + DYING_NS:
                        remove_entry(folder / entry.name)
