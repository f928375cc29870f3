"""A throw-away PostgreSQL on loopback, started by the tests themselves.

`postgres_url` is a fresh database on it. `any_home` is `home`, once on each kind of database.
"""

import atexit
import functools
import itertools
import os
import pwd
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.support import needs


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _programs():
    """Debian keeps them off the PATH."""
    found = Path("/usr/lib/postgresql").glob("*/bin/initdb")
    newest = max(found, key=lambda path: float(path.parts[-3]), default="initdb")
    return Path(needs(str(newest))).resolve().parent


class Postgres:
    def __init__(self, durable=False):
        """Without `durable` it survives its own crash, but not the machine's."""
        self._programs, self._numbers = _programs(), itertools.count()
        self.port = free_port()
        self.folder = Path(tempfile.mkdtemp(prefix="lodger-postgres-", dir="/tmp"))
        self._account = {}
        if os.geteuid() == 0:  # PostgreSQL refuses to run as root
            nobody = pwd.getpwnam("nobody")
            os.chown(self.folder, nobody.pw_uid, nobody.pw_gid)
            self._account = {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        self._run("initdb", "--no-sync", "-A", "trust", "-U", "lodger", "-E", "UTF8", "--no-locale")
        with (self.folder / "data/postgresql.conf").open("a") as settings:
            settings.write(
                f"port = {self.port}\nlisten_addresses = '127.0.0.1'\nfsync = {durable}\n"
                "unix_socket_directories = ''\nshared_buffers = 32MB\n"
                "dynamic_shared_memory_type = mmap\n"
            )
        self.start()

    def url(self, database):
        return f"postgresql://lodger@127.0.0.1:{self.port}/{database}"

    def new_database(self):
        self.start()
        name = f"lodger{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    @property
    def running(self):
        return (self.folder / "data/postmaster.pid").exists()

    def start(self):
        if not self.running:
            self._run("pg_ctl", "start", "--wait", "--log", self.folder / "log")

    def stop(self, mode="fast"):
        """The mode `immediate` is a crash."""
        if self.running:
            self._run("pg_ctl", "stop", "--wait", "--mode", mode)

    def close(self):
        self.stop("immediate")
        shutil.rmtree(self.folder)

    def _run(self, program, *words):
        command = [self._programs / program, "-D", self.folder / "data", *words]
        done = subprocess.run(
            command, cwd=self.folder, capture_output=True, text=True, **self._account
        )
        assert done.returncode == 0, done.stdout + done.stderr


@functools.cache
def shared_postgres():
    server = Postgres()
    atexit.register(server.close)
    return server


@pytest.fixture
def postgres():
    """The server, for a test that stops and starts it."""
    return shared_postgres()


@pytest.fixture
def postgres_url():
    return shared_postgres().new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_home(request, home):
    if request.param == "postgresql":
        home.set(database_url=shared_postgres().new_database())
    return home
