import os
import shutil
import time

import pytest


def needs(program):
    """The program's path. Without it a test skips, except in CI, where it fails."""
    path = shutil.which(program)
    if path is None and os.environ.get("CI"):
        pytest.fail(f"{program} is missing; .ci/run must install it")
    return path or pytest.skip(f"needs {program}")


def eventually(condition, timeout=60):
    """Wait for another thread or process, and return the condition's first true value."""
    deadline = time.monotonic() + timeout
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.02)
    return value
