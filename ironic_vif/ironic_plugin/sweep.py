"""Catch up with what Ironic has no hook for: new and deleted nodes and NICs, and vanished VIFs."""

import contextlib
from collections.abc import Iterator
from typing import Any

from ironic.common import exception
from ironic.conductor import task_manager
from oslo_log import log

from ironic_vif.ironic_plugin.client import Failure, Service
from ironic_vif.ironic_plugin.inventory import MARK
from ironic_vif.ironic_plugin.node import Node
from ironic_vif.ironic_plugin.options import OPTIONS
from ironic_vif.model.records import Json

LOG = log.getLogger(__name__)

INTERFACE_NAME = "ironic-vif"
_EVERY_NODE = {"include_children": True}


def run(manager: Any, context: Any) -> None:
    try:
        service = Service(context, patient=False)
        copies = list(service.each("nodes", fields="uuid,extra", **_EVERY_NODE))
    except Failure as failure:
        LOG.warning("The ironic-vif sweep is put off: %s", failure)
        return
    # Read after the copies, so that a new node is never taken for a deleted one.
    columns = ["uuid", "network_interface"]
    interfaces = dict(manager.dbapi.get_nodeinfo_list(columns=columns, filters=dict(_EVERY_NODE)))
    for copy in copies:
        if copy["extra"].get(MARK) == OPTIONS.deployment_name:
            with _logged(copy["uuid"]):
                if copy["uuid"] not in interfaces:
                    _delete(Service(context, patient=False), copy)
                elif interfaces[copy["uuid"]] != INTERFACE_NAME:
                    _hand_back(Service(context, patient=False), copy)
    for uuid, *_ in manager.iter_nodes(filters={"reserved": False, **_EVERY_NODE}):
        if interfaces.get(uuid) == INTERFACE_NAME:
            with _logged(uuid):
                _catch_up(context, uuid)


@contextlib.contextmanager
def _logged(uuid: str) -> Iterator[None]:
    try:
        yield
    except (exception.NodeLocked, exception.NodeNotFound):
        pass
    except (Failure, exception.IronicException) as failure:
        LOG.warning("The ironic-vif sweep could not update node %s: %s", uuid, failure)


def _delete(service: Service, copy: Json) -> None:
    path = f"nodes/{copy['uuid']}"
    service.patch(path, {"maintenance": True})
    service.send("DELETE", path)
    LOG.info("Deleted node %s in ironic-vif, as Ironic no longer has it.", copy["uuid"])


def _hand_back(service: Service, copy: Json) -> None:
    path = f"nodes/{copy['uuid']}"
    service.send("PUT", f"{path}/network", {"managed": False})
    service.send("PATCH", path, [{"op": "remove", "path": f"/extra/{MARK}"}])
    LOG.info("ironic-vif now only observes node %s, which has another interface.", copy["uuid"])


def _catch_up(context: Any, uuid: str) -> None:
    """Most nodes need nothing, and are not locked to find that out."""
    options = {"purpose": "catching up with ironic-vif", "retry": False}
    with task_manager.acquire(context, uuid, shared=True, **options) as task:
        if not Node(task, patient=False).is_behind():
            return
    with task_manager.acquire(context, uuid, **options) as task:
        if task.node.network_interface == INTERFACE_NAME:
            Node(task, patient=False).catch_up(leaving=True)
