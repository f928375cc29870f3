"""`lodger skills`."""

import click

from lodger.channels.cli.common import json_option, log_warnings, print_list
from lodger.config import load_settings
from lodger.core.secrets import Redactor
from lodger.core.text import printable
from lodger.skills.library import BUNDLED, SkillLibrary
from lodger.skills.skill import Skill


@click.group()
def skills() -> None:
    """List and add skills."""


@skills.command("list")
@json_option
def list_skills(as_json: bool) -> None:
    """Show each skill. Broken ones are named on standard error."""
    settings = load_settings()
    log_warnings(Redactor(settings.secrets))
    found = sorted(SkillLibrary(settings.home).all(), key=lambda skill: skill.name)
    rows = map(_row, found)
    print_list(rows, as_json, lambda row: (row["name"], row["kind"], row["description"]), "")


@skills.command()
@click.argument("source")
@click.option("--only", multiple=True, metavar="NAME", help="Add just this skill of several.")
@click.option("--force", is_flag=True, help="Replace a skill of the same name.")
@json_option
def add(source: str, only: tuple[str, ...], force: bool, as_json: bool) -> None:
    """Copy the skills in SOURCE, a folder or a git URL, into the home."""
    from lodger.skills.install import install

    added, problems = install(source, load_settings().home / "skills", only, force)
    for problem in problems:
        click.echo(f"lodger: {printable(problem)}", err=True)
    print_list(map(_row, added), as_json, lambda row: (f"Added /{row['name']}", row["path"]), "")


def _row(skill: Skill) -> dict[str, object]:
    return {
        "name": skill.name,
        "description": skill.description,
        "kind": skill.kind,
        "network": skill.network,
        "secrets": skill.secrets,
        "bundled": skill.folder.parent == BUNDLED,
        "path": click.format_filename(skill.folder),
    }
