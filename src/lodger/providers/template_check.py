"""Whether a server's chat template really carries tools. Its word for it means little."""

import re
from collections.abc import Awaitable, Callable

from lodger.core.messages import Json

Render = Callable[[Json], Awaitable[str]]

MOST_WORDS_LOST = 5
_SYSTEM = {"role": "system", "content": "Be brief."}
_QUESTION = {"role": "user", "content": "Go."}
_PARAMETERS = {"type": "object", "properties": {"a": {"type": "string"}}}
_TOOL = {"name": "marked_tool", "description": "Works.", "parameters": _PARAMETERS}
_CALL = {"name": "marked_tool", "arguments": '{"a": "marked_argument"}'}
_USE = (
    {
        "role": "assistant",
        "content": "",
        "tool_calls": [{"id": "call00001", "type": "function", "function": _CALL}],
    },
    {"role": "tool", "tool_call_id": "call00001", "content": "marked_result"},
)


async def carries_tools(render: Render) -> bool:
    """The model must see its tools, its own calls and their results, beside a system prompt."""
    tools = {"tools": [{"type": "function", "function": _TOOL}]}
    whole = await render({"messages": [_SYSTEM, _QUESTION, *_USE], **tools})
    if not all(mark in whole for mark in ("Works.", "marked_argument", "marked_result")):
        return False
    bare = await render({"messages": [_QUESTION]})
    instructions = _words(await render({"messages": [_QUESTION], **tools})) - _words(bare)
    return len(instructions - _words(whole)) <= MOST_WORDS_LOST


def go_template_carries_tools(template: str) -> bool:
    """Ollama renders no prompt on request, but its templates name what they use."""
    return ".Tools" not in template or ".ToolCalls" in template


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
