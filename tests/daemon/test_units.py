import plistlib
import subprocess
from pathlib import Path

import pytest

from tests.support import needs

AWKWARD = 'my "home" 100% $HOME \\ <&>'


@pytest.fixture
def owner(home, tmp_path):
    home.env["LODGER_HOME"] = str(tmp_path / AWKWARD)
    home.set(telegram_token="1:a-secret-bot-token")
    return Path(home.env["HOME"])


def test_systemd_accepts_the_unit_and_it_holds_no_secret(home, owner, tmp_path):
    done = home.run("service", "install", "--manager", "systemd")
    (unit,) = (owner / ".config" / "systemd" / "user").iterdir()
    text = unit.read_text()
    assert rf'Environment="LODGER_HOME={tmp_path}/my \"home\" 100%% $HOME \\ <&>"' in text
    assert "RestartPreventExitStatus=2" in text
    assert f"systemctl --user enable --now {unit.stem}" in done.stdout
    assert "LODGER_TELEGRAM_TOKEN" in done.stderr
    assert "a-secret-bot-token" not in text + done.stdout + done.stderr
    check = subprocess.run([needs("systemd-analyze"), "verify", unit], capture_output=True)
    assert check.returncode == 0
    assert unit.name.encode() not in check.stderr


@pytest.mark.parametrize("name", ["OPENAI_API_KEY", "GROQ_API_KEY", "GEMINI_API_KEY"])
def test_a_key_that_only_this_shell_has_is_pointed_out(home, owner, name):
    home.env[name] = "a-secret-key"
    assert name in home.run("service", "install", "--manager", "systemd").stderr


def test_the_usual_home_gets_the_plain_name(home, owner):
    del home.env["LODGER_HOME"]
    home.run("service", "install", "--manager", "systemd")
    assert (owner / ".config" / "systemd" / "user" / "lodger.service").exists()


def test_the_launchd_agent_names_a_command_that_runs_the_server(home, owner):
    done = home.run("service", "install", "--manager", "launchd")
    (path,) = (owner / "Library" / "LaunchAgents").iterdir()
    agent = plistlib.loads(path.read_bytes())
    assert agent["EnvironmentVariables"]["LODGER_HOME"] == home.env["LODGER_HOME"]
    assert "launchctl bootstrap" in done.stdout
    environment = agent["EnvironmentVariables"] | {"HOME": str(owner), "LODGER_PORT": "none"}
    assert subprocess.run(agent["ProgramArguments"], env=environment).returncode == 0
    assert "LODGER_PORT" in Path(home.env["LODGER_HOME"], "logs", "server.log").read_text()


def test_print_writes_nothing(home, owner):
    assert "[Service]" in home.run("service", "install", "--manager", "systemd", "--print").stdout
    assert not owner.exists()
