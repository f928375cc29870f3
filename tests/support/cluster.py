"""A real server for a `Home` and, on PostgreSQL, real workers beside it."""

import subprocess
from contextlib import closing

from lodger.core.secrets import Redactor
from lodger.store.store import Store
from tests.support import eventually
from tests.support.server import Served


def echo(request):
    """A model that repeats the first line of the last message."""
    return f"Heard {request.last.splitlines()[0]}."


def open_store(home):
    return closing(Store(home.settings, Redactor()))


class Cluster:
    def __init__(self, home, database_url="", slots=1):
        home.set(database_url=database_url, model_slots=slots, rate_limit=0)
        home.set(sandbox=False)  # so that a command asks first, and outlives its worker
        self.home = home
        self.server = Served(home)
        self.store = Store(home.settings, Redactor())
        self._logs = {}

    def add_worker(self, model=None):
        """Ready for work, with its own model server if one is given."""
        shared = self.home.env
        self.home.env = shared | (model.env() if model else {})
        path = self.home.path.parent / f"worker-{len(self._logs)}.log"
        with path.open("w") as log:
            worker = self.home.start("worker", stdout=log, stderr=subprocess.STDOUT)
        self.home.env, self._logs[worker] = shared, path
        eventually(lambda: "Working" in self.log(worker) or worker.poll() is not None)
        assert worker.poll() is None, self.log(worker)
        return worker

    def log(self, worker):
        return self._logs[worker].read_text()

    def send(self, message, session, **fields):
        """The id of a turn that the server has accepted."""
        return self.server.post("/api/turns", message=message, sessionId=session, **fields)[
            "turnId"
        ]

    def record(self, turn_id):
        return eventually(lambda: self.server.get(f"/api/turns/{turn_id}")["record"])

    def jobs(self):
        return self.store.db.rows("SELECT count(*) FROM procrastinate_jobs")[0][0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.store.close()
        self.server.http.close()
