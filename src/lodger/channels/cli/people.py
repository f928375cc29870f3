"""`lodger people`."""

import click

from lodger.app import App
from lodger.channels.cli.common import json_option, print_json, print_list, server_url
from lodger.channels.cli.scheduling import with_app
from lodger.channels.invitations import Invitation, dismiss, invite
from lodger.household.admission import Admission, Member
from lodger.tools.shared_folder import shared_link

NO_SERVER = "No server is running, so they can't get in until `lodger start`."
ZONE = "An IANA name, such as Europe/Lisbon. By default they have yours."


@click.group()
def people() -> None:
    """Add, list and remove the members of your household."""


@people.command()
@click.argument("name")
@click.option("--timezone", default="", metavar="ZONE", help=ZONE)
@json_option
@with_app
async def add(app: App, name: str, timezone: str, as_json: bool) -> None:
    """Add a member, and print their sign-in link, token and pairing code."""
    person = Admission(app.household).add(name, timezone)
    if not as_json:
        link = shared_link(app.settings)
        shared = f"{link.name}/ in your workspace" if link else app.settings.shared
        click.echo(f"Added {person.name}. The folder that you all share is {shared}.\n")
    _show(app, invite(app, person, server_url(app.settings), new_token=True), as_json)


@people.command("invite")
@click.argument("name")
@click.option("--new-token", is_flag=True, help="Also replace their token, and sign them out.")
@json_option
@with_app
async def invite_again(app: App, name: str, new_token: bool, as_json: bool) -> None:
    """Print a new sign-in link and pairing code."""
    person = app.store.people.named(name)
    _show(app, invite(app, person, server_url(app.settings), new_token), as_json)


@people.command("list")
@click.option("--all", "former_too", is_flag=True, help="Former members too, with their folders.")
@json_option
@with_app
async def list_people(app: App, former_too: bool, as_json: bool) -> None:
    """List the members."""

    def columns(each: Member) -> tuple[object, ...]:
        reached = ", ".join([*each.accounts, *each.notify])
        return each.name, each.timezone, f"removed; in {each.folder}" if each.removed else reached

    listed = Admission(app.household).listed(former_too)
    print_list(listed, as_json, columns, "Only you live here. Try `lodger people add NAME`.")


@people.command("set")
@click.argument("name")
@click.option("--timezone", metavar="ZONE", help=ZONE)
@click.option("--notify", metavar="ADDRESSES", help="Their own Apprise addresses; '' for none.")
@with_app
async def change(app: App, name: str, timezone: str | None, notify: str | None) -> None:
    """Change a member's time zone or notification addresses."""
    click.echo(f"Changed {Admission(app.household).change(name, timezone, notify).name}.")


@people.command()
@click.argument("name")
@json_option
@with_app
async def remove(app: App, name: str, as_json: bool) -> None:
    """End a member's access at once. Their data is kept."""
    gone = dismiss(app, name)
    if as_json:
        print_json(gone)
        return
    elsewhere = "" if app.store.db.is_sqlite else " and in their schema on PostgreSQL"
    click.echo(f"Removed {gone.name}. Their data is kept in {gone.folder}{elsewhere}.")


def _show(app: App, invitation: Invitation, as_json: bool) -> None:
    if as_json:
        print_json(invitation)
    else:
        click.echo(f"Sign-in link:  {invitation.link}")
        click.echo(f"Pairing code:  {invitation.pairing_code}  (to send to the bot in a chat app)")
        if invitation.token:
            click.echo(f"Token:         {invitation.token}  (shown only now)")
        click.echo("\nThe link and the code each work once, within a day.")
    if not app.planner.is_served():
        click.echo(NO_SERVER, err=True)
