"""A client that stops reading is sent less, and still ends with the right reply."""

import http.client
import json
import socket
from contextlib import closing, contextmanager

import pytest

from lodger.channels.http.errors import HttpError
from lodger.channels.http.outlet import MAX_BYTES, Outlet
from tests.support import eventually
from tests.support.model_server import Say

# More than the kernel's buffers hold, once each piece is an event.
LONG = " ".join(f'{n}"é語' for n in range(12_000))


@contextmanager
def stalled(server, path, body=None):
    """Yields the events, of which none is read before it is asked for."""
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=120)) as line:
        line.sock = socket.socket()
        line.sock.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 4096)
        line.sock.setsockopt(socket.IPPROTO_TCP, socket.TCP_MAXSEG, 536)  # shrinks the sender's too
        line.sock.settimeout(120)
        line.sock.connect(("127.0.0.1", server.port))
        line.request("POST" if body else "GET", path, body and json.dumps(body), server.headers)
        rows = line.getresponse()
        yield (json.loads(row[6:]) for row in rows if row.startswith(b"data: {"))


def up_to_done(events):
    shown = ""
    for event in (each["event"] for each in events):
        if event["type"] == "done":
            return shown, event["record"]["response"]
        shown = "" if event["type"] == "retract" else shown + event.get("text", "")
    raise AssertionError("the stream ended before `done`")


def test_every_reply_reaches_a_reader_of_all_events_that_fell_behind(server, llm):
    replies = [f"Reply {n}. {LONG}" for n in range(8)]
    llm.play([Say(reply, piece=50_000) for reply in replies])
    with stalled(server, "/api/events") as events:
        for _ in replies:
            server.chat("Go.")
        heard = []
        for reply in replies:
            assert up_to_done(heard.append(each) or each for each in events) == (reply, reply)
    assert sum(each["event"]["type"] == "started" for each in heard) < len(replies)


def test_a_reader_of_one_turn_ends_with_its_reply(server, llm):
    llm.play([Say(LONG, piece=10)])
    asked = {"message": "Go.", "sessionId": "s" * 120, "stream": True}
    with stalled(server, "/api/chat", asked) as events:
        eventually(lambda: not server.get("/api/status")["unfinishedTurns"], 200)
        heard = list(events)
    assert up_to_done(heard) == (LONG, LONG)
    assert len(heard) < len(LONG) / 10


def test_an_openai_client_gets_what_it_missed_as_one_chunk(server, llm):
    llm.play([Say(LONG, piece=10)])
    asked = {"model": "lodger", "messages": [{"role": "user", "content": "Go."}], "stream": True}
    with stalled(server, "/v1/chat/completions", asked) as chunks:
        eventually(lambda: not server.get("/api/status")["unfinishedTurns"], 200)
        choices = [chunk["choices"][0] for chunk in chunks]
    pieces = [choice["delta"].get("content", "") for choice in choices]
    assert "".join(pieces) == LONG
    assert len(max(pieces, key=len)) > 10_000
    assert choices[-1]["finish_reason"] == "stop"


def test_what_cannot_be_left_out_is_bounded_too():
    outlet, notice = Outlet(), "x" * 1000
    outlet.is_waiting = True
    with pytest.raises(HttpError, match="too far behind"):
        list(map(outlet.write, [notice] * (MAX_BYTES // 1000)))
