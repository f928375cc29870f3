"""OAuth, against the SDK's own authorization server."""

import json
import socket
import subprocess
import threading
from urllib.parse import urlencode

import httpx2
import pytest
import uvicorn
from mcp.server.auth.provider import AccessToken, AuthorizationCode, RefreshToken
from mcp.server.auth.settings import AuthSettings, ClientRegistrationOptions
from mcp.server.mcpserver import MCPServer
from mcp.shared.auth import OAuthToken


class Authority:
    """Lets everybody in."""

    def __init__(self):
        self.clients, self.code, self.valid, self.issued, self.renews = {}, None, set(), 0, True

    async def get_client(self, client_id):
        return self.clients.get(client_id)

    async def register_client(self, client):
        self.clients[client.client_id] = client

    async def authorize(self, client, params):
        kept = params.model_dump(exclude={"state", "scopes"})
        self.code = AuthorizationCode(
            code="c0de", scopes=[], expires_at=2**40, client_id=client.client_id, **kept
        )
        return f"{params.redirect_uri}?{urlencode({'code': 'c0de', 'state': params.state})}"

    async def load_authorization_code(self, client, code):
        return self.code

    async def load_refresh_token(self, client, token):
        return (
            RefreshToken(token=token, client_id=client.client_id, scopes=[])
            if self.renews
            else None
        )

    async def exchange_authorization_code(self, *_):
        self.issued += 1
        self.valid = {token := f"access-token-{self.issued:08}"}
        return OAuthToken(access_token=token, refresh_token="renewal", expires_in=3600)

    exchange_refresh_token = exchange_authorization_code

    async def load_access_token(self, token):
        return AccessToken(token=token, client_id="any", scopes=[]) if token in self.valid else None


@pytest.fixture
def authority(home):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        url, authority = f"http://127.0.0.1:{listener.getsockname()[1]}", Authority()
        auth = AuthSettings(
            issuer_url=url,
            resource_server_url=f"{url}/mcp",
            validate_token_resource=False,
            client_registration_options=ClientRegistrationOptions(enabled=True),
        )
        notes = MCPServer("notes", auth_server_provider=authority, auth=auth, log_level="CRITICAL")
        notes.add_tool(lambda: "None.", name="recent", description="List notes.")
        server = uvicorn.Server(uvicorn.Config(notes.streamable_http_app(), log_level="critical"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        home.write("../mcp.json", json.dumps({"notes": {"url": f"{url}/mcp"}}))
        yield authority
        server.should_exit = True
        thread.join()


def status(home):
    [server] = home.lines("mcp", "list")
    return server["error"] or server["state"]


@pytest.mark.parametrize("browser", ["here", "elsewhere"])
def test_signing_in_lasts_and_is_renewed(home, authority, browser):
    assert "lodger mcp login notes" in status(home)
    child = home.start("mcp", "login", "notes", stdin=subprocess.PIPE)
    address = next(line for line in child.stdout if line.startswith("http")).strip()
    sent_to = httpx2.get(address, trust_env=False).headers["location"]
    if browser == "here":
        httpx2.get(sent_to, trust_env=False)
    else:
        print(sent_to, file=child.stdin, flush=True)
    assert (child.wait(), status(home)) == (0, "ok")
    authority.valid = set()
    assert (status(home), authority.issued) == ("ok", 2)
    authority.valid, authority.renews = set(), False
    assert "lodger mcp login notes" in status(home)


def test_signing_in_to_an_unknown_server_names_the_file(home):
    done = home.run("mcp", "login", "notes")
    assert (done.returncode, "mcp.json" in done.stderr) == (2, True)
