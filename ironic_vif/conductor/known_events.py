"""Put off the read for an event that tells us what we know already.

A bind reads its port straight after the write, so it is often ahead of its own event. That
event still gets a read, but one that it shares with others, and that holds up no request.
"""

from typing import NamedTuple

from ironic_vif.model.records import Caller
from ironic_vif.model.states import VifState
from ironic_vif.network.task import Hints, Task


class SaysActive(NamedTuple):
    """The hint from an event which says that a port is ACTIVE."""

    sender: Caller
    event: str


def merge_hints(older: Hints, newer: Hints) -> Hints:
    """The newer event is named, but it never puts off a read that was owed already."""
    merged = older | newer
    for vif_id in older.keys() & newer.keys():
        hint = newer[vif_id]
        if isinstance(hint, SaysActive) and not isinstance(older[vif_id], SaysActive):
            merged[vif_id] = (hint.sender, hint.event)
    return merged


def give_hints(task: Task, hints: Hints) -> None:
    """Give the task the hints that may be news. The others come back later, as plain hints."""
    active = {each.vif_id for each in task.attachments if each.state == VifState.ACTIVE}
    known: Hints = {
        vif_id: (hint.sender, hint.event)
        for vif_id, hint in hints.items()
        if isinstance(hint, SaysActive) and vif_id in active
    }
    task.hints = {vif_id: hint for vif_id, hint in hints.items() if vif_id not in known}
    if known:
        task.services.hint_later({task.node.uuid: known})
