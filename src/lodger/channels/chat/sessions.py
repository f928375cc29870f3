"""Each chat's current conversation, kept in the store of the person who is served there."""

import re

from lodger.channels.chat.transport import key_of
from lodger.store.store import Store


def current_session(store: Store, route: str) -> str:
    return store.state.get(_name(route)) or _first_session(route)


def switch_session(store: Store, route: str, session_id: str) -> None:
    if session_id != current_session(store, route):
        store.state.set(_name(route), session_id)


def _name(route: str) -> str:
    return f"{route.partition(':')[0]}:session:{route}"


def _first_session(route: str) -> str:
    if re.fullmatch(r"\w+(:-?\w+)+", route, re.ASCII) and len(route) < 100:
        return route.replace(":", "-")
    return f"{route.partition(':')[0]}-{key_of(route)[:16]}"
