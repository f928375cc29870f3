"""A subagent's turn. No queue knows of it: it runs, and is resumed, within its parent's call."""

import secrets

from msgspec import structs

from lodger.core.record import headline
from lodger.core.turn import Submission, Turn
from lodger.store.store import Store


def side_turn(store: Store, parent: Turn, task: str, tainted: bool) -> Turn:
    """The turn that this call had begun before a restart, or else a new one."""
    prefix = f"side-{parent.id}-"
    with store.transaction():
        # The parent's state was saved as this call began, so it counts the earlier calls only.
        status = store.turns.status(parent.id)
        earlier = status.state.subagents if status and status.state else 0
        if begun := store.turns.of_side_tasks(parent.session_id, prefix)[earlier:]:
            return begun[0]
        session_id = prefix + secrets.token_hex(3)
        store.conversations.ensure(session_id, headline(task, 60), "subagent")
        store.conversations.change(session_id, parent=parent.session_id, tainted=tainted)
        options = structs.replace(parent.options, subagent=True, schema=None, firing=None)
        return store.turns.add(Submission(session_id, task, options=options), done=True)
