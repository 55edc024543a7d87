"""Bound the work in flight on each switch."""

import hashlib
import json
import random
import threading
import time
from collections.abc import Sequence

import cachetools

from ironic_vif.conf import CONF
from ironic_vif.db import attachments
from ironic_vif.model.records import Attachment, Json
from ironic_vif.network.task import NeedsWorker, Pace, Task

PICKS_KEPT = 4096

_picked_at = cachetools.LRUCache[tuple[str, int], float](PICKS_KEPT)
_picking = threading.Lock()


def key(link: Json) -> str:
    """switch_id alone may be a dummy, so switch_info counts too."""
    identity = [link.get("switch_id") or link.get("hostname"), link.get("switch_info")]
    return hashlib.blake2s(json.dumps(identity).encode(), digest_size=16).hexdigest()


def take_turn(task: Task, attachment: Attachment, links: Sequence[Json]) -> bool:
    """Claim a slot on each switch with the next commit, or join the queue and return False."""
    if not links:
        return True
    if task.pace is Pace.REQUEST:
        raise NeedsWorker
    claims, holds_some = [], False
    full = None
    found = attachments.slots(task.db, {key(link) for link in links}, attachment.uuid)
    for switch, (taken, one_is_held) in found.items():
        if one_is_held:
            holds_some = True
            continue
        free = [slot for slot in range(CONF.conductor.max_binds_per_switch) if slot not in taken]
        if free:
            slot = _pick(switch, free)
            claims.append({"switch": switch, "slot": slot, "attachment_uuid": attachment.uuid})
        else:
            full = switch
    attachment.queued_on = full
    if full:
        # Holding one switch while waiting for another could deadlock.
        if holds_some:
            task.snapshot.slots_to_free.add(attachment.uuid)
        task.look_again(attachment, CONF.conductor.poll_interval)
        return False
    task.snapshot.slots_to_free.discard(attachment.uuid)
    task.snapshot.slots_to_take += claims
    attachment.wired = True
    return True


def _pick(switch: str, free: list[int]) -> int:
    """Avoid what other threads may be about to store, as the loser must redo its whole pass."""
    # Other conductors' picks are unknown, so chance must keep us apart.
    random.shuffle(free)
    with _picking:
        slot = min(free, key=lambda each: _picked_at.get((switch, each), 0.0))
        _picked_at[switch, slot] = time.monotonic()
    return slot
