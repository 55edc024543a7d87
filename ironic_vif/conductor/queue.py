"""The nodes that this conductor works on: one pass at a time for each, on a worker's thread."""

import threading

from oslo_log import log

from ironic_vif.conductor.callers import log_as, own_caller
from ironic_vif.conductor.known_events import give_hints, merge_hints
from ironic_vif.conductor.membership import Membership
from ironic_vif.conductor.reconcile import reconcile_and_save
from ironic_vif.conf import CONF
from ironic_vif.db import snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model import errors
from ironic_vif.network.task import Hints, Services, Task, Thread

LOG = log.getLogger(__name__)

# A pass that loses to other writers this often ends. Its node stays due, and gets another.
MOST_TRIES = 10
PAUSE_SECONDS_PER_TRY = 0.01
AFTER_OUTAGE_SECONDS = 0.5


class WorkQueue:
    def __init__(self, services: Services, membership: Membership) -> None:
        self._services = services
        self._membership = membership
        self._runtime = services.runtime
        self._pool = self._runtime.thread_pool(CONF.conductor.workers_pool_size, "reconcile")
        self._changed = threading.Condition()
        # The nodes being reconciled here, each with the hints for a further pass, if one is owed.
        self._claimed: dict[str, Hints | None] = {}
        self._stopping = False

    def claim(self, node_uuid: str) -> bool:
        with self._changed:
            if node_uuid in self._claimed:
                return False
            self._claimed[node_uuid] = None
            return True

    def is_claimed(self, node_uuid: str) -> bool:
        return node_uuid in self._claimed

    def release(self, node_uuid: str) -> None:
        with self._changed:
            owed = self._claimed.pop(node_uuid)
            if owed is not None:
                self.add(node_uuid, owed)
            self._changed.notify_all()

    def add(self, node_uuid: str, hints: Hints | None = None) -> None:
        """See that a pass begins after this moment."""
        with self._changed:
            if self.claim(node_uuid):
                self._submit(node_uuid, hints or {}, None)
            else:
                self._claimed[node_uuid] = merge_hints(self._claimed[node_uuid] or {}, hints or {})

    def take_over(self, task: Task) -> None:
        """Go on with a claimed task that is too slow for the thread that began it."""
        task.thread = Thread.WORKER
        with self._changed:
            self._submit(task.node.uuid, task.hints, task)

    def _submit(self, node_uuid: str, hints: Hints, task: Task | None) -> None:
        if self._stopping:
            # The node is due, so the next conductor finds it.
            del self._claimed[node_uuid]
        else:
            self._pool.submit(self._work, node_uuid, hints, task)

    def _work(self, node_uuid: str, hints: Hints, task: Task | None) -> None:
        try:
            for tries in range(MOST_TRIES):
                task = task or self._load(node_uuid, hints)
                if self._stopping or self._membership.leased_elsewhere(task.node):
                    return
                log_as(task.caller)
                try:
                    reconcile_and_save(task)
                    return
                except (snapshot.Stale, ConstraintBroken):
                    task = None
                    longest = tries * PAUSE_SECONDS_PER_TRY
                    self._runtime.sleep(self._runtime.chance.uniform(0, longest))
            LOG.info("Node %s keeps changing, so its work is put off", node_uuid)
        except errors.NodeNotFound:
            pass
        except (errors.DatabaseUnavailable, errors.OutcomeUnknown):
            # Stored work is still due when the database is back, but a hint is only here.
            if hints:
                self._runtime.sleep(AFTER_OUTAGE_SECONDS)
                self._services.hint({node_uuid: hints})
        except Exception:
            LOG.exception("Reconciling node %s failed", node_uuid)
        finally:
            self.release(node_uuid)

    def _load(self, node_uuid: str, hints: Hints) -> Task:
        loaded = snapshot.load(self._services.db, node_uuid)
        askers = (each.asked_by for each in loaded.attachments if not each.settled)
        task = Task(self._services, loaded, next(askers, None) or own_caller())
        give_hints(task, hints)
        return task

    def stop(self, seconds: float) -> None:
        """Let the passes that are under way end, and begin no more."""
        with self._changed:
            self._stopping = True
            self._changed.wait_for(lambda: not self._claimed, seconds)
        self._pool.shutdown(wait=False)
