"""Remembered facts."""

import io

from msgspec import Struct

from lodger.app import App
from lodger.channels.http.routes.files import FileDownload
from lodger.channels.http.routing import PathId, Routes
from lodger.store.facts import Fact

routes = Routes()


class FactText(Struct):
    text: str


@routes("GET /api/memory")
async def list_facts(app: App, q: str = "") -> list[Fact]:
    """Every fact, or those that share words with `q`, which may be half typed."""
    return app.store.facts.search(q) if q.strip() else app.store.facts.all()


@routes("POST /api/memory", status=201)
async def add_fact(app: App, body: FactText) -> Fact:
    """Remember a fact."""
    return app.store.facts.add(body.text)


@routes("GET /api/memory/export")
async def export_facts(app: App) -> FileDownload:
    """Every fact, as a Markdown list."""
    text = "".join(f"- {fact.text}\n" for fact in app.store.facts.all())
    return FileDownload(io.BytesIO(text.encode()), "memory.md")


@routes("PUT /api/memory/{factId}")
async def change_fact(app: App, fact_id: PathId, body: FactText) -> Fact:
    """Reword a fact."""
    return app.store.facts.change(fact_id, body.text)


@routes("DELETE /api/memory/{factId}")
async def forget_fact(app: App, fact_id: PathId) -> None:
    """Forget a fact."""
    app.store.facts.forget(fact_id)
