import pytest

from lodger.core.hosts import proxy_for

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
