"""The wheel, installed in a clean environment outside the checkout."""

import json
import re
import subprocess
import sys
from pathlib import Path

import httpx2
import pytest

from tests.support import eventually

ROOT = Path(__file__).parent.parent


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install")
    pip = [sys.executable, "-m", "pip", "--quiet"]
    subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
    subprocess.run([sys.executable, "-m", "venv", folder / "venv"], check=True)
    [wheel] = folder.glob("lodger-*.whl")
    pins = ["--constraint", ROOT / "constraints.txt"]
    subprocess.run(
        [folder / "venv/bin/pip", "install", "--quiet", "--no-compile", *pins, wheel], check=True
    )
    return folder / "venv/bin/lodger"


@pytest.fixture
def wheel_home(home, installed):
    home.command = [str(installed)]
    return home


def test_it_answers_and_runs_a_bundled_skill(wheel_home, model):
    model.play(["Hello.", "Knock, knock."])
    assert wheel_home.run("ask", "Hi.").stdout == "Hello.\n"
    assert wheel_home.run("ask", "/joke").stdout == "Knock, knock.\n"
    names = {skill["name"] for skill in wheel_home.lines("skills", "list")}
    assert names >= {"joke", "summarize", "translate", "server-health"}
    [health] = wheel_home.lines("ask", "--yes", "/server-health")
    assert health["toolCalls"][0]["status"] == "ok"


def test_it_serves_the_web_page(wheel_home):
    wheel_home.start("serve", "--port", "0")
    address = wheel_home.path / "run" / "server.json"
    url = json.loads(eventually(lambda: address.exists() and address.read_text()))["url"]
    page = httpx2.get(url, trust_env=False)
    assets = re.findall(r'(?:src|href)="([^"#:]+)"', page.text)
    assert assets
    for asset in assets:
        assert httpx2.get(page.url.join(asset), trust_env=False).status_code == 200


def test_a_missing_extra_names_its_install_command(wheel_home):
    wheel_home.set(database_url="postgresql://127.0.0.1/lodger")
    done = wheel_home.run("ask", "Hi.")
    assert done.returncode == 2
    assert "[postgres]" in done.stderr
