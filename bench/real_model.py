"""What the benches on a real model share: a scratch home that uses the configured model."""

import tempfile
from contextlib import contextmanager
from pathlib import Path

from msgspec import structs

from lodger.config import load_settings
from lodger.core.turn import Submission, TurnOptions


@contextmanager
def scratch_settings():
    with tempfile.TemporaryDirectory() as folder:
        home = Path(folder).resolve()
        (home / "workspace").mkdir()
        yield structs.replace(
            load_settings(), home=home, workspace=home / "workspace", database_url=""
        )


async def say(app, session, text):
    turn = app.service.submit(Submission(session, text, options=TurnOptions(approvals="deny")))
    await app.service.work_until(turn)
    record = await app.service.result(turn)
    assert record.status == "ok", record.response
    return record
