"""Keep the service's copy of a node, its ports and its portgroups in step with Ironic's."""

import functools
from collections.abc import Callable, Iterator
from typing import Any

from ironic import objects
from ironic.common import exception

from ironic_vif.ironic_plugin import settings
from ironic_vif.ironic_plugin.client import VERSION, Refused, Service
from ironic_vif.ironic_plugin.options import OPTIONS
from ironic_vif.model import links
from ironic_vif.model.keys import INTERFACE_KEY, without_legacy_key
from ironic_vif.model.records import Json
from ironic_vif.model.states import VifState

# In a node's extra in the service: the Ironic that it follows.
MARK = "ironic_vif_plugin"
TENANT_KEY = "tenant_vif_port_id"

_FIELDS = {
    "portgroups": ("name", "address", "physical_network", "mode", "standalone_ports_supported"),
    "ports": ("name", "address", "physical_network", "pxe_enabled"),
}
# Later versions let a member's physical network change only with its group's.
_PATCH_VERSIONS = {"ports": "1.101"}
_IRONIC_CLASSES = {"nodes": "Node", "ports": "Port", "portgroups": "Portgroup"}
_MOST_PASSES = 5

Step = Callable[[], object]


def _nic_values(kind: str, nic: Any) -> Json:
    # In the service, vif_port_id would attach a VIF.
    extra = without_legacy_key(nic.extra or {})
    return {"extra": extra, **{field: nic[field] for field in _FIELDS[kind]}}


def _wanted_nics(task: Any, changed: Any) -> dict[str, dict[str, Json]]:
    """By kind and UUID. `changed` is a NIC that Ironic is about to save."""
    ports, groups = ({nic.uuid: nic for nic in nics} for nics in (task.ports, task.portgroups))
    if changed is not None:
        (ports if isinstance(changed, objects.Port) else groups)[changed.uuid] = changed
    by_id = {group.id: group for group in groups.values()}
    wanted: dict[str, dict[str, Json]] = {"portgroups": {}, "ports": {}}
    for uuid, group in groups.items():
        values = _nic_values("portgroups", group)
        wanted["portgroups"][uuid] = {**values, "properties": dict(group.properties or {})}
    for uuid, port in ports.items():
        group = by_id.get(port.portgroup_id)
        values = wanted["ports"][uuid] = {
            **_nic_values("ports", port),
            "is_smartnic": bool(port.is_smartnic),
            "local_link_connection": links.whole_or_empty(port.local_link_connection),
            "portgroup_uuid": group.uuid if group else None,
        }
        # Ironic carries this to the members afterwards, without telling the interface.
        if group and "physical_network" in group.obj_what_changed():
            values["physical_network"] = group.physical_network
    return wanted


def _node_changes(task: Any, copy: Json) -> Json:
    node = task.node
    wanted = {
        **{field: node[field] for field in ("name", "owner", "lessee", "maintenance")},
        "network_interface": node.driver_info.get(INTERFACE_KEY) or copy["network_interface"],
        "driver_info": settings.driver_info(task, copy["driver_info"]),
        "extra": {**copy["extra"], MARK: OPTIONS.deployment_name},
    }
    return _differing(wanted, copy)


def _differing(wanted: Json, copy: Json) -> Json:
    return {field: value for field, value in wanted.items() if value != copy[field]}


def create_node(service: Service, node: Any) -> None:
    """Its provision state stays enroll, where the service allows every change of a NIC."""
    body = {
        "uuid": node.uuid,
        "driver": node.driver.removeprefix("ironic-vif-"),
        "network_interface": node.driver_info.get(INTERFACE_KEY) or OPTIONS.default_interface,
        "extra": {MARK: OPTIONS.deployment_name},
    }
    try:
        service.send("POST", "nodes", body)
    except Refused as refusal:
        if refusal.code != "duplicate":
            raise


class Inventory:
    def __init__(self, service: Service, task: Any, changed: Any = None) -> None:
        self._service = service
        self._task = task
        self._uuid = task.node.uuid
        self._wanted = _wanted_nics(task, changed)

    def differs(self) -> bool:
        return next(self._steps(), None) is not None

    def update(self) -> None:
        """One change may depend on another, so refused ones are tried while others succeed."""
        for _ in range(_MOST_PASSES):
            steps, refusals = list(self._steps()), []
            for step in steps:
                try:
                    step()
                except Refused as refusal:
                    refusals.append(refusal)
            if len(refusals) == len(steps):
                break
        if refusals:
            raise refusals[0]

    def _steps(self) -> Iterator[Step]:
        service = self._service
        if changes := _node_changes(self._task, service.get(f"nodes/{self._uuid}")):
            yield functools.partial(self._write, "nodes", self._uuid, changes)
        for kind, wanted in self._wanted.items():
            copies = {nic["uuid"]: nic for nic in service.each(kind, node=self._uuid, detail=True)}
            for uuid in copies.keys() - wanted.keys():
                yield functools.partial(self._delete, kind, copies[uuid])
            for uuid, values in wanted.items():
                if uuid not in copies:
                    yield functools.partial(self._write, kind, uuid, values, new=True)
                elif changes := _differing(values, copies[uuid]):
                    yield functools.partial(self._write, kind, uuid, changes)

    def _write(self, kind: str, uuid: str, values: Json, *, new: bool = False) -> None:
        def write() -> None:
            if new:
                given = {field: value for field, value in values.items() if value is not None}
                self._service.send("POST", kind, {"uuid": uuid, "node_uuid": self._uuid, **given})
            else:
                self._service.patch(f"{kind}/{uuid}", values, _PATCH_VERSIONS.get(kind, VERSION))

        try:
            write()
        except Refused as refusal:
            if refusal.code == "lessee_has_vifs":
                self._pass_lease(values.get("lessee"))
            elif refusal.code != "duplicate" or not self._evict_stale(kind, uuid, values):
                raise
            write()

    def _pass_lease(self, lessee: str | None) -> None:
        """Ironic has decided, and its teardown clears the lessee before it detaches the VIFs."""
        path = f"nodes/{self._uuid}/network"
        held = self._service.get(path)["vifs"]
        vifs = [each["vif"] for each in held if each["state"] != VifState.DETACHING]
        self._service.send("PUT", path, {"managed": True, "lessee": lessee, "vifs": vifs})

    def _evict_stale(self, kind: str, uuid: str, values: Json) -> bool:
        """Take a UUID, an address or a name from copies that no longer have it in Ironic."""
        service, made = self._service, False
        holders = []
        if kind != "nodes" and (moved := service.find(f"{kind}/{uuid}")):
            holders += [moved] if moved["node_uuid"] != self._uuid else []
        if address := values.get("address"):
            found = service.each(kind, address=address, detail=True)
            holders += [holder for holder in found if holder["uuid"] != uuid]
        for holder in holders:
            if self._is_stale(kind, holder, "address"):
                self._delete(kind, holder)
                made = True
        named = service.find(f"{kind}/{values['name']}") if values.get("name") else None
        if named and named["uuid"] != uuid and self._is_stale(kind, named, "name"):
            service.patch(f"{kind}/{named['uuid']}", {"name": None})
            made = True
        return made

    def _is_stale(self, kind: str, copy: Json, field: str) -> bool:
        node_uuid = copy.get("node_uuid", copy["uuid"])
        ours = self._service.get(f"nodes/{node_uuid}")["extra"].get(MARK) == OPTIONS.deployment_name
        if not ours and self._service.get(f"nodes/{node_uuid}/network")["managed"]:
            return False
        try:
            real = getattr(objects, _IRONIC_CLASSES[kind]).get(self._task.context, copy["uuid"])
        except exception.NotFound:
            return True
        # A NIC on its way to this node is not saved there yet.
        arriving = copy["uuid"] in self._wanted.get(kind, ()) and node_uuid != self._uuid
        left = kind != "nodes" and real.node_uuid != node_uuid
        return bool(arriving or left or real[field] != copy[field])

    def _delete(self, kind: str, copy: Json) -> None:
        node = f"nodes/{copy['node_uuid']}"
        carried = dict(copy["internal_info"])
        if carried:
            # The service then unbinds first. The node's next update ends the maintenance.
            self._service.patch(node, {"maintenance": True})
        if kind == "portgroups" and TENANT_KEY in carried:
            # Its members cannot leave while it carries a VIF, and it cannot go before they have.
            self._service.send("DELETE", f"{node}/vifs/{carried[TENANT_KEY]}")
        self._service.send("DELETE", f"{kind}/{copy['uuid']}")
