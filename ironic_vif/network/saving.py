"""What is derived from a node each time that it is stored: history, usage and timers."""

from ironic_vif.db import inventory
from ironic_vif.db.engine import Database
from ironic_vif.db.snapshot import Snapshot, save
from ironic_vif.model import attention, lifecycle
from ironic_vif.model.records import Caller, Node
from ironic_vif.model.usage import vlan_of
from ironic_vif.network import history_entries, usage


def is_needed(snapshot: Snapshot) -> bool:
    return snapshot.dirty or snapshot.node.due_at != _due_at(snapshot)


def create(db: Database, node: Node, caller: Caller) -> None:
    """Store a node that has nothing on it yet, with the start of its lease."""
    snapshot = Snapshot.of_new(db, node)
    usage.record(snapshot, caller, db.now())
    with inventory.creating(db, node):
        save(db, [snapshot])


def complete(snapshot: Snapshot, caller: Caller) -> list[float | None]:
    """Make the snapshot ready for saving, and return the times by which that must be."""
    node, now = snapshot.node, snapshot.db.now()
    history_entries.assign_lessees(snapshot)
    history_entries.add_state_changes(snapshot, caller)
    usage.record(snapshot, caller, now)
    node.due_at = _due_at(snapshot)
    node.attention_at = attention.attention_at(node, snapshot.attachments, now)
    deadlines = []
    for attachment in snapshot.attachments:
        attachment.vlan = vlan_of(attachment.details or attachment.resolved_vif)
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
