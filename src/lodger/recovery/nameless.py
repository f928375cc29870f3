"""A reply that is a call's arguments and nothing else. Its tool is never guessed."""

import re

from lodger.core.messages import AssistantMessage, Json
from lodger.core.model import DISPATCH
from lodger.core.patterns import deferred
from lodger.recovery import cues
from lodger.recovery.arguments import settle
from lodger.recovery.literals import UnreadableError, whole_value
from lodger.recovery.menu import Menu, squash
from lodger.recovery.scene import Scene

_OBJECT = deferred(r"(?:`{1,3}\w*+\s*+)?(\{.*\})\s*+`{0,3}\s*+", re.DOTALL)


def bare_arguments(text: str, scene: Scene) -> list[tuple[str, Json]]:
    """The calls that `text` could be the arguments of, unless it is data that was asked for."""
    if scene.rules.lent or scene.rules.schema is not None or not (whole := _OBJECT.fullmatch(text)):
        return []
    try:
        args = whole_value(whole[1])
    except UnreadableError:
        return []
    calls = [settle(scene.menu, name, args) for name in scene.menu.tools]
    calls = [call for call in calls if _fits(scene.menu, *call)]
    if not calls or scene.user_says(cues.ASKS_FOR_DATA, or_just_before=True):
        return []
    written = squash(whole[1])
    sources = (m.text for m in scene.request.messages if not isinstance(m, AssistantMessage))
    return [] if any("{" in each and written in squash(each) for each in sources) else calls


def _fits(menu: Menu, name: str, args: Json) -> bool:
    if name == DISPATCH and menu.resolve(str(args.get("name"))) is None:
        return False
    return bool(args) and menu.takes(name, args) and set(menu.required(name)) <= args.keys()
