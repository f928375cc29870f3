"""A scripted model that is guided: it writes the given moves in turn, and otherwise prose."""

import json

from lodger.guided.script import SECOND_LOOK
from tests.support.model_server import Say

REPLY, DONE = {"reply": True}, {"done": True}


def guided(*moves, words="Hello.", verdict="go"):
    left = list(moves)

    def script(request):
        if "response_format" not in request.body:
            return words
        if request.last == SECOND_LOOK:
            return json.dumps({verdict: True})
        move = left.pop(0) if left else DONE if "done" in verbs(request) else REPLY
        return move if isinstance(move, Say | str) else json.dumps(move)

    return script


def options(request):
    schema = request.body["response_format"]["json_schema"]["schema"]
    return {next(iter(o["properties"])): o["properties"] for o in schema.get("anyOf", [schema])}


def verbs(request):
    return list(options(request))


def deeds(record):
    """Without the looks that code takes first."""
    looks = ("read_file", "search_files")
    return [(call.name, call.args) for call in record.tool_calls if call.name not in looks]


def skill(home, name, description, metadata="kind: prompt"):
    head = f"name: {name}\ndescription: {description}\nmetadata:\n  {metadata}"
    home.write(f"../skills/{name}/SKILL.md", f"---\n{head}\n---\nDo it.\n")
