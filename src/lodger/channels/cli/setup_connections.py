"""`lodger setup mail`, `calendar`, `briefing` and `timezone`. Only what works is saved."""

import asyncio
import os
import sys
from collections.abc import Callable
from datetime import datetime
from urllib.parse import quote, unquote, urlsplit
from zoneinfo import ZoneInfo

import click
from msgspec import structs

from lodger.channels.cli.questions import ask
from lodger.config import PREFIX, Settings, check_zone, load_settings
from lodger.config_edit import save_setting
from lodger.core.errors import UsageError
from lodger.core.text import printable
from lodger.tools.connections import CONNECTIONS

NONE = "none"
TRIES = 3

Answers = dict[str, str]  # by setting


def set_up_mail() -> None:
    click.echo("Most providers want an app password here, made in the account's security settings.")
    _settle("mail", _mail_questions)


def set_up_calendar() -> None:
    click.echo("Give a CalDAV server, or the address or path of an .ics file; commas between.")
    _settle("calendar", _calendar_questions)


def set_up_briefing() -> None:
    click.echo(f"Enter skips a question or keeps what is set, and {NONE} removes it.")
    _settle(
        "weather", lambda now: {"weather_place": ask("Town, for the weather", now.weather_place)}
    )
    _settle("feeds", lambda now: {"feeds": ask("Addresses of feeds", " ".join(now.feeds))})
    _settle("todo", lambda now: {"todo_file": ask("To-do file", now.todo_file)})
    click.echo('Try: lodger briefing. To get one each day: lodger briefing --every "day at 7"')


def set_up_timezone() -> None:
    now = load_settings()
    for tries_left in reversed(range(TRIES if sys.stdin.isatty() else 1)):
        try:
            zone = check_zone(ask("Your time zone, such as Europe/Lisbon", now.zone.key))
            break
        except UsageError as error:
            if not tries_left:
                raise UsageError(f"{error}. The time zone is unchanged.") from None
            click.echo(printable(f"{error}."))
    click.echo(f"It is {datetime.now(ZoneInfo(zone)):%H:%M} there.")
    if zone != now.zone.key:
        _save(structs.replace(now, timezone=zone), ["timezone"])


STEPS = {"mail": set_up_mail, "calendar": set_up_calendar, "briefing": set_up_briefing}


def _mail_questions(now: Settings) -> Answers:
    known = unquote(urlsplit(now.imap_url or now.smtp_url).username or "")
    user = ask(f"Mail address or user name ({NONE} removes mail)", known)
    if user.lower() in ("", NONE):
        return dict.fromkeys(("imap_url", "smtp_url", "mail_password", "mail_from"), "")
    domain, answers = user.partition("@")[2], {}
    for protocol, old, plain in (("imap", now.imap_url, 143), ("smtp", now.smtp_url, 587)):
        usual = _without_user(old) if old else domain and f"{protocol}.{domain}"
        server = ask(f"{protocol.upper()} server, or {NONE}", usual)
        # These ports begin in the clear, and go on with STARTTLS.
        scheme = protocol if server.endswith((f":{plain}", ":25")) else f"{protocol}s"
        is_off = server.lower() in ("", NONE)
        answers[f"{protocol}_url"] = "" if is_off else _with_user(server, scheme, user)
    answers["mail_password"] = _password(now, answers, "mail_password")
    if answers["smtp_url"] and not domain:
        answers["mail_from"] = ask("Address to send from", now.mail_from)
    return answers


def _calendar_questions(now: Settings) -> Answers:
    places = ask(f"Calendar ({NONE} removes it)", now.calendar_url)
    if places.lower() in ("", NONE):
        return {"calendar_url": "", "calendar_password": ""}
    first, *others = (each.strip() for each in places.split(","))
    parts = urlsplit(first)
    is_server = parts.scheme in ("http", "https") and not parts.path.lower().endswith(".ics")
    if is_server and not parts.username and (user := ask("User name (Enter for none)")):
        first = _with_user(first, "https", user)
    answers = {"calendar_url": ",".join([first, *others])}
    if any(urlsplit(each).username for each in (first, *others)):
        answers["calendar_password"] = _password(now, answers, "calendar_password")
    return answers


def _password(now: Settings, addresses: Answers, name: str) -> str:
    """Another server never gets the password that is set now."""
    is_same = all(value in ("", getattr(now, key)) for key, value in addresses.items())
    kept: str = getattr(now, name) if is_same else ""
    return ask("Password" + " (Enter keeps it)" * bool(kept), kept, secret=True)


def _with_user(server: str, scheme: str, user: str) -> str:
    parts = urlsplit(server if "://" in server else f"{scheme}://{server}")
    host = parts.netloc.rpartition("@")[2]
    return parts._replace(netloc=f"{quote(user, safe='')}@{host}").geturl()


def _without_user(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


def _settle(name: str, questions: Callable[[Settings], Answers]) -> None:
    now = load_settings()
    for tries_left in reversed(range(TRIES if sys.stdin.isatty() else 1)):
        try:
            answers = {k: "" if v.lower() == NONE else v for k, v in questions(now).items()}
            chosen = _with_answers(now, answers)
            status = asyncio.run(CONNECTIONS[name].status(chosen))
            if status.state == "failed":
                raise UsageError(status.text)
            break
        except (UsageError, ValueError) as error:
            if not tries_left:
                raise UsageError(f"{error} That was not saved.") from None
            click.echo(printable(str(error)))
    if status.state == "ok":
        click.echo(printable(f"It works: {status.text}"))
    _save(chosen, [key for key in answers if getattr(chosen, key) != getattr(now, key)])


def _save(chosen: Settings, changed: list[str]) -> None:
    for key in changed:
        save_setting(chosen.home, key, getattr(chosen, key) or None)
        if os.environ.get(variable := PREFIX + key.upper()):
            click.echo(f"{variable} in your environment overrides this. Unset it.")
    if changed:
        click.echo("Saved. If the server is running, run `lodger restart`.")


def _with_answers(now: Settings, answers: Answers) -> Settings:
    """A blank flag would leave the old value in force."""
    blank = Settings(home=now.home, workspace=now.workspace)
    removed = {key: getattr(blank, key) for key, value in answers.items() if not value}
    return structs.replace(load_settings(None, **answers), **removed)
