"""Run converge passes: one at a time for each node, under its lease."""

import threading
from concurrent.futures import ThreadPoolExecutor

from oslo_context.context import RequestContext, generate_request_id
from oslo_log import log

from ironic_vif.conductor.converge import converge
from ironic_vif.conductor.membership import Membership
from ironic_vif.conf import CONF
from ironic_vif.db import snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model import errors
from ironic_vif.model.records import Caller
from ironic_vif.network.task import Hints, Pace, Services, Task

LOG = log.getLogger(__name__)


def own_caller() -> Caller:
    """The caller of work that nobody asked for."""
    return Caller(generate_request_id(), "conductor")


def log_as(caller: Caller) -> None:
    """Mark this thread's log lines and Neutron requests with the caller's request id."""
    RequestContext(request_id=caller.request_id, user_id=caller.name, project_id=caller.project)


def finish(task: Task) -> None:
    """Converge, then store the result and give up the lease."""
    converge(task)
    if task.snapshot.dirty or task.node.lease_holder:
        task.commit(keep_lease=False)


class Workers:
    def __init__(self, services: Services, membership: Membership) -> None:
        self._services = services
        self._membership = membership
        self._pool = ThreadPoolExecutor(CONF.conductor.workers_pool_size, "converge")
        self._changed = threading.Condition()
        # The nodes being converged here, each with the hints for a further pass, if one is owed.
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
                self.kick(node_uuid, owed)
            self._changed.notify_all()

    def kick(self, node_uuid: str, hints: Hints | None = None) -> None:
        """See that a pass begins after this moment."""
        with self._changed:
            if self.claim(node_uuid):
                self._submit(node_uuid, hints or {}, None)
            else:
                self._claimed[node_uuid] = {**(self._claimed[node_uuid] or {}), **(hints or {})}

    def take_over(self, task: Task) -> None:
        """Go on with a claimed task that is too slow for the thread that began it."""
        task.pace = Pace.WORKER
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
            while not self._stopping:
                task = task or self._load(node_uuid, hints)
                if self._membership.leased_elsewhere(task.node):
                    return
                log_as(task.caller)
                try:
                    finish(task)
                    return
                except (snapshot.Stale, ConstraintBroken):
                    task = None
        except (errors.NodeNotFound, errors.DatabaseUnavailable, errors.OutcomeUnknown):
            # Either nothing is left to do, or the node is still due when the database is back.
            pass
        except Exception:
            LOG.exception("Converging node %s failed", node_uuid)
        finally:
            self.release(node_uuid)

    def _load(self, node_uuid: str, hints: Hints) -> Task:
        loaded = snapshot.load(self._services.db, node_uuid)
        askers = (each.asked_by for each in loaded.attachments if not each.settled)
        task = Task(self._services, loaded, next(askers, None) or own_caller())
        task.hints = hints
        return task

    def stop(self, seconds: float) -> None:
        """Let the passes that are under way end, and begin no more."""
        with self._changed:
            self._stopping = True
            self._changed.wait_for(lambda: not self._claimed, seconds)
        self._pool.shutdown(wait=False)
