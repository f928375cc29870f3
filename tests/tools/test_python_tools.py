import pytest

from lodger.core.errors import ToolError
from tests.support.workbench import Workbench, put

TOOLS = '''
import sys, time
from typing import Literal
import lodger

@lodger.tool(read_only=True, untrusted=True, examples={"3 m in cm": {"metres": 3}})
def convert(metres: float, unit: Literal["cm", "mm"] = "cm", tags: list[str] = ["a"]):
    """Convert a length.

    Not for the prompt.
    """
    return {unit: metres * (100 if unit == "cm" else 1000), "tags": tags}

@lodger.tool
async def lamp(on: bool) -> str:
    """Switch the lamp."""
    if not on:
        raise lodger.ToolError("It is off already.")
    return "lit"

@lodger.tool
def broken(how: str):
    """Fail."""
    {"exit": sys.exit, "hang": lambda: time.sleep(30)}[how]()
'''


async def test_typed_functions_become_tools(bench):
    put(bench.home / "tools/mine.py", TOOLS.encode("utf-16"))
    spec = (await bench.listed())["convert"]
    assert (spec.description, spec.parameters["required"]) == ("Convert a length.", ["metres"])
    assert spec.parameters["properties"]["unit"] == {"type": "string", "enum": ["cm", "mm"]}
    assert spec.examples[0].args == {"metres": 3}
    output = await bench.call("convert", metres="2")
    assert (output.text, output.untrusted) == ('{"cm":200.0,"tags":["a"]}', True)
    assert await bench.text("lamp", on=True) == "lit"
    assert await bench.verdict("convert", metres=1) == "allow"
    assert await bench.verdict("lamp", on=True) == "ask"
    assert (await bench.prepare("lamp", on=True)).summary == "lamp\non: true"


@pytest.mark.parametrize(
    ("tool", "args", "words"),
    [
        ("lamp", {"on": False}, "^It is off already"),
        ("lamp", {"on": "dim"}, "true or false"),
        ("broken", {"how": "?"}, "KeyError"),
        ("broken", {"how": "exit"}, "SystemExit"),
        ("broken", {"how": "hang"}, "no answer in 1 s"),
    ],
)
async def test_a_failure_goes_back_to_the_model(tmp_path, tool, args, words):
    bench = Workbench(tmp_path, LODGER_EXEC_TIMEOUT="1")
    put(bench.home / "tools/mine.py", TOOLS)
    with pytest.raises(ToolError, match=words):
        await bench.call(tool, **args)


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("def f(:", "SyntaxError"),
        ("\n1 / 0", "division by zero (line 3)"),
        ("def f(): ...", "has no tools"),
        ("@tool\ndef f(a: int): ...", "no docstring"),
        ("@tool\ndef f(a): 'Do.'", "a has no type"),
        ("@tool\ndef f(*a: int): 'Do.'", "passed by name"),
        ("class C: ...\n@tool\ndef f(a: C): 'Do.'", "Skipped the tool f"),
        ("@tool\ndef read_file(path: str): 'Do.'", "second tool named read_file"),
    ],
)
async def test_a_broken_file_spoils_no_other_and_can_be_mended(bench, caplog, source, cause):
    put(bench.home / "tools/mine.py", TOOLS)
    file = put(bench.home / "tools/bad.py", f"from lodger import tool\n{source}")
    listed = await bench.listed()
    assert "lamp" in listed
    assert listed["read_file"].description != "Do."
    await bench.listed()
    [message] = caplog.messages
    assert cause in message
    put(file, "from lodger import tool\n@tool\ndef mended():\n 'Do.'\n return 1")
    assert await bench.text("mended") == "1"
    assert bench.catalogue.problems() == []
