"""Gather the nodes that events hint at, or whose timers fall due, into batches."""

import threading
from collections import deque

from ironic_vif.conductor.batch import Batch
from ironic_vif.conductor.known_events import merge_hints
from ironic_vif.conductor.membership import Membership
from ironic_vif.conductor.queue import WorkQueue
from ironic_vif.db import cluster
from ironic_vif.model import errors
from ironic_vif.network import switches
from ironic_vif.network.task import Hints, Services

TICK_SECONDS = 0.5
NODES_PER_BATCH = 480
NODES_PER_TICK = 2000
# How soon a hint is tried again while something else has the node.
RETRY_SECONDS = 0.04
# A hint that is in no hurry waits this long, and then for the next tick.
LATER_SECONDS = 0.5


class Dispatcher:
    def __init__(self, services: Services, queue: WorkQueue, membership: Membership) -> None:
        self._services = services
        self._now = services.runtime.monotonic
        self._queue = queue
        self._batch = Batch(services, queue, membership)
        self._membership = membership
        self._lock = threading.Lock()
        self._wake = services.runtime.event()
        # Bounded by the number of attachments, however many events arrive.
        self._hinted: dict[str, Hints] = {}
        self._later = deque[tuple[float, dict[str, Hints]]]()
        self._slots_were_freed = False
        self._next_tick = 0.0

    def hint(self, hints_by_node: dict[str, Hints]) -> None:
        self._remember(hints_by_node)
        self._wake.set()

    def hint_later(self, hints_by_node: dict[str, Hints]) -> None:
        self._later.append((self._now() + LATER_SECONDS, hints_by_node))

    def slots_freed(self) -> None:
        self._slots_were_freed = True
        self._wake.set()

    def _remember(self, hints_by_node: dict[str, Hints]) -> None:
        with self._lock:
            _merge(self._hinted, hints_by_node)

    def _tick(self) -> None:
        self._next_tick = self._now() + TICK_SECONDS
        waited: dict[str, Hints] = {}
        while self._later and self._later[0][0] <= self._now():
            _merge(waited, self._later.popleft()[1])
        with self._lock:
            self._hinted = _merge(waited, self._hinted)
        others = self._membership.live_others()
        due = cluster.due_nodes(self._services.db, others, NODES_PER_TICK)
        self._remember({node: {} for node in due if not self._queue.is_claimed(node)})

    def step(self) -> None:
        """Wait for a hint or the next tick, then look at whatever is waiting."""
        pause = RETRY_SECONDS if self._hinted else self._next_tick - self._now()
        self._wake.wait(max(pause, 0))
        self._wake.clear()
        if self._slots_were_freed:
            self._slots_were_freed = False
            for each in switches.next_in_queue(self._services.db):
                self._remember({each.node_uuid: {each.vif_id: None}})
        if self._now() >= self._next_tick:
            self._tick()
        with self._lock:
            waiting, self._hinted = list(self._hinted.items()), {}
        for start in range(0, len(waiting), NODES_PER_BATCH):
            try:
                self._remember(self._batch.run(dict(waiting[start : start + NODES_PER_BATCH])))
            except errors.Unavailable:
                # An event is not sent twice, so its hint must outlast the outage.
                self._remember(dict(waiting[start:]))
                raise


def _merge(older: dict[str, Hints], newer: dict[str, Hints]) -> dict[str, Hints]:
    for node_uuid, hints in newer.items():
        older[node_uuid] = merge_hints(older.get(node_uuid, {}), hints)
    return older
