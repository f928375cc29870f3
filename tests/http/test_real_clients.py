"""Requests as Home Assistant and Open WebUI really send them, to the first model in the list."""

import json
from pathlib import Path

import pytest

from tests.support.model_server import call


def recorded(client, name):
    return json.loads((Path(__file__).parent / "recorded" / f"{client}.json").read_text())[name]


def send(server, body, **headers):
    response = server.http.post(
        "/v1/chat/completions", json=body | {"stream": False}, headers=headers
    )
    assert response.status_code == 200, response.text
    return response.json()


def is_turn(answer):
    return bool(answer["lodger"].get("sessionId"))


def test_home_assistant_gets_its_own_tools_called(server, llm):
    assert not is_turn(send(server, recorded("home_assistant", "check")))
    llm.play(call("intent__HassTurnOn", name="Kettle"))
    answer = send(server, recorded("home_assistant", "sentence"))
    [made] = answer["choices"][0]["message"]["tool_calls"]
    assert (made["function"]["name"], answer["model"]) == ("intent__HassTurnOn", "lodger")
    assert "exec" not in llm.requests[-1].tools


def test_a_client_that_asks_for_the_agent_gets_it_despite_its_tools(server, llm):
    assert is_turn(send(server, recorded("home_assistant", "sentence"), **{"Lodger-Session": "ha"}))


def test_a_chat_in_open_webui_is_a_turn_despite_its_built_in_tools(server, llm):
    assert is_turn(send(server, recorded("open_webui", "chat")))
    assert "search_chats" not in llm.requests[-1].tools


@pytest.mark.parametrize("task", ["title", "tags", "follow_ups"])
def test_open_webuis_side_requests_are_no_turns(server, llm, task):
    llm.play('{"title": "Ferns"}')
    answer = send(server, recorded("open_webui", task), **{"Lodger-Approvals": "grant"})
    assert (is_turn(answer), llm.requests[-1].tools) == (False, [])
    assert answer["choices"][0]["message"]["content"] == '{"title": "Ferns"}'
