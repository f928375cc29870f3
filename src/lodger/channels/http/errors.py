"""Every failure as JSON, in the shape that OpenAI clients also understand."""

import logging
from collections.abc import Mapping
from http import HTTPStatus

import msgspec
from msgspec import Struct
from starlette.exceptions import HTTPException
from starlette.responses import Response

from lodger.core.errors import (
    BusyError,
    ConflictError,
    ForbiddenError,
    LodgerError,
    NotFoundError,
    TooLargeError,
    UsageError,
)
from lodger.core.secrets import Redactor
from lodger.core.text import storable

STATUSES = (
    (ForbiddenError, 403),
    (NotFoundError, 404),
    (ConflictError, 409),
    (TooLargeError, 413),
    (BusyError, 429),
    (UsageError, 400),
)
CODES = {413: "too_large", 429: "rate_limited", 500: "internal_error", 502: "model_error"}

log = logging.getLogger("lodger.http")


class Problem(Struct):
    message: str
    type: str
    code: str


class Failure(Struct):
    error: Problem


class HttpError(Exception):
    def __init__(
        self, status: int, message: str, headers: Mapping[str, str] | None = None, code: str = ""
    ) -> None:
        super().__init__(message)
        self.status, self.headers = status, headers
        self.code = code or CODES.get(status) or HTTPStatus(status).name.lower()

    def body(self, redact: Redactor) -> bytes:
        kind = "invalid_request_error" if self.status < 500 else "server_error"
        return msgspec.json.encode(Failure(Problem(redact(storable(str(self))), kind, self.code)))

    def response(self, redact: Redactor) -> Response:
        return Response(self.body(redact), self.status, self.headers, "application/json")


def as_http_error(error: Exception) -> HttpError:
    match error:
        case HttpError():
            return error
        case LodgerError():
            status = next((status for kind, status in STATUSES if isinstance(error, kind)), 503)
            return HttpError(status, str(error))
        case HTTPException():
            message = f"{error.detail}. /openapi.json describes the routes."
            return HttpError(error.status_code, message, error.headers)
        case OSError():
            log.error("A request failed: %s", error)
            return HttpError(503, f"{error.strerror or error}. `lodger doctor` may say more.")
    log.error("A request failed", exc_info=error)
    return HttpError(500, "lodger hit an internal error. The server's log has the details.")
