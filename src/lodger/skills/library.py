"""The skills on offer: the bundled ones, and the owner's over them. It follows edits on disk."""

import logging
from functools import cached_property
from pathlib import Path

from lodger.skills.skill import (
    SKILL_FILE,
    Skill,
    SkillError,
    find_skill_file,
    load_skill,
    normal_name,
)

BUNDLED = Path(__file__).resolve().parent / "bundled"
log = logging.getLogger("lodger.skills")

Stamp = tuple[int, int, int]


class SkillLibrary:
    def __init__(self, home: Path) -> None:
        self.root = home / "skills"
        self.problems: list[str] = []
        self._skills: dict[str, Skill] = {}
        self._files: dict[Path, tuple[Stamp, Skill | SkillError]] = {}

    def all(self) -> list[Skill]:
        """As they are on disk now, the owner's first. Only a changed file is read again."""
        problems: list[str] = []
        skills = self._scan(self.root, problems)
        for name, skill in self._bundled.items():
            skills.setdefault(name, skill)
        for problem in problems:
            if problem not in self.problems:
                log.warning("%s", problem)
        self._skills, self.problems = skills, problems
        return list(skills.values())

    def get(self, name: str) -> Skill | None:
        self.all()
        return self._skills.get(normal_name(name))

    @property
    def folders(self) -> list[Path]:
        """The fewest folders that hold every skill's files."""
        roots = [BUNDLED, self.root.resolve()]
        linked = [skill.folder for skill in self.all() if skill.folder.parent not in roots]
        return [*roots, *linked]

    def holds(self, path: Path) -> bool:
        return any(path.is_relative_to(folder) for folder in self.folders)

    @cached_property
    def _bundled(self) -> dict[str, Skill]:
        return self._scan(BUNDLED, [])

    def _scan(self, root: Path, problems: list[str]) -> dict[str, Skill]:
        try:
            entries = sorted(root.iterdir())
        except FileNotFoundError:
            return {}
        except OSError as error:
            problems.append(f"Can't read the skills folder {root}: {error.strerror}.")
            return {}
        skills: dict[str, Skill] = {}
        for entry in entries:
            try:
                skill = self._load(entry)
                if skill and skills.setdefault(skill.name, skill) is not skill:
                    taken = skills[skill.name].folder
                    raise SkillError(f"{taken} is also named {skill.name}. Rename one.")
            except (SkillError, OSError) as error:
                cause = f"{error.strerror}." if isinstance(error, OSError) else error
                file = entry if entry.is_file() else entry / SKILL_FILE
                problems.append(f"Skipped the skill {file}: {cause}")
        return skills

    def _load(self, folder: Path) -> Skill | None:
        if folder.name.lower() == SKILL_FILE.lower():
            raise SkillError("It needs a folder of its own, named after the skill.")
        if folder.name.startswith((".", "_")) or folder.is_file():
            return None
        file = find_skill_file(folder)
        if file is None:
            raise SkillError("There is no such file. Add it, or remove the folder.")
        info = file.stat()
        stamp = (info.st_ino, info.st_ctime_ns, info.st_size)
        if file not in self._files or self._files[file][0] != stamp:
            try:
                self._files[file] = stamp, load_skill(file)
            except SkillError as error:
                self._files[file] = stamp, error
        loaded = self._files[file][1]
        if isinstance(loaded, SkillError):
            raise SkillError(str(loaded))
        return loaded
