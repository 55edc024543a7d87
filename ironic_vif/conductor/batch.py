"""Reconcile many nodes with one read of the store, one of the wire and one write.

A node whose step cannot do with that goes to a worker.
"""

from collections import defaultdict

from oslo_log import log

from ironic_vif.conductor.callers import own_caller
from ironic_vif.conductor.known_events import give_hints
from ironic_vif.conductor.membership import Membership
from ironic_vif.conductor.queue import WorkQueue
from ironic_vif.conductor.reconcile import due_attachments, reconcile
from ironic_vif.db import snapshot
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model import errors
from ironic_vif.model.records import Attachment
from ironic_vif.model.states import Target, VifState
from ironic_vif.network.registry import interface_of
from ironic_vif.network.task import Hints, Services, Task, Thread, save_tasks

LOG = log.getLogger(__name__)


class Batch:
    def __init__(self, services: Services, queue: WorkQueue, membership: Membership) -> None:
        self._services = services
        self._queue = queue
        self._membership = membership

    def run(self, hints_by_node: dict[str, Hints]) -> dict[str, Hints]:
        """Returns the nodes that were in use elsewhere, and must be looked at again soon."""
        caller, tasks, again = own_caller(), [], {}
        for loaded in snapshot.load_many(self._services.db, hints_by_node):
            task = Task(self._services, loaded, caller, Thread.BATCH)
            node_uuid = task.node.uuid
            give_hints(task, hints_by_node[node_uuid])
            if self._membership.leased_elsewhere(task.node):
                if task.hints:
                    again[node_uuid] = task.hints
            elif task.node.lease_holder or self._queue.is_claimed(node_uuid):
                self._queue.add(node_uuid, task.hints)
            else:
                tasks.append(task)
        snapshot.load_nics([task.snapshot for task in tasks if _may_need_nics(task)])
        _read_the_wire(tasks)
        lost = _save([task for task in tasks if self._reconcile(task) and task.needs_saving])
        return again | {task.node.uuid: task.hints for task in lost}

    def _reconcile(self, task: Task) -> bool:
        try:
            if reconcile(task):
                return True
        except snapshot.Stale:
            pass
        except errors.DatabaseUnavailable:
            # The rest of the batch would meet it too, each after its own timeout.
            raise
        except Exception:
            LOG.exception("Reconciling node %s failed", task.node.uuid)
            return False
        self._queue.add(task.node.uuid, task.hints)
        return False


def _may_need_nics(task: Task) -> bool:
    """Confirming a tenant's binding needs none, and that is what most events ask for."""
    return (
        not task.node.managed
        or task.node.network_target not in (Target.TENANT, Target.NONE)
        or any(
            each.state not in (VifState.BINDING, VifState.ACTIVE, VifState.ATTACHED)
            for each in task.attachments
        )
    )


def _read_the_wire(tasks: list[Task]) -> None:
    by_interface: dict[str, list[tuple[Task, Attachment]]] = defaultdict(list)
    for task in tasks:
        for attachment in due_attachments(task):
            by_interface[task.node.network_interface].append((task, attachment))
    for due in by_interface.values():
        try:
            interface_of(due[0][0].node).read_many(due)
        except errors.Error as error:
            # Each node's worker will meet the failure itself, and back off.
            LOG.debug("A batch could not be read: %s", error)


def _save(tasks: list[Task]) -> list[Task]:
    """Returns the tasks that lost to another writer."""
    try:
        if tasks:
            save_tasks(tasks)
    except (snapshot.Stale, ConstraintBroken):
        middle = len(tasks) // 2
        return _save(tasks[:middle]) + _save(tasks[middle:]) if middle else tasks
    return []
