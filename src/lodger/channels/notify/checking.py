"""Says how each notification address stands, without sending anything."""

from collections.abc import Iterator

from msgspec import Struct

from lodger.app import App
from lodger.channels.cli.doctor_model import Finding
from lodger.channels.notify.courier import FAILURE_KEY
from lodger.core.errors import LodgerError
from lodger.tools.threads import in_background


class AddressStatus(Struct, frozen=True):
    """Its JSON names are public."""

    name: str
    service: str = ""
    problem: str = ""


def addresses_of(owner: App) -> dict[str, tuple[App, str]]:
    """The household's, as NAME or MEMBER/NAME, each with whose it is and its name there."""
    return {
        f"{app.settings.member.name}/{name}" if app.settings.member else name: (app, name)
        for app in owner.household.apps()
        for name in app.settings.notify_addresses
    }


async def statuses(owner: App) -> list[AddressStatus]:
    def read(name: str, url: str, failure: str | None) -> AddressStatus:
        from lodger.channels.notify.address import NotifyAddress

        try:
            problem = f"The last try failed: {failure}" if failure else ""
            return AddressStatus(name, NotifyAddress(url).service, problem)
        except LodgerError as error:
            return AddressStatus(name, problem=str(error))

    known = [
        (shown, app.settings.notify_addresses[name], app.store.state.get(FAILURE_KEY + name))
        for shown, (app, name) in addresses_of(owner).items()
    ]
    return await in_background(lambda: [read(*each) for each in known])


async def findings(app: App) -> list[Finding]:
    """For `doctor`. It needs the database."""
    return [*map(_finding, await statuses(app)), *_lost_destinations(app)]


def _finding(status: AddressStatus) -> Finding:
    test = f"`lodger notify test {status.name}`"
    if status.problem:
        fix = f"Check the address, then run {test}."
        return Finding("problem", "notify", f"{status.name}: {status.problem} {fix}")
    return Finding("ok", "notify", f"{status.name}: reads as {status.service}; {test} sends to it")


def _lost_destinations(app: App) -> Iterator[Finding]:
    choices = app.destinations.choices()
    for schedule in app.store.schedules.all():
        if lost := ", ".join(place for place in schedule.origin.to if place not in choices):
            fix = f"Set that up, or run `lodger schedule change {schedule.id} --to PLACE`."
            text = f"Schedule {schedule.id} delivers to {lost}, which is gone. {fix}"
            yield Finding("warning", "notify", text)
