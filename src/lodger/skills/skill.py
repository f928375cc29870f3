"""One skill, and how its SKILL.md is read."""

import json
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, cast, get_args

from lodger.core.errors import UsageError
from lodger.core.model import Example, SkillSpec
from lodger.core.record import headline
from lodger.core.secrets import unfit_secrets
from lodger.core.text import decode_text, storable

SkillKind = Literal["instructions", "prompt", "script"]

SKILL_FILE = "SKILL.md"
LARGEST_SKILL_FILE = 256 * 1024
LONGEST_FRONTMATTER = 16_000
LONGEST_DESCRIPTION = 1024
LONGEST_NAME = 64

_NAME = re.compile(r"[^\W_]+(?:-[^\W_]+)*")
_FRONTMATTER = re.compile(r"---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_FIELD_LINE = re.compile(r"^( *(?:description|run|compatibility) *:) +([^|>\s].*)$", re.I | re.M)
_SWITCHES = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}


class SkillError(UsageError):
    """Says what is wrong with a skill and how to mend it."""


@dataclass(frozen=True)
class Skill:
    name: str
    description: str
    kind: SkillKind
    body: str
    folder: Path
    run: str = ""
    sandbox: bool = True
    examples: tuple[Example, ...] = ()
    by_hand: bool = False  # only `/NAME` runs it
    network: bool = False
    secrets: tuple[str, ...] = ()  # the names of variables

    @property
    def spec(self) -> SkillSpec:
        return SkillSpec(self.name, self.description, self.examples, self.by_hand)


def normal_name(name: str) -> str:
    return re.sub(r"[\s_-]+", "-", name.strip().lstrip("/").lower())


def find_skill_file(folder: Path) -> Path | None:
    """In any letter case."""
    if (usual := folder / SKILL_FILE).exists():
        return usual
    return next((f for f in sorted(folder.iterdir()) if f.name.lower() == SKILL_FILE.lower()), None)


def load_skill(file: Path) -> Skill:
    if not file.is_file():
        raise SkillError("It is not a regular file.")
    try:
        with file.open("rb") as stream:
            data = stream.read(LARGEST_SKILL_FILE + 1)
    except OSError as error:
        raise SkillError(f"It can't be read: {error.strerror}.") from None
    _check_size(len(data))
    return parse_skill(decode_text(data), file.parent.resolve())


def parse_skill(text: str, folder: Path) -> Skill:
    _check_size(len(text))
    parts = _FRONTMATTER.match(storable(text).replace("\r\n", "\n").lstrip())
    if not parts:
        raise SkillError("It must start with a name and a description between two lines of ---.")
    fields = _read_fields(parts[1])
    kind = cast(SkillKind, _text(fields, "kind").lower() or "instructions")
    needs = fields if kind == "script" else {}  # other agents' skills use these names freely
    skill = Skill(
        name=normal_name(_text(fields, "name") or folder.name),
        description=headline(" ".join(_text(fields, "description").split()), LONGEST_DESCRIPTION),
        kind=kind,
        body=parts[2].strip(),
        folder=folder,
        run=_text(fields, "run"),
        sandbox=_switch(fields, "sandbox"),
        examples=_examples(fields.get("examples", "")),
        by_hand=_switch(fields, "disable-model-invocation", "false"),
        network=_switch(needs, "network", "false"),
        secrets=_names(needs.get("secrets", "")),
    )
    _check(skill)
    return skill


def _check_size(size: int) -> None:
    if size > LARGEST_SKILL_FILE:
        limit = LARGEST_SKILL_FILE // 1024
        raise SkillError(f"It is over {limit} KiB. Move the details into files beside it.")


def _check(skill: Skill) -> None:
    if not _NAME.fullmatch(skill.name) or len(skill.name) > LONGEST_NAME:
        raise SkillError(f"Its name must be up to {LONGEST_NAME} letters, digits and hyphens.")
    if not skill.description:
        raise SkillError("It has no description. Add one that says when to use the skill.")
    if skill.kind not in get_args(SkillKind):
        raise SkillError(
            f"Its kind is {skill.kind!r}. Use one of: {', '.join(get_args(SkillKind))}."
        )
    if skill.kind == "script" and not skill.run:
        raise SkillError("It is a script with no command. Give one as run, under metadata.")
    if problem := unfit_secrets(skill.secrets):
        raise SkillError(problem)
    if skill.kind != "script" and not skill.body:
        raise SkillError("It has no instructions. Write them after the second line of ---.")


def _read_fields(frontmatter: str) -> dict[str, object]:
    """The top-level fields and `metadata` as one map, so that a lost indent changes nothing."""
    if len(frontmatter) > LONGEST_FRONTMATTER:
        raise SkillError(f"Its frontmatter is over {LONGEST_FRONTMATTER} characters. Shorten it.")
    loaded = _load_yaml(frontmatter) or {}
    if not isinstance(loaded, dict):
        raise SkillError("Its frontmatter must be lines such as `name: my-skill`.")
    fields = {normal_name(str(key)): value for key, value in loaded.items()}
    metadata = fields.get("metadata") or {}
    if not isinstance(metadata, dict):
        raise SkillError("Its metadata must be indented lines such as `kind: prompt`.")
    nested = {normal_name(str(key)): value for key, value in metadata.items()}
    return nested | fields


def _load_yaml(text: str) -> object:
    """Every value is loaded as text, so a skill named `no` stays one."""
    import yaml

    # Authors indent with tabs, paste no-break spaces, and leave colons in values unquoted.
    spaced = re.sub(r"(?m)^\t+", lambda tabs: "  " * len(tabs[0]), text.replace("\xa0", " "))
    quoted = _FIELD_LINE.sub(_quoted, spaced)
    errors: list[Exception] = []
    for attempt in dict.fromkeys((text, spaced, quoted)):
        try:
            return yaml.load(textwrap.dedent(attempt), yaml.BaseLoader)
        except (yaml.YAMLError, RecursionError) as error:
            errors.append(error)
    mark, problem = getattr(errors[0], "problem_mark", None), getattr(errors[0], "problem", None)
    where = f" at line {mark.line + 2}: {problem}" if mark else ""
    raise SkillError(f"Its frontmatter is not valid YAML{where}. Check its quotes and indents.")


def _quoted(line: re.Match[str]) -> str:
    value = line[2].strip()
    if value[0] in "\"'[{" or ": " not in f"{value} ":
        return line[0]
    return f"{line[1]} {json.dumps(value, ensure_ascii=False)}"


def _text(fields: dict[str, object], name: str) -> str:
    value = fields.get(name, "")
    if not isinstance(value, str):
        raise SkillError(f"Its {name} must be text. Put it in quotes.")
    return value.strip()


def _switch(fields: dict[str, object], name: str, usual: str = "true") -> bool:
    value = _text(fields, name).lower() or usual
    if value not in _SWITCHES:
        raise SkillError(f"Its {name} must be true or false.")
    return _SWITCHES[value]


def _names(value: object) -> tuple[str, ...]:
    """A list, or text with commas or spaces between."""
    items = value if isinstance(value, list) else [value]
    return tuple(dict.fromkeys(" ".join(map(str, items)).replace(",", " ").split()))


def _examples(value: object) -> tuple[Example, ...]:
    """One a line: what a user says and, after `=>`, the arguments that serve it."""
    items = value if isinstance(value, list) else [value]
    lines = [line for item in items if isinstance(item, str) for line in item.splitlines()]
    pairs = [line.partition("=>") for line in lines]
    return tuple(
        Example(request.strip(), {"args": args.strip()})
        for request, _, args in pairs
        if request.strip()
    )
