"""Repairs calls that came down the tool channel."""

import json

from lodger.core.messages import Json
from lodger.core.model import RawCall, Reply
from lodger.recovery import wording
from lodger.recovery.arguments import parse_arguments, settle
from lodger.recovery.dialects import Finder
from lodger.recovery.markers import is_glue
from lodger.recovery.menu import Menu, squash
from lodger.recovery.objects import calls_in
from lodger.recovery.salvage import Salvage


def repair(reply: Reply, menu: Menu) -> tuple[Salvage, list[str], bool]:
    """The calls whose meaning is certain, their ids, and whether any needed repair."""
    result = Salvage()
    ids: list[str] = []
    repaired = False
    for raw in reply.calls:
        cut = reply.finish == "length" and raw is reply.calls[-1]
        meant = _meant(raw, menu, cut)
        for written, args in meant:
            name = menu.resolve(written)
            if name is None or args is None:
                guard = "length" if cut else "legibility" if name else "allowlist"
                objection = "cut_call" if cut else "bad_call"
                result.notes.append(wording.ruling(written, guard, objection))
                if result.trouble is None:
                    result.trouble = "cut_call" if cut else "bad_call"
                    result.problem = wording.problem(guard, written, menu)
                continue
            call = settle(menu, name, args)
            result.calls.append(call)
            result.rescued |= name in menu.skills
            result.notes.append(wording.ruling(written, "", None))
            ids.append(raw.id)
            repaired |= name not in menu.skills and call != (raw.name, _strict(raw.arguments))
    return result, ids, repaired


def _meant(raw: RawCall, menu: Menu, cut: bool) -> list[tuple[str, Json | None]]:
    args = parse_arguments(raw.arguments, cut)
    if menu.resolve(raw.name) is None:
        # The whole call may have landed in one of its two fields.
        in_name = list(Finder(raw.name, menu).calls()) if args == {} else []
        if in_name:
            return [(call.name, call.args) for call in in_name]
        generic = not raw.name or is_glue(squash(raw.name)) or "parallel" in raw.name
        shapes = [shape for shape in calls_in(args, menu) if not shape.vague] if generic else []
        if shapes:
            return [(shape.name, shape.args) for shape in shapes]
    return [(raw.name, args)]


def _strict(text: str) -> object:
    try:
        return json.loads(text or "{}")
    except (ValueError, RecursionError):
        return None
