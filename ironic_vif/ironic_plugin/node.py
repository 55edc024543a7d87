"""One of Ironic's nodes as the service has it. Whatever writes needs Ironic's exclusive lock."""

import contextlib
from collections.abc import Collection
from typing import Any

from ironic.common import states
from oslo_log import log

from ironic_vif.ironic_plugin import internal_info, inventory, neutron, settings
from ironic_vif.ironic_plugin.client import NO_WAIT, Failure, Refused, Service, Unavailable
from ironic_vif.ironic_plugin.options import OPTIONS
from ironic_vif.model.keys import INTERFACE_KEY
from ironic_vif.model.records import Json
from ironic_vif.model.states import SERVICE_TARGETS, NetworkState, Target, VifState

LOG = log.getLogger(__name__)

# Work that was cut short, flagged in driver_internal_info for the next call or sweep.
_ADOPTING = "ironic_vif_adopting"
_ABANDONED = "ironic_vif_abandoned"

_IN_FLIGHT = (VifState.ATTACHING, VifState.BINDING, VifState.DETACHING)
_UNDO_SECONDS = 5
_LONGEST_POLL_SECONDS = 20


class Node:
    def __init__(self, task: Any, seconds: float | None = None, *, patient: bool = True) -> None:
        self._task = task
        self._service = Service(task.context, seconds, patient=patient)
        self._uuid = task.node.uuid
        self._path = f"nodes/{self._uuid}"
        self._network_path = f"{self._path}/network"
        self._network: Json = {}

    @property
    def target(self) -> str:
        return str(self._network["target"])

    def is_flat(self) -> bool:
        copy = self._service.find(self._path) or {}
        chosen = self._task.node.driver_info.get(INTERFACE_KEY)
        return bool((chosen or copy.get("network_interface", OPTIONS.default_interface)) == "flat")

    def service_names_network(self, target: str) -> bool:
        """Whether the service's own settings have this network. A dry run of the move tells."""
        if not self._task.shared:
            self.catch_up(leaving=True)
        try:
            self._service.send("PUT", f"{self._network_path}?dry_run=true", {"target": target})
        except Refused as refusal:
            return f"{target}_network" not in str(refusal)
        return True

    def network_data(self) -> Json | None:
        """For the network that the node is on. None until the service manages the node."""
        network = self._service.find(self._network_path)
        if not (network and network["managed"]):
            return None
        purpose = network["target"] if network["service_ports"] else Target.TENANT
        found = self._service.get(f"{self._network_path}/config", purpose=purpose)
        # Given any, a ramdisk would not fall back on DHCP.
        return found if found["networks"] else {}

    def is_behind(self) -> bool:
        """Whether catch_up has work. This writes nothing."""
        task, network = self._task, self._service.find(self._network_path)
        if network is None or self._flag(_ADOPTING):
            return True
        return bool(network["managed"]) and bool(
            self._flag(_ABANDONED)
            or internal_info.changes(task, network["vifs"] + network["service_ports"])
            or inventory.Inventory(self._service, task).differs()
        )

    def catch_up(self, changed: Any = None, *, leaving: bool = False) -> None:
        """Make both sides agree. `changed` is a NIC that Ironic is about to save.

        A NIC that the service refuses must not keep a node from `leaving` a network.
        """
        task = self._task
        network = self._service.find(self._network_path)
        if network is None:
            if internal_info.has_service_ports(task):
                raise Refused(
                    f"Node {self._uuid} still has a temporary port that ironic-vif did not make. "
                    "Finish or undo that work on the node's former network interface."
                )
            self._set_flag(_ADOPTING, bool(internal_info.tenant_vifs(task)))
            inventory.create_node(self._service, task.node)
        elif not network["managed"] and not self._flag(_ADOPTING):
            raise Refused(
                f"ironic-vif only observes node {self._uuid}. Run 'ironic-vif hand-over' for it, "
                "or give it another network interface."
            )
        try:
            inventory.Inventory(self._service, task, changed).update()
        except Refused as refusal:
            if not leaving or self._flag(_ADOPTING):
                raise
            LOG.warning("ironic-vif refused a change of node %s: %s", self._uuid, refusal)
        self._read()
        self._agree_on_vifs()

    def _agree_on_vifs(self) -> None:
        """A VIF that only one side has is kept if its Neutron port names this node."""
        task = self._task
        listed = internal_info.tenant_vifs(task)
        held = {vif["id"]: vif for vif in self._network["vifs"]}
        adopting, abandoned = self._flag(_ADOPTING), self._flag(_ABANDONED) or []
        unknown = [
            vif
            for vif_id, vif in listed.items()
            if vif_id not in held and (adopting or neutron.names_node(task, vif_id))
        ]
        if unknown or adopting:
            self._adopt(unknown)
        found = []
        for vif_id in held.keys() - listed.keys():
            if vif_id not in abandoned and held[vif_id]["state"] in _IN_FLIGHT:
                continue
            if vif_id not in abandoned and neutron.names_node(task, vif_id):
                found.append(vif_id)
            else:
                self._release(self._service, vif_id, NO_WAIT)
        self._set_flag(_ABANDONED, None)
        self._write_internal_info(found)

    def _adopt(self, vifs: list[Json]) -> None:
        """Give the service VIFs that Ironic attached, with their bindings as they are."""
        task = self._task
        taken = {vif.get("port_uuid") or vif["portgroup_uuid"] for vif in vifs}
        vifs = vifs + [
            {field: vif[field] for field in ("id", "port_uuid", "portgroup_uuid")}
            for vif in self._network["vifs"]
            if (vif["port_uuid"] or vif["portgroup_uuid"]) not in taken
        ]
        live = task.node.provision_state in (states.ACTIVE, states.RESCUE) or any(
            neutron.is_wired(task, vif["id"]) for vif in vifs
        )
        self._set_flag(_ADOPTING, True)
        settings = {"target": Target.TENANT if live else self.target, "vifs": vifs}
        self._service.send("PUT", self._network_path, {"managed": False, **settings})
        self._service.send("PUT", self._network_path, {"managed": True})
        self._set_flag(_ADOPTING, None)
        self._read()

    def attach(self, vif: Json) -> None:
        """Either the VIF ends attached and in internal_info, or the attach is undone."""
        vif_id = vif["id"]
        listed = vif_id in internal_info.tenant_vifs(self._task)
        if self.target == Target.TENANT:
            self._wait_for_agents(self._ports_that_may_take(vif))
        try:
            try:
                self._service.send("POST", f"{self._path}/vifs", vif)
            except Refused as refusal:
                if listed or refusal.code != "vif_already_attached":
                    raise
            self._read()
        except Unavailable:
            if not listed:
                self._abandon(vif_id)
            raise
        wired = any(v["id"] == vif_id and v["state"] == VifState.ACTIVE for v in self._vifs())
        if self.target == Target.TENANT and not wired:
            self._abandon(vif_id)
            raise Refused(f"VIF {vif_id} was not bound. {self._network['reason'] or ''}".strip())
        self._write_internal_info([vif_id])

    def _abandon(self, vif_id: str) -> None:
        self._set_flag(_ABANDONED, [vif_id])
        service = Service(self._task.context, _UNDO_SECONDS, patient=False)
        with contextlib.suppress(Failure):
            self._release(service, vif_id, NO_WAIT)

    def detach(self, vif_id: str) -> None:
        self._release(self._service, vif_id)
        self._read()
        self._write_internal_info()

    def _release(self, service: Service, vif_id: str, headers: Json | None = None) -> None:
        try:
            service.send("DELETE", f"{self._path}/vifs/{vif_id}", headers=headers)
        except Refused as refusal:
            if refusal.code != "vif_not_attached":
                raise

    def move(self, target: str) -> None:
        """Return when the node is on that network and on no other."""
        self._wait_for_agents(self._ports_rewired_for(target))
        self._service.send("PUT", self._network_path, {"target": target})
        while True:
            left = self._service.seconds_left
            seconds = max(min(_LONGEST_POLL_SECONDS, OPTIONS.timeout / 2, left - 1), 0)
            self._read(wait=NetworkState.READY, timeout=round(seconds, 2))
            if self._network["state"] != NetworkState.CHANGING or not seconds:
                break
        self._write_internal_info()
        if self.target != target:
            raise Refused(f"The target of node {self._uuid} became {self.target}, not {target}.")
        if self._network["state"] != NetworkState.READY:
            reason = self._network["reason"] or "It took too long."
            raise Refused(f"Node {self._uuid} did not reach the network target {target}: {reason}")

    def _ports_that_may_take(self, vif: Json) -> list[Any]:
        named = vif.get("port_uuid") or vif.get("portgroup_uuid")
        taken = {each["port_uuid"] for each in self._vifs()}
        return [p for p in self._task.ports if p.uuid not in taken and named in (None, p.uuid)]

    def _ports_rewired_for(self, target: str) -> list[Any]:
        task = self._task
        vifs = self._vifs() if Target.TENANT in (target, self.target) else []
        carrying = {each["port_uuid"] for each in vifs + self._network["service_ports"]}
        joins, every = target in SERVICE_TARGETS, settings.uses_all_ports(task)
        return [
            port
            for port in task.ports
            if port.uuid in carrying or (joins and (every or port.pxe_enabled))
        ]

    def _wait_for_agents(self, ports: Collection[Any]) -> None:
        if any(port.is_smartnic for port in ports) and not self.is_flat():
            neutron.wait_for_agents(self._task, ports)

    def _read(self, **query: Any) -> None:
        self._network = self._service.get(self._network_path, **query)

    def _vifs(self) -> list[Json]:
        return list(self._network["vifs"])

    def _write_internal_info(self, new: Collection[str] = ()) -> None:
        known = {*internal_info.tenant_vifs(self._task), *new}
        vifs = [vif for vif in self._vifs() if vif["id"] in known]
        internal_info.write(self._task, vifs + self._network["service_ports"])

    def _flag(self, key: str) -> Any:
        return self._task.node.driver_internal_info.get(key)

    def _set_flag(self, key: str, value: object) -> None:
        node = self._task.node
        if value:
            node.set_driver_internal_info(key, value)
        elif not node.del_driver_internal_info(key):
            return
        node.save()
