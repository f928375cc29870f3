"""Which hosts are this machine, and which proxy leads to the others."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit


def is_loopback(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return host.rpartition(".")[2] == "localhost"
    return address.is_loopback or address.is_unspecified


def proxy_for(url: str, env: Mapping[str, str]) -> str | None:
    """Libraries would read only the process's environment, and miss what `.env` says."""

    def setting(name: str) -> str:
        return env.get(name) or env.get(name.upper()) or ""

    parts = urlsplit(url)
    host, proxy = parts.hostname or "", setting(f"{parts.scheme}_proxy") or setting("all_proxy")
    if not proxy or is_loopback(host):
        return None
    for exempt in setting("no_proxy").lower().replace(",", " ").split():
        if exempt == "*" or f".{host}".endswith(f".{exempt.lstrip('*.')}"):
            return None
    return proxy if "://" in proxy else f"http://{proxy}"
