"""`lodger briefing`."""

import sys
from contextlib import closing

import click

from lodger.app import App
from lodger.channels.cli.common import json_option, print_json
from lodger.channels.cli.scheduling import confirm, origin_of, session_option, to_option, with_app
from lodger.core.errors import UsageError
from lodger.core.text import printable
from lodger.core.turn import BRIEFING_REQUEST, Submission, TurnOptions


@click.command()
@click.option("--every", metavar="WHEN", help='Schedule it instead, as in "weekday at 7".')
@click.option("--plain", is_flag=True, help="Leave out the model's opening, which takes time.")
@session_option
@to_option
@json_option
@with_app
async def briefing(
    app: App,
    every: str | None,
    plain: bool,
    session: str | None,
    to: tuple[str, ...],
    as_json: bool,
) -> None:
    """Print today's weather, calendar, reminders, to-dos, mail, feeds and server health."""
    from lodger.channels.cli.ask import make_view
    from lodger.channels.cli.turn import see_through
    from lodger.service.service import new_session_id
    from lodger.tools.briefing.tool import briefing as gathered

    if every is not None:
        when, origin = app.planner.repeating(every), origin_of(app, session, to)
        confirm(app, await app.planner.add(when, BRIEFING_REQUEST, "briefing", origin), as_json)
        return
    if to:
        raise UsageError("--to says where a scheduled briefing goes. Give --every too.")
    session = session or new_session_id()
    if plain or not app.settings.model:
        text = (await gathered(app.planner, 0)).text
        record = app.service.own_record(session, BRIEFING_REQUEST, text)
        print_json(record) if as_json else click.echo(printable(record.response))
        return
    options = TurnOptions(approvals="deny", stream=False, briefing=True)
    turn = app.service.submit(Submission(session, BRIEFING_REQUEST, options=options))
    if as_json:
        print_json(record := await see_through(app.service, turn, lambda _: None))
    else:
        with closing(make_view()) as view:
            record = await see_through(app.service, turn, view.show)
    sys.exit(0 if record.status == "ok" else 1)
