import subprocess
import sys
from pathlib import Path

from lodger.core.messages import ToolResult
from lodger.tools.catalogue import MOST_LISTED_SKILLS, MOST_LISTED_TOOLS
from tests.support.workbench import put


async def test_the_listed_tools_stay_the_same_and_every_skill_has_examples(bench):
    offer = await bench.catalogue.offer(())
    assert "find_tools" not in offer.tools
    assert all(2 <= len(skill.examples) <= 4 for skill in offer.skills)
    assert offer.listed == (await bench.catalogue.offer(())).listed


async def test_a_side_task_is_handed_to_the_loop(bench):
    assert await bench.text("spawn_subagent", task="count sheep") == "did: count sheep"


async def test_skills_beyond_the_prompt_are_found_and_run(bench):
    for number in range(60):
        bench.skill(f"chore-{number}", description=f"Do chore number {number}.")
    bench.skill("watering", body="Use the can.", description="Plan when the plants get water.")
    description = (await bench.listed())["dispatch_skill"].description
    assert len(description.splitlines()) == 1 + MOST_LISTED_SKILLS
    assert "watering" not in description
    assert (await bench.text("find_tools", query="my plant")).startswith("Skill watering: Plan")
    assert "Nothing matches" in await bench.text("find_tools", query="submarine")
    assert "Use the can." in await bench.text("dispatch_skill", name="watering")


async def test_a_found_tool_joins_only_that_conversations_prompt(bench):
    built_in = len(await bench.listed())
    names = [*(f"filler{n}" for n in range(30)), "getWeatherForecast"]
    functions = "".join(f"@tool\ndef {name}(): 'Does a thing.'\n" for name in names)
    put(bench.home / "tools/many.py", f"from lodger import tool\n{functions}")
    before = await bench.listed()
    assert len(before) == built_in + MOST_LISTED_TOOLS + 1
    found = ToolResult("1", "find_tools", await bench.text("find_tools", query="weather forecasts"))
    assert list(await bench.listed((found,))) == [*before, "getWeatherForecast"]
    assert await bench.listed() == before
    assert await bench.listed((ToolResult("1", "read_file", found.text),)) == before


def test_with_no_server_the_mcp_sdk_is_never_imported(tmp_path):
    script = (
        "import asyncio, pathlib, sys; from tests.support.workbench import Workbench;"
        "asyncio.run(Workbench(pathlib.Path(sys.argv[1])).listed());"
        "print({'mcp', 'pydantic', 'jsonschema'} & set(sys.modules))"
    )
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], cwd=root) == b"set()\n"


async def test_a_larger_context_names_more_skills(home, model):
    for number in range(30):
        home.write(f"../skills/chore-{number}/SKILL.md", "---\ndescription: A chore.\n---\nDo it.")
    for context in (8192, 32768):
        home.set(num_ctx=context)
        await home.ask("Hi")
    named = [str(request.body["tools"]).count("A chore.") for request in model.requests]
    assert named == [MOST_LISTED_SKILLS, 30]
