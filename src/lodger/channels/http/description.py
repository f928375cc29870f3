"""The OpenAPI description, made from the handlers' own signatures."""

import inspect
from collections.abc import Sequence
from types import NoneType, UnionType
from typing import Any, get_args

import msgspec
from msgspec import structs

from lodger import __version__
from lodger.channels.http.errors import Failure
from lodger.channels.http.routes.files import FileDownload
from lodger.channels.http.routing import Operation
from lodger.channels.http.streams import EventStream
from lodger.core.events import TurnEvent
from lodger.core.messages import Json

FILE = {"type": "string", "format": "binary"}
FORM = {"type": "object", "properties": {"file": FILE}, "required": ["file"]}
RAW: dict[type, Json] = {
    FileDownload: {"application/octet-stream": {}},
    EventStream: {"text/event-stream": {}},
}
ABOUT = (
    "A personal AI agent. Under /api, each server-sent event is a `TurnEvent`; "
    "under /v1, it is an OpenAI `chat.completion.chunk`."
)


class _Schemas:
    """Collects the named schemas as they are referred to."""

    def __init__(self) -> None:
        self.named: Json = {}

    def of(self, kind: Any) -> Json:
        (schema,), named = msgspec.json.schema_components(
            [kind], ref_template="#/components/schemas/{name}"
        )
        for name, definition in named.items():
            if self.named.setdefault(name, definition) != definition:
                raise TypeError(f"Two types in the API are named {name}.")
        return schema

    def content(self, kind: Any) -> Json:
        return RAW.get(kind) or {"application/json": {"schema": self.of(kind)}}


def describe(operations: Sequence[Operation]) -> Json:
    schemas, paths = _Schemas(), dict[str, Json]()
    schemas.of(TurnEvent)
    for operation in operations:
        methods = paths.setdefault(operation.path, {})
        methods[operation.method.lower()] = _operation(operation, schemas)
    return {
        "openapi": "3.1.0",
        "info": {"title": "lodger", "version": __version__, "description": ABOUT},
        "security": [{"token": []}],
        "paths": paths,
        "components": {
            "securitySchemes": {"token": {"type": "http", "scheme": "bearer"}},
            "schemas": schemas.named,
        },
    }


def _operation(operation: Operation, schemas: _Schemas) -> Json:
    described: Json = {
        "operationId": operation.handler.__name__,
        "summary": inspect.getdoc(operation.handler),
        "parameters": _parameters(operation, schemas),
        "responses": {
            **_success(operation, schemas),
            "default": {"description": "A failure.", "content": schemas.content(Failure)},
        },
    }
    if operation.is_owners:
        described["description"] = "Only for the owner."
    if operation.public:
        described["security"] = []
    if operation.body:
        described["requestBody"] = {"required": True, "content": schemas.content(operation.body)}
    elif operation.takes_file:
        raw, form = {"schema": FILE}, {"schema": FORM}
        content = {"application/octet-stream": raw, "multipart/form-data": form}
        described["requestBody"] = {"required": True, "content": content}
    return described


def _parameters(operation: Operation, schemas: _Schemas) -> list[Json]:
    parameters: list[Json] = [
        {
            "name": field.encode_name,
            "in": "path" if f"{{{field.encode_name}}}" in operation.path else "query",
            "required": field.required,
            "schema": schemas.of(field.type),
        }
        for field in structs.fields(operation.parameters)
    ]
    return parameters + [
        {"name": name, "in": "header", "description": text, "schema": {"type": "string"}}
        for name, text in operation.headers.items()
    ]


def _success(operation: Operation, schemas: _Schemas) -> Json:
    returned = operation.signature.return_annotation
    if returned in (None, NoneType):
        return {"204": {"description": "Done."}}
    content: Json = {}
    for kind in get_args(returned) if isinstance(returned, UnionType) else [returned]:
        content |= schemas.content(kind)
    return {str(operation.status): {"description": "Success.", "content": content}}
