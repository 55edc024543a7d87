"""Look at many nodes at once, when events hint at them or their timers fall due.

Most looks end in a read of Neutron and a change of state, and are done here in batches.
A node that needs a write to Neutron goes to a worker.
"""

import threading
import time
from collections import Counter

from oslo_log import log

from ironic_vif.conductor.converge import converge, due_attachments
from ironic_vif.conductor.membership import Membership
from ironic_vif.conductor.workers import Workers, own_caller
from ironic_vif.conf import CONF
from ironic_vif.db import attachments, cluster, snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model import errors
from ironic_vif.network.task import Hints, NeedsWorker, Pace, Services, Task, save

LOG = log.getLogger(__name__)

TICK_SECONDS = 0.5
NODES_PER_BATCH = 480
NODES_PER_TICK = 2000
# How soon a hint is tried again while another conductor holds the node.
LEASED_RETRY_SECONDS = 0.04


class Dispatcher:
    def __init__(self, services: Services, workers: Workers, membership: Membership) -> None:
        self._services = services
        self._workers = workers
        self._membership = membership
        self._lock = threading.Lock()
        self._wake = threading.Event()
        # Bounded by the number of attachments, however many events arrive.
        self._hinted: dict[str, Hints] = {}
        self._slots_were_freed = False
        self._next_tick = 0.0

    def hint(self, hints_by_node: dict[str, Hints]) -> None:
        self._remember(hints_by_node)
        self._wake.set()

    def slots_freed(self) -> None:
        self._slots_were_freed = True
        self._wake.set()

    def _remember(self, hints_by_node: dict[str, Hints]) -> None:
        with self._lock:
            for node_uuid, hints in hints_by_node.items():
                self._hinted.setdefault(node_uuid, {}).update(hints)

    def step(self) -> None:
        """Wait for a hint or the next tick, then look at whatever is waiting."""
        pause = LEASED_RETRY_SECONDS if self._hinted else self._next_tick - time.monotonic()
        self._wake.wait(max(pause, 0))
        self._wake.clear()
        if self._slots_were_freed:
            self._slots_were_freed = False
            self._call_next_in_queue()
        if time.monotonic() >= self._next_tick:
            self._next_tick = time.monotonic() + TICK_SECONDS
            others = self._membership.live_others()
            due = cluster.due_nodes(self._services.db, others, NODES_PER_TICK)
            self._remember({node: {} for node in due if not self._workers.is_claimed(node)})
        with self._lock:
            waiting, self._hinted = list(self._hinted.items()), {}
        for start in range(0, len(waiting), NODES_PER_BATCH):
            self._look(dict(waiting[start : start + NODES_PER_BATCH]))

    def _call_next_in_queue(self) -> None:
        db = self._services.db
        queued = attachments.queued(db)
        if not queued:
            return
        slots = attachments.slots(db, {each.switch for each in queued})
        busy = Counter({switch: len(each.taken) for switch, each in slots.items()})
        for each in queued:
            if busy[each.switch] < CONF.conductor.max_binds_per_switch:
                busy[each.switch] += 1
                self._remember({each.node_uuid: {each.vif_id: None}})

    def _look(self, hints_by_node: dict[str, Hints]) -> None:
        caller = own_caller()
        tasks = []
        for loaded in snapshot.load_many(self._services.db, hints_by_node):
            task = Task(self._services, loaded, caller, Pace.BATCH)
            node_uuid = task.node.uuid
            task.hints = hints_by_node[node_uuid]
            if self._membership.leased_elsewhere(task.node):
                if task.hints:
                    self._remember({node_uuid: task.hints})
            elif task.node.lease_holder or self._workers.is_claimed(node_uuid):
                self._workers.kick(node_uuid, task.hints)
            else:
                tasks.append(task)
        snapshot.load_nics([task.snapshot for task in tasks if _may_need_nics(task)])
        self._read_ports(tasks)
        self._save([task for task in tasks if self._converge(task) and task.snapshot.dirty])

    def _read_ports(self, tasks: list[Task]) -> None:
        wanted = {
            attachment.vif_id: task
            for task in tasks
            for attachment in due_attachments(task)
            if attachment.vif_id and attachment.seen
        }
        if wanted and self._services.neutron:
            try:
                found = self._services.neutron.ports(wanted)
            except errors.Error:
                # Each worker will meet the failure itself, and back off.
                return
            for vif_id, task in wanted.items():
                if vif_id in found:
                    task.neutron_ports[vif_id] = found[vif_id]

    def _converge(self, task: Task) -> bool:
        try:
            converge(task)
        except (NeedsWorker, snapshot.Stale):
            self._workers.kick(task.node.uuid, task.hints)
        except errors.DatabaseUnavailable:
            # The rest of the batch would meet it too, each after its own timeout.
            raise
        except Exception:
            LOG.exception("Converging node %s failed", task.node.uuid)
        else:
            return True
        return False

    def _save(self, tasks: list[Task]) -> None:
        if not tasks:
            return
        try:
            save(tasks)
        except (snapshot.Stale, ConstraintBroken):
            if len(tasks) == 1:
                self.hint({tasks[0].node.uuid: tasks[0].hints})
            else:
                middle = len(tasks) // 2
                self._save(tasks[:middle])
                self._save(tasks[middle:])


def _may_need_nics(task: Task) -> bool:
    """Confirming a binding needs none, and that is what most events ask for."""
    return not task.node.managed or not all(a.awaits_switch or a.settled for a in task.attachments)
