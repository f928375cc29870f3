"""Copies skills into the home from a folder or a git repository. Nothing in them is run."""

import os
import re
import shutil
import stat
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from lodger.core.errors import ConflictError, LodgerError, NotFoundError, TooLargeError, UsageError
from lodger.skills.skill import (
    SKILL_FILE,
    Skill,
    SkillError,
    find_skill_file,
    load_skill,
    normal_name,
)

LARGEST_SKILL = 50 * 2**20
MOST_FILES = 2000
CLONE_SECONDS = 300
_DEEPEST = 4  # folders searched below the source
_GIT_URL = re.compile(r"(https?|ssh|git|file)://|[\w.-]+@[\w.-]+:", re.IGNORECASE)
_FOLDER_PAGE = re.compile(r"(https://[^/]+/[^/]+/[^/]+?)(?:/-)?/(?:tree|blob)/([^/]+)/?(.*)")
_CREDENTIALS = re.compile(r"(?<=://)[^/\s]+@")
_LEFT_OUT = (".git", "__pycache__", "node_modules", ".venv")


def install(
    source: str, root: Path, only: Sequence[str] = (), overwrite: bool = False
) -> tuple[list[Skill], list[str]]:
    """The skills that were added, and why others were not. Every check precedes the first copy."""
    try:
        with _fetched(source) as folder:
            skills, problems = _discover(folder)
            skills = _chosen(skills, only, problems)
            files = [_files_of(skill) for skill in skills]
            for skill in skills:
                if os.path.lexists(root / skill.name) and not overwrite:
                    raise ConflictError(f"{root / skill.name} exists. Add --force to replace it.")
            root.mkdir(exist_ok=True)
            return [_copy(s, f, root) for s, f in zip(skills, files, strict=True)], problems
    except OSError as error:
        raise LodgerError(f"Can't add the skill: {error.strerror}: {error.filename}") from None


@contextmanager
def _fetched(source: str) -> Iterator[Path]:
    if not _GIT_URL.match(source):
        path = Path(os.path.expanduser(source)).resolve()
        folder = path.parent if path.name.lower() == SKILL_FILE.lower() else path
        if not folder.is_dir():
            raise NotFoundError(f"{source} is not a folder or a git URL. Give one of those.")
        yield folder
        return
    url, _, inside = source.partition("#")
    branch = ""
    if page := _FOLDER_PAGE.fullmatch(url):
        url, branch, inside = page[1], page[2], page[3].removesuffix(SKILL_FILE)
    with tempfile.TemporaryDirectory() as scratch:
        # A skill with no name takes its folder's.
        name = re.sub(r"\W+", "-", re.split("[/:]", url.rstrip("/").removesuffix(".git"))[-1])
        clone = Path(scratch).resolve() / (name or "skill")
        _clone(url, branch, clone)
        folder = (clone / inside).resolve()
        if not (folder.is_relative_to(clone) and folder.is_dir()):
            raise NotFoundError(f"The repository has no folder {inside!r}. Check the URL.")
        yield folder


def _clone(url: str, branch: str, target: Path) -> None:
    options = ["--quiet", "--depth=1", *([f"--branch={branch}"] if branch else [])]
    try:
        done = subprocess.run(
            ["git", "clone", *options, "--", url, str(target)],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            env={**os.environ, "GIT_TERMINAL_PROMPT": "0"},
            timeout=CLONE_SECONDS,
        )
    except FileNotFoundError:
        raise UsageError("git is not installed. Install it, or give a folder.") from None
    except subprocess.TimeoutExpired:
        raise LodgerError(
            f"git took over {CLONE_SECONDS} s. Clone it and add the folder."
        ) from None
    if done.returncode:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        raise LodgerError(_CREDENTIALS.sub("", f"Can't clone {url} ({said}). Check the URL."))


def _discover(source: Path) -> tuple[list[Skill], list[str]]:
    skills: dict[str, Skill] = {}
    problems = []
    for name, children, _ in os.walk(source):
        folder = Path(name)
        file = find_skill_file(folder)
        descend = file is None and len(folder.relative_to(source).parts) < _DEEPEST
        children[:] = sorted(child for child in children if descend and child not in _LEFT_OUT)
        if file is None:
            continue
        try:
            if not file.resolve().is_relative_to(source):
                raise SkillError("It is a link to a file elsewhere.")
            skill = load_skill(file)
            if skills.setdefault(skill.name, skill) is not skill:
                raise SkillError(f"Another skill here is also named {skill.name}.")
        except SkillError as error:
            problems.append(f"Skipped the skill {file.relative_to(source.parent)}: {error}")
    return list(skills.values()), problems


def _chosen(skills: list[Skill], only: Sequence[str], problems: list[str]) -> list[Skill]:
    if not skills:
        raise UsageError(" ".join(problems) or f"No {SKILL_FILE} is there. Give a skill's folder.")
    names, wanted = [skill.name for skill in skills], set(map(normal_name, only))
    if missing := wanted.difference(names):
        raise NotFoundError(f"No skill there is named {min(missing)}. It has: {', '.join(names)}.")
    return [skill for skill in skills if not wanted or skill.name in wanted]


def _files_of(skill: Skill) -> list[Path]:
    """A link that leaves the skill could put any of the owner's files in the agent's reach."""
    files, size = [], 0
    for folder, children, names in os.walk(skill.folder):
        children[:] = [child for child in children if child not in _LEFT_OUT]
        for path in (Path(folder, name) for name in (*children, *names) if name not in _LEFT_OUT):
            if not Path(os.path.realpath(path)).is_relative_to(skill.folder):
                name = path.relative_to(skill.folder)
                raise UsageError(f"{name} in {skill.name} is a link out of the skill. Remove it.")
            if path.is_file():
                files.append(path)
                size += path.stat().st_size
            if size > LARGEST_SKILL or len(files) > MOST_FILES:
                raise TooLargeError(
                    f"{skill.name} has over {LARGEST_SKILL // 2**20} MiB or {MOST_FILES} files. "
                    "Link its folder into your skills folder instead."
                )
    return files


def _copy(skill: Skill, files: list[Path], root: Path) -> Skill:
    """Staged under a hidden name, so that a running lodger never sees half a skill."""
    target = root / skill.name
    with tempfile.TemporaryDirectory(prefix=".", dir=root) as stage:
        new = Path(stage, "new")
        for file in files:
            copy = new / file.relative_to(skill.folder)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
            copy.chmod(0o755 if file.stat().st_mode & stat.S_IXUSR else 0o644)
        if os.path.lexists(target):
            target.rename(Path(stage, "old"))
        new.rename(target)
    return replace(skill, folder=target)
