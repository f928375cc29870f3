import os

import pytest

from tests.grants.steps import program
from tests.support import needs
from tests.support.workbench import put


@pytest.fixture
def sandbox():
    needs("bwrap")


@pytest.fixture
def papers(tmp_path):
    """A folder in the owner's home, beside one that is never granted."""
    put(tmp_path / "owner/private/diary.txt", "The boiler code is 9999.")
    return put(tmp_path / "owner/papers/boiler.txt", "The boiler code is 7312.").parent


@pytest.fixture
def service_log(tmp_path, monkeypatch):
    """Installs `svc`, which works only outside the sandbox, and logs its arguments."""
    log = put(tmp_path / "svc.log", "")
    program(tmp_path / "bin/svc", f'echo "$@" >> {log} && echo active')
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}:{os.environ['PATH']}")
    return log
