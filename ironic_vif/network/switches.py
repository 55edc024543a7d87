"""Limit the binds and unbinds in flight on each switch: each takes one of its numbered slots."""

from collections import Counter
from collections.abc import Iterator, Sequence

from ironic_vif.conf import CONF
from ironic_vif.db import attachments
from ironic_vif.db.engine import Database
from ironic_vif.model import port_refs
from ironic_vif.model.records import Attachment, Json
from ironic_vif.network import progress
from ironic_vif.network.results import Blocked
from ironic_vif.network.task import Task, Thread


def take_turn(task: Task, attachment: Attachment, links: Sequence[Json]) -> bool:
    """Claim a slot on the switch of each link, or join the queue for one and return False.

    After False, end the step: it runs again when a slot is free. After True, the next commit
    takes the slots, and they are freed when the work on the attachment ends.
    """
    blocked = claim_slots(task, attachment, links)
    progress.apply_result(task, attachment, blocked)
    return blocked is None


def claim_slots(task: Task, attachment: Attachment, links: Sequence[Json]) -> Blocked | None:
    """Like `take_turn`, for a step that returns its result."""
    keys = port_refs.switch_keys(links)
    if not keys:
        return None
    if task.thread is not Thread.WORKER:
        return Blocked()
    claims = {}
    for switch, taken in attachments.slots(task.db, keys).items():
        if attachment.uuid in taken.values():
            continue
        free = [slot for slot in range(CONF.conductor.max_binds_per_switch) if slot not in taken]
        if not free:
            # Holding one switch while waiting for another could deadlock.
            attachment.has_slot = False
            return Blocked(switch)
        # At random, since of two tasks that store the same slot one must start over.
        claims[attachment.uuid, switch] = task.services.runtime.chance.choice(free)
    task.snapshot.claimed_slots.update(claims)
    attachment.queued_on, attachment.has_slot = None, True
    return None


def next_in_queue(db: Database) -> Iterator[attachments.Queued]:
    """The attachments for which a slot is free now, the longest waiting first."""
    queued = attachments.queued(db)
    slots = attachments.slots(db, {each.switch for each in queued}) if queued else {}
    busy = Counter({switch: len(taken) for switch, taken in slots.items()})
    for each in queued:
        if busy[each.switch] < CONF.conductor.max_binds_per_switch:
            busy[each.switch] += 1
            yield each
