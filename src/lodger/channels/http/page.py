"""The web page's files. They hold no data, so they need no token."""

from pathlib import Path

from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from lodger.core.text import digest

FOLDER = Path(__file__).with_name("static")
# Stated here, since a system's own table may give scripts a type that browsers refuse.
MEDIA_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
    ".png": "image/png",
    ".webmanifest": "application/manifest+json",
}


def page_routes() -> list[Route]:
    """A route for each shipped file, so that no request ever names a path on disk."""
    files = [file for file in FOLDER.rglob("*") if file.suffix in MEDIA_TYPES]
    return [
        _route("/", FOLDER / "index.html"),
        # A service worker controls only the pages in and below its own folder.
        _route("/service-worker.js", FOLDER / "service-worker.js"),
        *(_route(f"/static/{file.relative_to(FOLDER).as_posix()}", file) for file in files),
    ]


def _route(path: str, file: Path) -> Route:
    async def endpoint(request: Request) -> Response:
        data = file.read_bytes()
        tag = f'"{digest(data, 16)}"'
        headers = {"ETag": tag, "Cache-Control": "no-cache"}
        if tag in request.headers.get("if-none-match", ""):
            return Response(status_code=304, headers=headers)
        return Response(data, headers=headers, media_type=MEDIA_TYPES[file.suffix])

    return Route(path, endpoint)
