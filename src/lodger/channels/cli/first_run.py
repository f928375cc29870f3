"""Sees to it that there is a model before a command needs one."""

import asyncio
import sys

import click
from msgspec import structs

from lodger.config import Settings
from lodger.core.errors import LodgerError, UsageError
from lodger.core.text import printable


def ensure_model(settings: Settings) -> Settings:
    """The configured model, else a provider's key, else a running Ollama, else `local` if wanted.

    Call it outside an event loop. Naming `local` in the settings is consent to its downloads.
    """
    name = settings.model or _find_model(settings)
    fallbacks = (_ready_if_possible(settings, spare) for spare in settings.fallback_models)
    return structs.replace(
        settings,
        model=_made_ready(settings, name),
        fallback_model=",".join(fallbacks),
        vision_model=_ready_if_possible(settings, settings.vision_model),
    )


def _find_model(settings: Settings) -> str:
    from lodger.providers.discovery import discover_model
    from lodger.providers.factory import NO_MODEL

    if found := asyncio.run(discover_model(settings)):
        click.echo(f"Using {found[0]}, found {found[1]}. `lodger setup` changes it.", err=True)
        return found[0]
    if not (sys.stdin.isatty() and sys.stderr.isatty() and _wants_local(settings)):
        raise UsageError(NO_MODEL)
    from lodger.config_edit import save_setting

    save_setting(settings.home, "model", "local")
    return "local"


def _wants_local(settings: Settings) -> bool:
    from lodger.providers.local.provision import describe_offer
    from lodger.providers.local.runtime import Runtime

    click.echo(
        "No model is set, and there is no provider's key or running Ollama.\n"
        f"lodger can run a model on this machine: {describe_offer(Runtime(settings.env))}.",
        err=True,
    )
    return click.confirm("Go ahead?", default=True, err=True)


def _made_ready(settings: Settings, name: str) -> str:
    provider, _, wanted = name.partition("/")
    if provider != "local":
        return name
    from lodger.providers.local.provision import provision

    return f"local/{provision(settings, wanted)}"


def _ready_if_possible(settings: Settings, name: str) -> str:
    """Trouble with a second model is no reason to leave the owner without the first."""
    try:
        return _made_ready(settings, name)
    except LodgerError as error:
        click.echo(printable(f"Going on without {name}. {error}"), err=True)
        return name
