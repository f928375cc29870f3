"""Decides which addresses a fetch may connect to."""

import socket
from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

from lodger.core.errors import LodgerError
from lodger.tools.threads import in_background

IpAddress = IPv4Address | IPv6Address
Resolver = Callable[[str], Awaitable[Sequence[str]]]

_GLOBAL_UNICAST = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Public to some releases of `ipaddress`, though clouds serve their metadata there.
_CLOUD_INTERNAL = (ip_network("192.0.0.0/24"), ip_network("168.63.129.16/32"))


class WebError(LodgerError):
    """A fetch or a search failed. `untrusted`: the message quotes what a server sent."""

    untrusted = False


async def resolve(host: str) -> list[str]:
    found = await in_background(lambda: socket.getaddrinfo(host, None, type=socket.SOCK_STREAM))
    return list(dict.fromkeys(str(entry[4][0]) for entry in found))


async def checked_addresses(
    host: str, port: int, allowed: Sequence[str], resolver: Resolver
) -> list[str]:
    """The host's addresses, if every one of them is public or listed by the owner."""
    try:
        literal = _literal(host)
        addresses = [literal] if literal else [ip_address(each) for each in await resolver(host)]
    except (OSError, ValueError):
        addresses = []
    if not addresses:
        raise WebError(f"Can't find the host {host}. Check the address.")
    for address in map(_unwrapped, addresses):
        if not (_is_public(address) or any(_lists(e, host, port, address) for e in allowed)):
            raise WebError(
                f"Refused: {host} is a private or local address. "
                "The owner can allow it by listing it in LODGER_FETCH_ALLOW."
            )
    return [str(address) for address in addresses]


def check_offline(host: str, port: int, allowed: Sequence[str]) -> None:
    """Offline, a name that the owner did not list is not even looked up."""
    if not any(_lists(entry, host, port, _literal(host)) for entry in allowed):
        raise WebError(f"Can't reach {host}: lodger is offline (LODGER_OFFLINE).")


def _literal(host: str) -> IpAddress | None:
    """Also the old spellings of IPv4, such as one number, octal or hexadecimal."""
    with suppress(ValueError):
        return ip_address(host)
    with suppress(OSError, ValueError):
        return IPv4Address(socket.inet_aton(host))
    return None


def _unwrapped(address: IpAddress) -> IpAddress:
    """The IPv4 address that an IPv6 one stands for, if it does."""
    if isinstance(address, IPv4Address):
        return address
    if address in _NAT64:
        return IPv4Address(address.packed[-4:])
    return address.ipv4_mapped or address.sixtofour or address


def _is_public(address: IpAddress) -> bool:
    if isinstance(address, IPv6Address):
        return address in _GLOBAL_UNICAST and address.is_global and not address.teredo
    internal = address.is_multicast or any(address in network for network in _CLOUD_INTERNAL)
    return address.is_global and not internal


def _lists(entry: str, host: str, port: int, address: IpAddress | None) -> bool:
    """An entry is a network, an address or a name; the last two may have a port."""
    with suppress(ValueError):
        network = ip_network(entry, strict=False)
        if address is not None:
            return address in network
    try:
        parts = urlsplit(entry if "//" in entry else f"//{entry}")
        names = (host, str(address or host))
        return (parts.hostname or "").rstrip(".") in names and parts.port in (None, port)
    except ValueError:
        return False
