"""The token, Host and Origin checks, limits, and errors as JSON."""

import json
import re
import socket

import httpx2
import pytest

from lodger.app import App
from lodger.channels.http.application import build_application
from lodger.channels.http.bodies import MAX_JSON_BYTES, MAX_OPEN_BYTES
from lodger.channels.http.credentials import CODE_SECONDS, KEY_SECONDS, Credentials
from lodger.channels.http.site import Site
from lodger.channels.uploads import MAX_UPLOAD_BYTES
from lodger.service.service import MAX_MESSAGE_CHARS
from tests.support.home import Clock

OPEN = {"GET /health", "GET /openapi.json", "POST /api/sign-in"}


def bearer(secret):
    return {"Authorization": f"Bearer {secret}"}


def test_only_the_routes_meant_to_be_are_open(server):
    open_routes, declared_open = set(), set()
    for path, methods in server.get("/openapi.json")["paths"].items():
        for method, operation in methods.items():
            route, url = f"{method.upper()} {path}", re.sub(r"{\w+}", "1", path)
            if server.http.request(method, url, headers={"Authorization": ""}).status_code != 401:
                open_routes.add(route)
            if operation.get("security") == []:
                declared_open.add(route)
    assert open_routes == OPEN
    assert declared_open == OPEN | {"POST /hooks/{name}"}  # which wants a token of its own


@pytest.mark.parametrize(
    "sent", ["Bearer", "Bearer wrong", "Basic {}", "{}", "Bearer {}x", "Bearer é"]
)
def test_a_wrong_token(server, sent):
    header = sent.format(server.token).encode()
    response = server.http.get("/api/status", headers={"Authorization": header})
    assert (response.status_code, response.json()["error"]["code"]) == (401, "unauthorized")
    assert response.headers["WWW-Authenticate"] == "Bearer"


@pytest.mark.parametrize(
    ("host", "origin", "status"),
    [
        ("localhost:1", None, 200),
        ("[::1]:1", None, 200),
        ("192.0.2.7:1", "http://192.0.2.7:1", 200),
        ("LODGER.example.", None, 200),
        ("host.docker.internal:1", None, 200),
        ("pi.lan.example", "https://pi.lan.example", 200),
        ("127.0.0.1:1", "https://lodger.example", 200),
        ("rebound.example", None, 403),
        ("rebound.example", "http://rebound.example", 403),
        ("localhost.rebound.example", None, 403),
        ("rebound.example@localhost", None, 403),
        ("[", None, 403),
        ("localhost:1", "http://localhost:2", 403),
        ("localhost:1", "https://other.lan.example", 403),
        ("localhost:1", "null", 403),
    ],
)
def test_host_and_origin(server, host, origin, status):
    headers = {"Host": host} | ({"Origin": origin} if origin else {})
    response = server.http.get("/api/rules", headers=headers)
    assert response.status_code == status
    assert status == 200 or "LODGER_ALLOWED_HOSTS" in response.json()["error"]["message"]


@pytest.mark.parametrize(
    ("route", "body", "status"),
    [
        ("GET /nowhere", b"", 404),
        ("GET /static/../gate.py", b"", 404),
        ("GET /api/chat", b"", 405),
        ("GET /api/turns/x", b"", 400),
        (f"GET /api/turns/{2**64}", b"", 400),
        ("GET /api/turns/999999", b"", 404),
        ("GET /api/conversations?limit=10001", b"", 400),
        ("GET /api/conversations/%00", b"", 404),
        ("POST /api/chat", b"", 400),
        ("POST /api/chat", b"{", 400),
        ("POST /api/chat", b"[]", 400),
        ("POST /api/chat", b"\xff\x00\x01", 400),
        ("POST /api/chat", b'{"message": 1}', 400),
        ("POST /api/chat", b'{"message": " "}', 400),
        ("POST /api/chat", b'{"message": "a", "sessionId": "a/b"}', 400),
        ("POST /api/chat", b'{"message": "a", "schema": {"type": 5}}', 400),
        pytest.param("POST /api/chat", b'{"a":' + b"[" * 100_000, 400, id="deep"),
    ],
)
def test_errors_are_json(server, route, body, status):
    response = server.http.request(*route.split(), content=body)
    assert response.status_code == status
    assert set(response.json()["error"]) == {"message", "type", "code"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_json_as_windows_sends_it(server, encoding):
    response = server.http.post("/api/chat", content='{"message": "café"}'.encode(encoding))
    assert response.json()["userInput"] == "café"


def test_half_an_emoji_is_no_reason_to_refuse(server):
    response = server.http.post("/api/chat", content=json.dumps({"message": "cut \ud83d"}))
    assert response.json()["userInput"] == "cut \ufffd"


@pytest.mark.parametrize(
    ("path", "most"),
    [
        ("/api/chat", MAX_JSON_BYTES),
        ("/api/uploads", MAX_UPLOAD_BYTES),
        ("/api/sign-in", MAX_OPEN_BYTES),
    ],
)
def test_a_body_past_the_limit_is_refused_unread(server, path, most):
    with socket.create_connection(("127.0.0.1", server.port), timeout=60) as line:
        head = f"Host: localhost\r\nAuthorization: Bearer {server.token}\r\n"
        line.sendall(f"POST {path} HTTP/1.1\r\n{head}Content-Length: {most + 1}\r\n\r\n".encode())
        assert line.recv(100).startswith(b"HTTP/1.1 413")


def test_a_body_of_undeclared_length_is_limited_too(server):
    assert server.http.post("/api/sign-in", content=iter([b" " * 4096, b" "])).status_code == 413


def test_a_message_past_the_limit(server):
    response = server.http.post("/api/chat", json={"message": "x" * (MAX_MESSAGE_CHARS + 1)})
    assert response.status_code == 413


def test_the_page_is_open_and_strict(server):
    page = server.http.get("/", headers={"Authorization": ""})
    policy = page.headers["Content-Security-Policy"]
    assert "<title>lodger" in page.text
    assert "default-src 'none'" in policy
    assert not re.search(r"unsafe|http|\*|data:", policy)
    assert server.http.get("/", headers={"If-None-Match": page.headers["ETag"]}).status_code == 304


def test_a_link_signs_in_once_and_its_key_can_be_revoked(server):
    code = server.post("/api/sign-in-links")["url"].partition("#code=")[2]
    assert server.http.get("/api/rules", headers=bearer(code)).status_code == 401
    key = bearer(server.post("/api/sign-in", secret=code)["key"])
    assert server.http.post("/api/sign-in", json={"secret": code}).status_code == 401
    assert server.http.get("/api/rules", headers=key).status_code == 200
    assert server.http.post("/api/sign-out", headers=key).status_code == 204
    assert server.http.get("/api/rules", headers=key).status_code == 401


async def test_codes_and_keys_expire_and_end_with_their_token(home):
    clock = Clock()
    async with App(home.settings, clock) as app:
        credentials = Credentials(app.store, "first-token")
        code, key = credentials.new_code(), credentials.sign_in("first-token")
        assert Credentials(app.store, "second-token").holder(key) is None
        clock.now += CODE_SECONDS
        assert credentials.sign_in(code) is None
        assert credentials.holder(key) == ""
        clock.now += KEY_SECONDS
        assert credentials.holder(key) is None


async def test_the_rate_limit_counts_strangers_apart(home):
    home.set(rate_limit=3, token="the-token")
    clock = Clock()
    async with App(home.settings, clock) as app:
        transport = httpx2.ASGITransport(build_application(Site(app, "", 0)))
        async with httpx2.AsyncClient(transport=transport, base_url="http://localhost") as http:

            async def statuses(secret, path="/api/rules"):
                return [(await http.get(path, headers=bearer(secret))).status_code for _ in "1234"]

            assert await statuses("guess") == [401, 401, 401, 429]
            assert await statuses("the-token") == [200, 200, 200, 429]
            assert await statuses("", "/health") == [200] * 4
            clock.now += 45
            assert (await http.get("/api/rules")).headers["Retry-After"] == "15"
            clock.now += 15
            assert await statuses("the-token") == [200, 200, 200, 429]
