import asyncio

import pytest

from lodger.config import load_settings
from lodger.core.hosts import proxy_for
from lodger.tools.web.addresses import WebError
from lodger.tools.web.engines import configured_engine
from lodger.tools.web.search import search

PROXY = "http://proxy.example:3128"


@pytest.mark.parametrize(
    ("url", "env", "expected"),
    [
        ("https://api.example.org/v1", {"HTTPS_PROXY": PROXY}, PROXY),
        ("https://api.example.org", {"all_proxy": "proxy.example:3128"}, PROXY),
        ("http://api.example.org", {"HTTPS_PROXY": PROXY}, None),
        ("https://api.example.org", {"https_proxy": PROXY, "NO_PROXY": "a, .Example.org"}, None),
        ("https://badexample.org", {"https_proxy": PROXY, "NO_PROXY": "example.org"}, PROXY),
        ("https://api.example.org", {"https_proxy": PROXY, "no_proxy": "*"}, None),
        ("http://127.0.0.2:8081", {"HTTP_PROXY": PROXY}, None),
        ("http://[::1]", {"HTTP_PROXY": PROXY}, None),
    ],
)
def test_which_proxy_leads_to_an_address(url, env, expected):
    assert proxy_for(url, env) == expected


async def test_a_search_service_is_asked_through_the_proxy_in_dotenv(tmp_path):
    asked = []

    async def refuse(reader, writer):
        asked.append((await reader.readuntil(b"\r\n\r\n")).split()[:2])
        writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\n\r\n")
        writer.close()

    async with await asyncio.start_server(refuse, "127.0.0.1", 0) as proxy:
        port = proxy.sockets[0].getsockname()[1]
        (tmp_path / ".env").write_text(f"HTTPS_PROXY=http://127.0.0.1:{port}\n")
        settings = load_settings({}, home=tmp_path, search_url="https://search.invalid")
        with pytest.raises(WebError, match="can't be reached"):
            await search(configured_engine(settings), "ferries")
    assert asked == [[b"CONNECT", b"search.invalid:443"]]
