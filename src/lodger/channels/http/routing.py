"""Routes as typed functions. One signature drives both the parsing and the OpenAPI description.

A handler's parameters are filled by name: `site`, `app`, `request`, and `body` from the JSON body.
Any other comes from the path, or else from the query. What it returns is sent as JSON, unless it
is a `Response`; None is 204.

`app` is the caller's own. `site` leads to the owner's, so a route that takes it is closed to
members unless it says otherwise.
"""

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec import Meta, Struct, structs
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lodger.channels.http.bodies import (
    MAX_JSON_BYTES,
    MAX_OPEN_BYTES,
    convert,
    decode_json,
    read_bytes,
)
from lodger.channels.http.gate import CALLER
from lodger.channels.http.site import Site
from lodger.core.errors import ForbiddenError
from lodger.core.text import storable, to_json

Handler = Callable[..., Awaitable[Any]]
H = TypeVar("H", bound=Handler)
PathId = Annotated[int, Meta(ge=1, le=2**53)]
Limit = Annotated[int, Meta(ge=1, le=10_000)]
SUPPLIED = ("site", "app", "request", "body")
NO_STORE = {"Cache-Control": "no-store"}


@dataclass(frozen=True)
class Operation:
    method: str
    path: str
    handler: Handler
    status: int = 200
    public: bool = False  # needs no token
    members: bool | None = None  # whether they may call it, if not as its parameters imply
    takes_file: bool = False
    headers: Mapping[str, str] = field(default_factory=dict)  # those it reads, described

    @cached_property
    def signature(self) -> inspect.Signature:
        return inspect.signature(self.handler)

    @cached_property
    def body(self) -> Any:
        body = self.signature.parameters.get("body")
        return body.annotation if body else None

    @cached_property
    def parameters(self) -> type[Struct]:
        fields = [
            (p.name, p.annotation, msgspec.NODEFAULT if p.default is p.empty else p.default)
            for p in self.signature.parameters.values()
            if p.name not in SUPPLIED
        ]
        return msgspec.defstruct("Parameters", fields, kw_only=True, rename="camel")

    @cached_property
    def is_owners(self) -> bool:
        if self.members is not None:
            return not self.members
        return not self.public and "site" in self.signature.parameters

    async def answer(self, site: Site, request: Request) -> Response:
        app = request.scope[CALLER]
        if self.is_owners and app is not site.app:
            raise ForbiddenError("Only the owner can do that.")
        supplied: dict[str, Any] = {"site": site, "app": app, "request": request}
        if self.body:
            data = await read_bytes(request, MAX_OPEN_BYTES if self.public else MAX_JSON_BYTES)
            supplied["body"] = decode_json(data, self.body)
        given = {**request.query_params, **request.path_params}
        parameters = convert({k: storable(v) for k, v in given.items()}, self.parameters)
        wanted = {k: v for k, v in supplied.items() if k in self.signature.parameters}
        result = await self.handler(**wanted, **structs.asdict(parameters))
        if isinstance(result, Response):
            return result
        if result is None:
            return Response(status_code=204)
        return Response(to_json(result), self.status, NO_STORE, "application/json")


class Routes(list[Operation]):
    def __call__(self, route: str, **options: Any) -> Callable[[H], H]:
        """`@routes("GET /health")`; the options are `Operation`'s."""
        method, path = route.split()

        def register(handler: H) -> H:
            self.append(Operation(method, path, handler, **options))
            return handler

        return register


def starlette_routes(site: Site, operations: Sequence[Operation]) -> list[Route]:
    """One route for each path, so that a 405 names every method that the path has."""
    by_path: dict[str, dict[str, Operation]] = {}
    for operation in operations:
        by_path.setdefault(operation.path, {})[operation.method] = operation

    def route(path: str, methods: dict[str, Operation]) -> Route:
        async def endpoint(request: Request) -> Response:
            method = "GET" if request.method == "HEAD" else request.method
            return await methods[method].answer(site, request)

        return Route(path, endpoint, methods=list(methods))

    return [route(path, methods) for path, methods in by_path.items()]
