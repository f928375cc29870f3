"""`lodger setup`: chooses a model, proves that it answers, and only then saves it."""

import asyncio
import difflib
import os
import shlex
import shutil
import sys

import click
from msgspec import structs

from lodger.channels.cli.questions import ask
from lodger.channels.cli.setup_connections import STEPS, set_up_timezone
from lodger.channels.cli.setup_trial import fetch_embeddings, prove
from lodger.chat_apps import TRANSPORTS, Row
from lodger.config import PREFIX, Settings, load_settings
from lodger.config_edit import save_setting, save_variable
from lodger.core.errors import ModelError, UsageError
from lodger.core.providers import PROVIDERS, provider_of
from lodger.core.text import printable
from lodger.meaning.meaning import Meaning
from lodger.providers.discovery import default_among, discover_model, list_models
from lodger.providers.endpoint import Endpoint, find_endpoint
from lodger.providers.local.provision import describe_offer, provision
from lodger.providers.local.runtime import Runtime

MODELS_SHOWN = 30
KEY_TRIES = 3
TIMEZONE = "timezone"
CHAT_APPS = {row.name: row for row in TRANSPORTS}


@click.command()
@click.argument(
    "step", type=click.Choice([*CHAT_APPS, *STEPS, TIMEZONE], case_sensitive=False), required=False
)
@click.option("--model", metavar="NAME", help="Check and save this model, with no questions.")
@click.option("--embeddings", is_flag=True, help="Only download the embedding model (480 MB).")
def setup(step: str | None, model: str | None, embeddings: bool) -> None:
    """Choose a model, pair a chat app, and connect your things. Enter keeps what is set now."""
    if step in CHAT_APPS:
        _pair(CHAT_APPS[step])
        return
    if step == TIMEZONE:
        set_up_timezone()
        return
    if step:
        STEPS[step]()
        return
    current = load_settings()
    if embeddings:
        Meaning(current).fetch(show_progress=True)
        click.echo("Ready. Files and facts are now found by meaning too.")
        return
    if not current.model and not model and (found := asyncio.run(discover_model(current))):
        current = structs.replace(current, model=found[0])
    named = load_settings(model=model).model if model else ""
    provider = provider_of(named).name if named else _pick_provider(current)
    if provider == "local":
        chosen, is_small = _set_up_local(current, named)
    else:
        chosen, is_small = _set_up_server(current, provider, named)
    _save(current, chosen)
    if is_small:
        fetch_embeddings(Meaning(chosen))
    if not named and sys.stdin.isatty():
        _offer_the_rest()
    elif not chosen.timezone:
        click.echo(f"Times are read in {chosen.zone.key}. `lodger setup timezone` changes that.")
    if not shutil.which("lodger"):
        activate = shlex.quote(os.path.join(sys.prefix, "bin", "activate"))
        click.echo(f"To get the command `lodger` in this shell, run: . {activate}")
    click.echo("Ready. Try: lodger chat")
    click.echo("For reminders and the web page, also run: lodger start")


def _offer_the_rest() -> None:
    set_up_timezone()
    titles = ", ".join(row.title for row in TRANSPORTS)
    if click.confirm(f"Pair a chat app ({titles}) now?"):
        for row in TRANSPORTS:
            if click.confirm(f"{row.title}?"):
                _pair(row)
    if click.confirm("Set up mail, a calendar or a briefing?"):
        for name, set_up in STEPS.items():
            if click.confirm(f"The {name}?"):
                set_up()


def _pair(row: Row) -> None:
    from lodger.channels.cli.setup_chat import pair

    pair(row)


def _show_numbered(options: list[str]) -> None:
    for number, option in enumerate(options, 1):
        click.echo(f"{number:>3}  {option}")


def _numbered(answer: str, options: list[str]) -> str:
    return options[int(answer) - 1] if answer in map(str, range(1, len(options) + 1)) else answer


def _pick_provider(current: Settings) -> str:
    names = list(PROVIDERS)
    _show_numbered([f"{name:<11} {PROVIDERS[name].about}" for name in names])
    default = current.model.partition("/")[0] or "local"
    while (answer := _numbered(ask("Provider", default).lower(), names)) not in names:
        complaint = f"{answer!r} is not a provider. Choose one of: {', '.join(names)}."
        if not sys.stdin.isatty():
            raise UsageError(complaint)
        click.echo(complaint)
    return answer


def _set_up_local(current: Settings, named: str) -> tuple[Settings, bool]:
    runtime = Runtime(current.env)
    if not named:
        was_local = current.model.startswith("local")
        click.echo(f"The default: {describe_offer(runtime)}.")
        kept = current.model.partition("/")[2] if was_local else ""
        tag = ask(
            "An Ollama tag, a Hugging Face repository, a .gguf file, or default", kept or "default"
        )
        named = "local" if tag == "default" else f"local/{tag.removeprefix('local/')}"
        named = load_settings(model=named).model
        if not (was_local or sys.stdin.isatty() or tag != "default"):
            raise UsageError("Nothing was downloaded. To agree, run `lodger setup --model local`.")
    ready = provision(current, named.partition("/")[2])
    chosen = structs.replace(current, model=named, base_url="", api_key="")
    return chosen, asyncio.run(prove(structs.replace(chosen, model=f"local/{ready}")))


def _set_up_server(current: Settings, provider: str, named: str) -> tuple[Settings, bool]:
    """Another provider, or another address, never gets the key that is set now."""
    same = not current.model or current.model.partition("/")[0] == provider
    draft = current if same else structs.replace(current, base_url="", api_key="")
    if named:
        draft = structs.replace(draft, model=named)
        return draft, asyncio.run(prove(draft))
    usual = current.model.partition("/")[2] if same else ""
    draft = structs.replace(draft, model=f"{provider}/{usual or 'any'}")
    if PROVIDERS[provider].is_anywhere:
        address = _endpoint(draft).address
        if (url := ask("Address", address)) != address:
            url = find_endpoint(structs.replace(draft, base_url=url), draft.model).url
            draft = structs.replace(draft, base_url=url, api_key="")
    if PROVIDERS[provider].needs_key:
        draft = _with_key(draft)
    tries = KEY_TRIES if sys.stdin.isatty() else 1
    while True:
        try:
            usual = _pick_model(draft, provider, usual)
            draft = structs.replace(draft, model=f"{provider}/{usual}")
            return draft, asyncio.run(prove(draft))
        except ModelError as error:
            tries -= 1
            if error.fault != "auth" or not tries:
                raise ModelError(error.fault, f"{error} Nothing was saved.") from None
            click.echo(printable(str(error).partition(". Set ")[0]))
            draft = _with_key(draft)


def _endpoint(settings: Settings) -> Endpoint:
    return find_endpoint(settings, settings.model)


def _with_key(draft: Settings) -> Settings:
    endpoint = _endpoint(draft)
    hint = "" if endpoint.official and endpoint.provider.needs_key else " (Enter for none)"
    hint = f" (Enter keeps {endpoint.key_source})" if endpoint.key else hint
    key = ask(f"Key{hint}", secret=True).strip("'\"")
    if " " in key:
        raise UsageError("The key holds a space. Run `lodger setup` and paste it again.")
    return structs.replace(draft, api_key=key) if key else draft


def _pick_model(draft: Settings, provider: str, usual: str) -> str:
    try:
        names = asyncio.run(list_models(draft, provider))
    except ModelError as error:
        if error.fault != "not_found":  # some servers have no catalogue
            raise
        names = []
    favourite = default_among(names, PROVIDERS[provider])
    names.sort(key=lambda name: (name not in (usual, favourite), not name.endswith("free")))
    shown = names[:MODELS_SHOWN]
    _show_numbered(shown)
    if len(names) > len(shown):
        click.echo(f"     and {len(names) - len(shown)} more; part of a name finds them")
    while True:
        answer = _numbered(ask("Model", usual or next(iter(names), "")), shown)
        answer = answer if answer in names else answer.removeprefix(f"{provider}/")
        if not answer:
            fix = "`ollama pull NAME` gets one." if provider == "ollama" else "Type a name."
            raise UsageError(f"The server lists no model. {fix}")
        shown = [name for name in names if answer.lower() in name.lower()][:MODELS_SHOWN]
        shown = shown or difflib.get_close_matches(answer, names, n=5, cutoff=0.8)
        if answer in (*names, usual) or not shown or not sys.stdin.isatty():
            return answer
        _show_numbered(shown)
        usual = answer  # Enter takes it as typed


def _save(current: Settings, chosen: Settings) -> None:
    """A provider's own key goes under its usual name, so that no other provider ever gets it."""
    home, endpoint = chosen.home, _endpoint(chosen)
    changed = {"model": chosen.model}
    if (chosen.base_url, chosen.api_key) != (current.base_url, current.api_key):
        before = _endpoint(current) if current.model else endpoint
        stored = current.api_key and "LODGER_API_KEY" not in os.environ
        if stored and before.official and before.provider is not endpoint.provider:
            # A fallback may still need the key of the provider that is left.
            save_variable(home, before.provider.key_variable, current.api_key)
        changed |= {"base_url": chosen.base_url, "api_key": chosen.api_key}
        variable = endpoint.provider.key_variable
        if chosen.api_key and endpoint.official and variable not in os.environ:
            save_variable(home, variable, chosen.api_key)
            changed["api_key"] = ""
    elif chosen.base_url:
        changed["base_url"] = chosen.base_url
    for name, value in changed.items():
        save_setting(home, name, value or None)
        if os.environ.get(variable := PREFIX + name.upper(), "").rstrip("/") not in ("", value):
            click.echo(f"{variable} in your environment overrides this. Unset it.")
    click.echo(f"Saved in {home}.")
