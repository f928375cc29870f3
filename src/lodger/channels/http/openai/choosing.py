"""Whether a request to the model `lodger` is meant for the agent.

Clients pick the first model that is listed, and send it more than their user's messages.
"""

from collections.abc import Container

from lodger.channels.http.openai.request import CompletionRequest

_FOR_THE_AGENT = ("lodger-session", "lodger-approvals")
# Open WebUI asks for titles, tags and the like in messages that quote the whole chat. As turns,
# they would do all that it asked for again.
_SIDE_TASKS = ("### Task:", "Available Tools:", "Your task is to reflect the speaker")
# It also adds three dozen tools of its own to every chat, whether or not its user wants any.
_OPEN_WEBUI_TOOLS = {"get_current_timestamp", "calculate_timestamp", "search_chats", "view_chat"}


def is_side_task(body: CompletionRequest) -> bool:
    first, last = body.messages[0], body.messages[-1]
    openings = [last.text, first.text if first.role == "system" and not body.stream else ""]
    return last.role == "user" and any(text.lstrip().startswith(_SIDE_TASKS) for text in openings)


def wants_own_tools(body: CompletionRequest, headers: Container[str]) -> bool:
    """As Home Assistant does, which runs them itself."""
    names = {tool.function.name for tool in body.tools or ()}
    is_meant = any(name in headers for name in _FOR_THE_AGENT) or len(names & _OPEN_WEBUI_TOOLS) > 1
    return bool(names) and body.tool_choice != "none" and not is_meant
