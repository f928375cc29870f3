import asyncio
import json
import os
import signal
import socket
import subprocess
import sys
from contextlib import aclosing, contextmanager

import pytest

from lodger.core.errors import ToolError, UsageError
from lodger.tools.mcp.config import LARGEST_CONFIG, ServerConfig, read_config
from lodger.tools.mcp.remote import McpTool, RemoteTool
from tests.support import mcp_server
from tests.support.home import until
from tests.support.workbench import Workbench, put, running

STDIO = {"command": sys.executable, "args": [mcp_server.__file__]}


def configure(bench, **servers):
    put(bench.home / "mcp.json", json.dumps({"mcpServers": servers}))


@contextmanager
def serving(transport):
    command = [sys.executable, mcp_server.__file__, "0", transport]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as server:
        try:
            yield f"http://127.0.0.1:{int(server.stdout.readline())}"
        finally:
            server.kill()


async def test_a_stdio_server(bench):
    put(bench.home / ".env", "VAULT=opensesame-42\n")
    bench = Workbench(bench.root, OPENAI_API_KEY="not-for-servers")
    configure(bench, calc=STDIO | {"env": {"CALC_TOKEN": "${VAULT}", "MODE": "production"}})
    async with aclosing(bench.catalogue):
        [status] = await bench.catalogue.status()
        assert status.tools == ("calc_add", "calc_misbehave", "calc_variable")
        assert "title" not in json.dumps((await bench.listed())["calc_add"].parameters)
        output = await bench.call("calc_add", a=2, b=3, note=None)
        assert (output.text, output.untrusted, output.failed) == ("5", True, False)
        assert await bench.verdict("calc_add", a=2, b=3) == "ask"
        assert await bench.text("calc_variable", name="CALC_TOKEN") == "opensesame-42"
        assert await bench.text("calc_variable", name="OPENAI_API_KEY") == "unset"
        assert bench.redact("opensesame-42 in production") == "[secret] in production"
        with pytest.raises(ToolError, match=r"'a' is not valid.*'b' is a required"):
            await bench.call("calc_add", a="two")
        failure = await bench.call("calc_misbehave", how="fail")
        assert failure.failed
        assert "the boiler is cold" in failure.text
        with pytest.raises(ToolError, match="may or may not have run"):
            await bench.call("calc_misbehave", how="crash")
        assert await bench.text("calc_add", a=1, b=1) == "2"


@pytest.mark.parametrize(("transport", "path"), [("http", "mcp"), ("sse", "sse")])
async def test_an_http_server(bench, transport, path):
    with serving(transport) as url:
        keyless = {"url": f"{url}/{path}"}
        keyed = keyless | {"headers": {"Authorization": mcp_server.KEY}, "trusted": True}
        configure(bench, web=keyed | {"timeout": 5} if transport == "http" else keyed, bad=keyless)
        good, bad = await bench.catalogue.status()
        assert (good.state, good.transport, bad.state) == ("ok", transport, "failed")
        assert "HTTP 401" in bad.error
        assert await bench.text("web_add", a=20, b=22) == "42"
        assert await bench.verdict("web_add", a=1, b=1) == "allow"
        assert await bench.verdict("web_variable", name="x") == "ask"
        assert bench.redact(mcp_server.KEY.split()[1]) == "[secret]"
        if transport == "http":
            with pytest.raises(ToolError, match="no answer in 5 s"):
                await bench.call("web_misbehave", how="hang")
    with pytest.raises(ToolError, match="The MCP server web"):
        await bench.call("web_add", a=1, b=1)


async def test_dead_and_slow_servers_hold_up_no_other(bench, caplog):
    mark = f"# {bench.root}"
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        configure(
            bench,
            slow={"command": sys.executable, "args": ["-c", f"import time; time.sleep(99) {mark}"]},
            missing={"command": str(bench.root / "nothing")},
            crashing={"command": "sh", "args": ["-c", "echo no licence >&2"]},
            refusing={"url": f"http://127.0.0.1:{unused.getsockname()[1]}/mcp"},
            wrong={"args": []},
            off={"command": "x", "disabled": True},
            good=STDIO,
        )
        while "good_add" not in await bench.listed():  # on a busy machine it joins late
            await asyncio.sleep(0.2)
        await until(lambda: len(caplog.messages) >= 5)
    for words in ("slow is slow", "No such file", "no licence", "refusing failed", "server wrong"):
        assert words in caplog.text
    assert running(mark)
    await bench.catalogue.aclose()
    assert not running(mark)

    caplog.clear()
    later = Workbench(bench.root)
    async with aclosing(later.catalogue):
        assert await later.text("good_add", a=1, b=2) == "3"
    assert "slow is slow" not in caplog.text


async def test_a_large_server_is_found_on_demand_and_started_only_when_called(bench):
    starts = bench.root / "starts"
    script = f'echo >>{starts}; exec "$@" 40'
    configure(
        bench, big={"command": "sh", "args": ["-c", script, "-", sys.executable, *STDIO["args"]]}
    )
    assert len((await bench.catalogue.status())[0].tools) == 43
    later = Workbench(bench.root)
    async with aclosing(later.catalogue):
        listed = await later.listed()
        assert "big" in listed["find_tools"].description
        assert not any(name.startswith("big_") for name in listed)
        assert (await later.text("find_tools", query="add numbers")).startswith("Tool big_add:")
        assert starts.read_text() == "\n"
        assert await later.text("big_filler7") == "filled"
        configure(later)
        assert "find_tools" not in await later.listed()


CONFIG = '{"mcpServers": {"a": {"command": "é", "args": ["//x,]", "80"], "env": {"P": "1"}}}}'


@pytest.mark.parametrize(
    "saved",
    [
        CONFIG.encode("utf-8-sig"),
        CONFIG.encode("utf-16"),
        f"```json\n{CONFIG}\n```\n",
        CONFIG.replace("mcpServers", "servers").replace("command", "Command"),
        CONFIG.replace('"80"', "80").replace('"1"', "1"),
        "// mine\r\n" + CONFIG.replace("}}}}", ",}, /* end */ },},}"),
        CONFIG.replace('"1"', '"${UNSET:-1}"'),
        CONFIG.removeprefix('{"mcpServers": ')[:-1],
        CONFIG.removeprefix('{"mcpServers": {')[:-2] + ",",
        CONFIG[1:-1],
        '{"mcp": {"a": {"type": "local", "command": ["é", "//x,]", 80], "environment": {"P": 1}}}}',
        '{"mcp": {"servers": {"a": {"command": "é \'//x,]\' 80", "env": {"P": "1"}}}}}',
    ],
)
def test_the_config_loads_however_it_was_saved(tmp_path, saved):
    server = read_config(put(tmp_path / "mcp.json", saved), {})["a"]
    assert (server.command, server.args, server.env) == ("é", ("//x,]", "80"), {"P": "1"})


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('{\n"mcpServers" {', "line 2"),
        ("[]", "must hold"),
        ('{"mcpServer": {}}', "must hold"),
        pytest.param("[" * 100_000, "must hold", id="deep"),
        pytest.param(" " * (LARGEST_CONFIG + 1), "at most 1 MiB", id="large"),
    ],
)
async def test_a_broken_config_is_one_message_and_the_other_tools_work(bench, text, cause):
    file = put(bench.home / "mcp.json", text)
    assert "read_file" in await bench.listed()
    [problem] = bench.catalogue.problems()
    assert str(file) in problem
    with pytest.raises(UsageError, match=cause):
        await bench.catalogue.status()


def test_secrets_are_told_from_other_values(tmp_path):
    entry = {
        "command": "x",
        "args": ["--api-key", "first", "--token=second", "/srv/data", "pg://me:th%69rd@db"],
        "env": {"ROOT": "/srv/data", "ID": "a1" * 12, "A": "https://a.example/?key=fourth&q=z"},
    }
    file = put(tmp_path / "mcp.json", json.dumps({"mcpServers": {"a": entry}}))
    secrets = {"first", "second", "th%69rd", "third", "fourth", "a1" * 12}
    assert set(read_config(file, {})["a"].secrets) == secrets


def test_a_servers_patterns_neither_freeze_nor_disable_a_tool():
    patterns = {"town": r"^\p{L}+$", "note": "^([a-z]+ ?)+$", "code": "^(a|aa)+$"}
    schema = {"properties": {name: {"pattern": each} for name, each in patterns.items()}}
    tool = McpTool("post", ServerConfig(), RemoteTool("send", "", schema, False), print)
    assert "Łódź" in tool.prepare({"town": "Łódź"}, None).summary
    with pytest.raises(ToolError, match="'note' is not valid"):
        tool.prepare({"note": "a" * 70 + "!"}, None)
    with pytest.raises(ToolError, match="takes too long"):
        tool.prepare({"code": "a" * 70 + "!"}, None)


def test_places_and_env_files_are_filled_in(tmp_path):
    work = put(tmp_path / "my work" / ".env", "KEY=from-file\nMODE=file").parent
    program = put(tmp_path / "my tools" / "serve", "")
    args = ["~/notes", "--root=~", "~5", "${workspaceFolder}/docs", "${KEY}"]
    entries = {
        "a": {"command": str(program), "args": args, "env": {"MODE": "own"}},
        "b": {"command": "serve ${workspaceFolder}"},
    }
    entries["a"]["envFile"] = "${workspaceFolder}/.env"
    file, home = put(tmp_path / "mcp.json", json.dumps(entries)), os.path.expanduser("~")
    a, b = read_config(file, {}, work).values()
    assert a.args == (f"{home}/notes", f"--root={home}", "~5", f"{work}/docs", "from-file")
    assert (a.command, a.env) == (str(program), {"KEY": "from-file", "MODE": "own"})
    assert (b.args, "from-file" in a.secrets) == ((str(work),), True)
    put(work / ".env", "NODE_OPTIONS=--require ./mine.js")
    assert "NODE_OPTIONS" in str(read_config(file, {}, work)["a"])


async def test_a_server_that_died_while_idle_is_restarted_before_the_call(bench):
    configure(bench, calc=STDIO)
    await bench.catalogue.status()
    os.kill(int(await bench.text("calc_misbehave", how="pid")), signal.SIGKILL)
    assert await bench.text("calc_add", a=1, b=2) == "3"


async def test_a_changed_list_of_tools_is_followed(bench):
    configure(bench, calc=STDIO)
    await bench.catalogue.status()
    await bench.call("calc_misbehave", how="grow")
    assert "calc_fresh" in await bench.listed()
    await bench.call("calc_misbehave", how="grow later")
    async with asyncio.timeout(30):
        while "calc_later" not in await bench.listed():
            await asyncio.sleep(0.1)
