"""`lodger notify`."""

import sys

import click

from lodger.app import App
from lodger.channels.cli.common import json_option, print_list
from lodger.channels.cli.scheduling import with_app
from lodger.channels.notify.checking import AddressStatus, addresses_of, statuses
from lodger.channels.notify.courier import NotifyCourier
from lodger.core.errors import LodgerError, NotFoundError, UsageError
from lodger.core.text import printable

NONE = "There are no notification addresses. Set LODGER_NOTIFY, as in ntfys://HOST/TOPIC."
TEST = "This is a test. Reminders, results and questions will arrive here."


@click.group()
def notify() -> None:
    """List and test the addresses in LODGER_NOTIFY."""


@notify.command("list")
@json_option
@with_app
async def list_addresses(app: App, as_json: bool) -> None:
    """List the addresses by name. It sends nothing."""

    def columns(each: AddressStatus) -> tuple[object, ...]:
        return each.name, each.service, each.problem

    print_list(await statuses(app), as_json, columns, NONE)


@notify.command()
@click.argument("name", required=False)
@with_app
async def test(app: App, name: str | None) -> None:
    """Send a test to one address, or to all. Exits 1 if any fails."""
    addresses, failed = addresses_of(app), False
    if not addresses:
        raise UsageError(NONE)
    name = (name or "").lower().removeprefix("notify:")
    wanted = [each for each in addresses if name in ("", each.lower())]
    if not wanted:
        raise NotFoundError(f"No address has that name. Choose from {', '.join(addresses)}.")
    for each in wanted:
        whose, own_name = addresses[each]
        try:
            await NotifyCourier(whose).send(own_name, TEST)
            click.echo(f"{each}: sent")
        except LodgerError as error:
            failed = True
            click.echo(printable(f"{each}: {error}"))
    sys.exit(failed)
