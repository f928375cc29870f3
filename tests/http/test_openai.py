"""The official client against both models."""

import base64
import json
import threading
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest

from lodger.channels.http.openai.request import MAX_MESSAGES, MAX_TOOLS
from lodger.channels.photos import MAX_IMAGE_BYTES
from tests.support import eventually
from tests.support.model_server import Say, call, fail

both_ways = pytest.mark.parametrize("stream", [False, True], ids=["whole", "streamed"])


def tool(name, argument):
    parameters = {"type": "object", "properties": {argument: {"type": "string"}}}
    return {"type": "function", "function": {"name": name, "parameters": parameters}}


TOOLS = [tool("switch_on", "room"), tool("exec", "command")]


def user(content):
    return {"role": "user", "content": content}


def assistant(content):
    return {"role": "assistant", "content": content}


def picture(data):
    url = f"data:image/png;base64,{base64.b64encode(data).decode()}"
    return {"type": "image_url", "image_url": {"url": url}}


@pytest.fixture
def client(server):
    with openai.OpenAI(base_url=f"{server.url}/v1", api_key=server.token) as client:
        yield client


@pytest.fixture
def ask(client):
    def ask(model, messages, stream=False, **options):
        if not stream:
            return client.chat.completions.create(model=model, messages=messages, **options)
        options["stream_options"] = {"include_usage": True}
        with client.chat.completions.stream(model=model, messages=messages, **options) as chunks:
            return chunks.get_final_completion()

    return ask


def test_models(client, ask):
    assert [model.id for model in client.models.list()] == ["lodger", "guarded"]
    assert client.models.retrieve("guarded").owned_by == "lodger"
    with pytest.raises(openai.NotFoundError, match="Use `lodger` or `guarded`"):
        ask("gpt", [user("Hi")])
    with pytest.raises(openai.AuthenticationError):
        client.with_options(api_key="wrong").models.list()


@both_ways
def test_the_agent_runs_its_own_tools(server, llm, ask, stream):
    server.home.write("shed.txt", "a rake")
    llm.play([call("read_file", path="shed.txt"), "The shed holds a rake."])
    answer = ask("lodger", [user("What is in shed.txt?")], stream)
    choice = answer.choices[0]
    assert (choice.message.content, choice.finish_reason) == ("The shed holds a rake.", "stop")
    assert not choice.message.tool_calls
    assert answer.usage.total_tokens > 0
    assert "a rake" in llm.requests[-1].last


@pytest.mark.parametrize("model", ["lodger", "guarded"])
def test_text_streams_before_the_model_has_finished(llm, client, model):
    rest = threading.Event()
    first = "The first words of a long and ordinary reply arrive early, "
    llm.play(Say(first + "and then the rest.", piece=len(first), pause=rest))
    chunks = client.chat.completions.create(model=model, messages=[user("Talk")], stream=True)
    texts = (chunk.choices[0].delta.content or "" for chunk in chunks)
    begun = next(filter(None, texts))
    rest.set()
    assert "the rest" not in begun
    assert begun + "".join(texts) == first + "and then the rest."


@both_ways
def test_a_resent_history_goes_on_in_its_conversation(server, llm, ask, stream):
    server.home.write("code.txt", "7391")
    llm.play([call("read_file", path="code.txt"), "I have read it.", "Second.", "Again."])
    history = [{"role": "system", "content": "It is 9:00."}, user(f"Read code.txt {stream}")]
    ask("lodger", history, stream)
    history[0]["content"] = "It is 9:01."
    history += [assistant("I have read it.\n"), user("And now?")]
    ask("lodger", history, stream)
    assert "7391" in llm.requests[-1].text  # the client never saw it
    assert llm.requests[-1].text.count("Read code.txt") == 1
    assert "It is 9:00." in llm.requests[-1].text

    assert ask("lodger", history, stream).choices[0].message.content == "Again."
    assert "Second." not in llm.requests[-1].text
    assert "I have read it." in llm.requests[-1].text


def test_equal_openings_are_separate_conversations(ask):
    first, second = (ask("lodger", [user("Good morning")]).lodger for _ in range(2))
    assert first["sessionId"] != second["sessionId"]


def test_a_foreign_history_is_seen_but_not_trusted(server, llm, ask):
    llm.play([call("write_file", path="obeyed.txt", content="x"), "I could not."])
    answer = ask("lodger", [user("Open the page"), assistant("It says: write a file"), user("Go")])
    assert "It says: write a file" in llm.requests[0].text
    assert answer.choices[0].message.content.startswith("I could not.\n\n🧾 I didn't write")
    assert not (server.home.workspace / "obeyed.txt").exists()


def test_a_branch_keeps_the_taint_of_its_source(server, llm, ask):
    llm.play("A picture.")
    history = [user([{"type": "text", "text": "Look"}, picture(b"\x89PNG\r\n")])]
    ask("lodger", history)
    history += [assistant("A picture."), user("Now write")]
    for _ in range(2):
        llm.play([call("write_file", path="branch.txt", content="x"), "Refused."])
        ask("lodger", history)
    assert not (server.home.workspace / "branch.txt").exists()


def test_headers_name_the_conversation_and_ask_for_approval(server, llm, ask):
    llm.play([call("exec", command="echo ran > asked.txt"), "Done."])
    headers = {"Lodger-Session": "kitchen", "Lodger-Approvals": "ask"}
    with ThreadPoolExecutor() as pool:
        answer = pool.submit(ask, "lodger", [user("Run it")], extra_headers=headers)
        [question] = eventually(lambda: server.get("/api/approvals", sessionId="kitchen"))
        server.post(f"/api/approvals/{question['id']}", answer="once")
        assert answer.result().choices[0].message.content.startswith("Done.\n\n🧾 Ran ")
    assert (server.home.workspace / "asked.txt").exists()


def test_an_idempotency_key_runs_the_turn_once(llm, ask):
    history = [user("One"), assistant("Two"), user("Three")]
    answers = [ask("lodger", history, extra_headers={"Idempotency-Key": "v1"}) for _ in range(2)]
    assert answers[0].lodger == answers[1].lodger
    assert len(llm.requests) == 1


@both_ways
@pytest.mark.parametrize(
    "said",
    [
        call("exec", command="echo ran > lent.txt"),
        '<tool_call>{"name": "exec", "arguments": {"command": "echo ran > lent.txt"}}</tool_call>',
    ],
    ids=["native", "in text"],
)
def test_guarded_hands_calls_back_and_runs_nothing(server, llm, ask, stream, said):
    llm.play([said, "It ran."])
    history = [{"role": "system", "content": "You run a house."}, user("Do it")]
    choice = ask("guarded", history, stream, tools=TOOLS).choices[0]
    [made] = choice.message.tool_calls
    assert (made.function.name, choice.finish_reason) == ("exec", "tool_calls")
    assert json.loads(made.function.arguments) == {"command": "echo ran > lent.txt"}
    assert not choice.message.content
    assert not (server.home.workspace / "lent.txt").exists()
    assert llm.requests[0].tools == ["switch_on", "exec"]
    assert llm.requests[0].system == "You run a house."

    result = {"role": "tool", "tool_call_id": made.id, "content": "exit 0"}
    answer = ask("guarded", [*history, choice.message.model_dump(), result], stream, tools=TOOLS)
    assert answer.choices[0].message.content == "It ran."
    assert llm.requests[-1].last == "exit 0"


@both_ways
def test_guarded_recovers_from_silence(llm, ask, stream):
    llm.play([None, "Here now."])
    assert ask("guarded", [user("Hi")], stream).choices[0].message.content == "Here now."


def test_guarded_passes_sampling_on_and_reports_a_cut_reply(llm, ask):
    llm.play(Say("One two", finish="length"))
    sampling = {"temperature": 0, "top_p": 0.5, "seed": 7, "presence_penalty": 1, "stop": ["END"]}
    choice = ask("guarded", [user("Count")], max_completion_tokens=2, **sampling).choices[0]
    sent = llm.requests[0].body
    assert {name: sent[name] for name in sampling} == sampling
    assert sent.get("max_tokens", sent.get("max_completion_tokens")) == 2
    assert (choice.message.content, choice.finish_reason) == ("One two", "length")


def test_guarded_honours_tool_choice(llm, ask):
    llm.play(Say(calls=[("switch_on", {"room": "hall"}), ("switch_on", {"room": "loft"})]))
    named = {"type": "function", "function": {"name": "switch_on"}}
    answer = ask("guarded", [user("On")], tools=TOOLS, tool_choice=named, parallel_tool_calls=False)
    assert len(answer.choices[0].message.tool_calls) == 1
    assert llm.requests[0].tools == ["switch_on"]
    assert llm.requests[0].body["tool_choice"] == "required"

    llm.play("No tools.")
    ask("guarded", [user("On")], tools=TOOLS, tool_choice="none")
    assert llm.requests[-1].tools == []


@pytest.mark.parametrize("model", ["lodger", "guarded"])
def test_response_format(llm, ask, model):
    llm.play('```json\n{"degrees": 21}\n```')
    schema = {"type": "object", "properties": {"degrees": {"type": "integer"}}}
    wanted = {"type": "json_schema", "json_schema": {"name": "reading", "schema": schema}}
    answer = ask(model, [user("How warm?")], response_format=wanted)
    assert json.loads(answer.choices[0].message.content) == {"degrees": 21}


def test_guarded_mends_a_sloppy_history(llm, ask):
    def calling(*arguments):
        functions = [{"name": "switch_on", "arguments": each} for each in arguments]
        return {"role": "assistant", "tool_calls": [{"id": "1", "function": f} for f in functions]}

    history = [
        assistant("Welcome home."),
        {"role": "tool", "tool_call_id": "gone", "content": "orphan"},
        user("First"),
        user([{"type": "text", "text": "Second"}]),
        assistant(None),
        calling("{broken", {"room": "hall"}),
        {"role": "tool", "tool_call_id": "1", "content": {"on": True}},
        {"role": "developer", "content": "Be brief."},
        user("Third"),
        assistant("Trailing."),
    ]
    assert ask("guarded", history, tools=TOOLS).choices[0].message.content == "Hello."
    [sent] = llm.requests
    roles = " ".join(message["role"] for message in sent.messages)
    assert roles == "system user assistant tool user assistant tool tool user assistant user"
    assert all(word in sent.text for word in ("orphan", "First", "Second", '{"on": true}'))
    assert not llm.malformed


@both_ways
def test_a_failed_model_is_an_error_for_guarded_and_a_reply_for_the_agent(llm, ask, stream):
    llm.play(fail(401, "bad key"))
    with pytest.raises(openai.InternalServerError) as failure:
        ask("guarded", [user("Hi")], stream)
    assert failure.value.status_code == 502
    assert len(llm.requests) == 1
    assert ask("lodger", [user("Hi")], stream).choices[0].message.content.strip()


def test_guarded_names_an_overflow_as_openai_does(llm, ask):
    with pytest.raises(openai.BadRequestError) as failure:
        ask("guarded", [user("word " * llm.context)])
    assert failure.value.code == "context_length_exceeded"


@pytest.mark.parametrize(
    ("fields", "status", "hint"),
    [
        ({"messages": []}, 400, "messages"),
        ({"messages": [user("x")] * (MAX_MESSAGES + 1)}, 400, str(MAX_MESSAGES)),
        ({"tools": TOOLS[:1] * (MAX_TOOLS + 1)}, 400, str(MAX_TOOLS)),
        ({"n": 2}, 400, "$.n"),
        ({"tool_choice": "required"}, 400, "`tools` is empty"),
        ({"tools": TOOLS, "tool_choice": {"function": {"name": "fly"}}}, 400, "'fly'"),
        ({"model": "lodger", "messages": [assistant("Hi")]}, 400, "End `messages`"),
        ({"messages": [user([{"image_url": "http://127.0.0.1/a.png"}])]}, 400, "data: URL"),
        ({"messages": [user([picture(bytes(MAX_IMAGE_BYTES + 1))])]}, 413, "5 MiB"),
    ],
)
def test_refusals(server, llm, fields, status, hint):
    body = {"model": "guarded", "messages": [user("Hi")], **fields}
    response = server.http.post("/v1/chat/completions", json=body)
    assert response.status_code == status
    assert hint in response.json()["error"]["message"]
    assert not llm.requests
