"""What the agent can do: commands, skills and MCP servers."""

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routing import Routes
from lodger.service.commands import COMMANDS
from lodger.skills.library import BUNDLED
from lodger.skills.skill import Skill, SkillKind
from lodger.tools.mcp.server import ServerStatus

GLANCE_SECONDS = 0.5

routes = Routes()


class SlashCommand(Struct):
    name: str
    description: str


class SkillView(Struct):
    name: str
    description: str
    kind: SkillKind
    bundled: bool
    path: str
    body: str
    run: str


class SkillList(Struct):
    """`problems` names each skill that was skipped, with the cause."""

    skills: list[SkillView]
    problems: list[str]


@routes("GET /api/commands")
async def list_commands(app: App) -> list[SlashCommand]:
    """All that may follow a slash: the commands, then the skills."""
    commands = [SlashCommand(name, command.description) for name, command in COMMANDS.items()]
    return commands + [SlashCommand(skill.name, skill.description) for skill in _skills(app)]


@routes("GET /api/skills")
async def list_skills(app: App) -> SkillList:
    """The skills, with their text."""
    views = [
        SkillView(
            s.name, s.description, s.kind, s.folder.parent == BUNDLED, str(s.folder), s.body, s.run
        )
        for s in _skills(app)
    ]
    return SkillList(views, list(app.catalogue.skills.problems))


@routes("GET /api/mcp")
async def list_mcp_servers(app: App, wait: bool = True) -> list[ServerStatus]:
    """Each MCP server, with its tools. With `wait=false`, a slow one is `connecting`."""
    return await app.catalogue.status(None if wait else GLANCE_SECONDS)


def _skills(app: App) -> list[Skill]:
    return sorted(app.catalogue.skills.all(), key=lambda skill: skill.name)
