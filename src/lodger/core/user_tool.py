"""The mark that makes an owner's Python function a tool."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar, overload

F = TypeVar("F", bound=Callable[..., Any])
MARK = "__lodger_tool__"


@dataclass(frozen=True)
class Declaration:
    read_only: bool
    untrusted: bool
    examples: Mapping[str, Mapping[str, Any]]
    network: bool
    secrets: tuple[str, ...]


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    read_only: bool = False,
    untrusted: bool = False,
    examples: Mapping[str, Mapping[str, Any]] | None = None,
    network: bool = False,
    secrets: str | Sequence[str] = (),
) -> Callable[[F], F]: ...
def tool(
    function: F | None = None,
    /,
    *,
    read_only: bool = False,
    untrusted: bool = False,
    examples: Mapping[str, Mapping[str, Any]] | None = None,
    network: bool = False,
    secrets: str | Sequence[str] = (),
) -> F | Callable[[F], F]:
    """Offer a typed function to the agent. Its docstring is the description.

    `read_only` lets it run unasked. `untrusted` marks its output as text that strangers wrote.
    `examples` maps what a user might say to the arguments that serve it.
    `network` and `secrets`, the names of variables, are needs that the owner grants once. A
    parameter named `secrets` gets the values by name, and the model never sees them.
    """
    names = tuple(secrets.replace(",", " ").split() if isinstance(secrets, str) else secrets)

    def mark(marked: F) -> F:
        setattr(marked, MARK, Declaration(read_only, untrusted, examples or {}, network, names))
        return marked

    return mark(function) if function else mark
