"""Store tasks, and tell those who wait for them."""

from typing import TYPE_CHECKING

from ironic_vif.db import inventory
from ironic_vif.db import snapshot as snapshots
from ironic_vif.db.engine import Database
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model import attention, lifecycle
from ironic_vif.model.records import Caller, Node
from ironic_vif.network import entries, usage

if TYPE_CHECKING:
    from ironic_vif.network.task import Task

# These change while work merely goes on, which is no reason to wake those who wait for it.
_QUIET_FIELDS = frozenset(
    {
        "lease_holder",
        "due_at",
        "attention_at",
        "next_try_at",
        "port_digest",
        "unconfirmed_revision",
        "switch_writes",
    }
)


def is_needed(task: "Task") -> bool:
    """Whether saving would change anything."""
    return bool(task.others) or task.snapshot.dirty or task.node.due_at != _due_at(task.snapshot)


def save(tasks: list["Task"]) -> None:
    """Store these tasks in one transaction, leaving their leases as they are. Raises Stale."""
    tasks = [each for task in tasks for each in (task, *task.others)]
    deadlines = [each for task in tasks for each in _complete(task) if each is not None]
    changes = [
        (task.node.uuid, task.snapshot.history, bool(task.snapshot.slots_to_free()))
        for task in tasks
        if _concerns_waiters(task.snapshot)
    ]
    snapshots.save(tasks[0].db, [task.snapshot for task in tasks], min(deadlines, default=None))
    for task in tasks:
        task.others, task.store_by, task.stored = [], None, True
        while task.when_stored:
            task.when_stored.pop()()
    for change in changes:
        tasks[0].services.on_commit(*change)


def create(db: Database, node: Node, caller: Caller) -> None:
    """Store a node that has nothing on it yet, with the start of its lease."""
    snapshot = Snapshot.of_new(db, node)
    usage.record(snapshot, caller, db.now())
    inventory.create(db, node, snapshot.history, snapshot.intervals)


def _complete(task: "Task") -> list[float | None]:
    """Make the snapshot ready for saving, and return the times by which that must be."""
    snapshot = task.snapshot
    entries.assign_lessees(snapshot)
    entries.add_state_changes(snapshot, task.caller)
    usage.record(snapshot, task.caller, task.now())
    snapshot.node.due_at = _due_at(snapshot)
    snapshot.node.attention_at = attention.attention_at(task.node, task.attachments, task.now())
    deadlines = [task.store_by]
    for attachment in snapshot.attachments:
        if attachment.settled:
            attachment.has_slot = False
        if snapshot.stored(attachment, "accepted") is False:
            deadlines.append(
                lifecycle.store_by(attachment, snapshot.stored(attachment, "deadline"))
            )
    return deadlines


def _due_at(snapshot: Snapshot) -> float | None:
    # A leased node is always due, so that it is found if its conductor dies.
    if snapshot.node.lease_holder:
        return 0
    if snapshot.node.restored:
        return None
    times = map(lifecycle.due_at, snapshot.attachments)
    return min((each for each in times if each is not None), default=None)


def _concerns_waiters(snapshot: Snapshot) -> bool:
    return snapshot.changed_beyond(_QUIET_FIELDS) or any(
        each.settled and snapshot.stored(each, "next_try_at") for each in snapshot.attachments
    )
