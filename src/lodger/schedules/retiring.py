"""What a schedule's task loses when it is removed or replaced."""

from msgspec import structs

from lodger.store.schedules import Firing
from lodger.store.store import Store


def retire_task(store: Store, schedule_id: int) -> None:
    """Its rules go, and so does the question of a run in progress. Part of a transaction.

    That run may finish what needs no approval. It is stopped at its first question.
    """
    store.rules.drop_job(schedule_id)
    for running in store.firings.running(schedule_id):
        firing = store.firings.find(running.id)  # which locks it against a question being put
        if firing and firing.turn_id and firing.outcome == "running":
            store.firings.save(structs.replace(firing, retired=True))
            store.approvals.withdraw_all(firing.turn_id)


def is_retired(store: Store, firing: Firing) -> bool:
    """An older release marked no firing, so the schedule itself is asked too."""
    schedule = store.schedules.peek(firing.schedule_id)
    return firing.retired or schedule is None or schedule.task != firing.task
