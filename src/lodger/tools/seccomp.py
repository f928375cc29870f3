"""The system calls that the sandbox refuses.

A read-only mount doesn't stop a connection to a Unix socket on it, and such sockets lie all over
a server. So a sandboxed command can't create the kind of socket that would reach one.
Nor can it keep memory where the overseer would not count it.
"""

import errno
import socket
import struct
from typing import NamedTuple


class _Machine(NamedTuple):
    audit_arch: int
    socket: int
    socketpair: int
    keyring: tuple[int, ...]  # add_key, request_key, keyctl
    hidden_memory: tuple[int, ...]  # memfd_create, shmget, mount


_MACHINES = {
    "x86_64": _Machine(0xC000003E, 41, 53, (248, 249, 250), (319, 29, 165)),
    "aarch64": _Machine(0xC00000B7, 198, 199, (217, 218, 219), (279, 194, 40)),
    "riscv64": _Machine(0xC00000F3, 198, 199, (217, 218, 219), (279, 194, 40)),
    "armv7l": _Machine(0x40000028, 281, 288, (309, 310, 311), (385, 307, 21)),
}
_IO_URING_SETUP = 425  # a ring could create sockets unseen by the filter
_FSOPEN = 430  # another way to mount
_X32_CALLS = 0x40000000
_AF_NETLINK = 16
_SOCKET_TYPE_BITS = 0xF

_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_NUMBER, _ARCH, _FIRST_ARGUMENT, _SECOND_ARGUMENT = 0, 4, 16, 24  # offsets in seccomp_data
_ALLOW, _REFUSE = 0x7FFF0000, 0x00050000 | errno.EPERM
_UNKNOWN = 0x00050000 | errno.ENOSYS  # programs then use a file, as on an old kernel


def call_filter(machine_name: str) -> bytes | None:
    """A classic BPF program for `bwrap --seccomp`, or None on a machine that is not listed."""
    machine = _MACHINES.get(machine_name)
    if machine is None:
        return None
    refused = (_IO_URING_SETUP, *machine.keyring)
    # These families end at the sandbox's own network namespace.
    on_socket = _step(_LOAD, _FIRST_ARGUMENT) + _only(socket.AF_INET, socket.AF_INET6, _AF_NETLINK)
    # A datagram pair could be pointed at another address; a stream pair can't.
    on_pair = (
        _step(_LOAD, _SECOND_ARGUMENT)
        + _step(_AND, _SOCKET_TYPE_BITS)
        + _only(socket.SOCK_STREAM, socket.SOCK_SEQPACKET)
    )
    on_call = [
        _step(_LOAD, _NUMBER),
        _when(_X32_CALLS, _step(_RETURN, _REFUSE), test=_IF_AT_LEAST),
        *(_when(number, _step(_RETURN, _REFUSE)) for number in refused),
        *(_when(number, _step(_RETURN, _UNKNOWN)) for number in (*machine.hidden_memory, _FSOPEN)),
        _when(machine.socket, on_socket),
        _when(machine.socketpair, on_pair),
        _step(_RETURN, _ALLOW),
    ]
    native = _when(machine.audit_arch, b"".join(on_call))
    return _step(_LOAD, _ARCH) + native + _step(_RETURN, _REFUSE)


def _step(code: int, value: int, skip_if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, 0, skip_if_false, value)


def _when(value: int, block: bytes, test: int = _IF_EQUAL) -> bytes:
    return _step(test, value, len(block) // struct.calcsize("HBBI")) + block


def _only(*values: int) -> bytes:
    allowed = b"".join(_when(value, _step(_RETURN, _ALLOW)) for value in values)
    return allowed + _step(_RETURN, _REFUSE)
