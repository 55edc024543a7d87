"""Plan the ports, trunks and VIFs of a node that Neutron wires."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ironic_vif.client.api import Api, path
from ironic_vif.client.apply import nics, steps
from ironic_vif.client.apply.steps import Changes, Run, Step
from ironic_vif.client.failure import Failure
from ironic_vif.client.neutron import Network, Neutron, Port
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.model.states import VifState


class Wanted(NamedTuple):
    """An untagged network, and the tagged ones beside it by their VLANs."""

    network: Network
    tagged: dict[int, Network]


class Ports:
    """What Neutron holds for many nodes, read in few requests."""

    def __init__(self, neutron: Neutron, vifs_by_node: dict[str, list[Json]]) -> None:
        self.neutron = neutron
        self.by_id = neutron.ports_made_for(list(vifs_by_node))
        self.made_for: dict[str | None, list[Port]] = defaultdict(list)
        for port in self.by_id.values():
            self.made_for[port.made_for].append(port)
        attached = {vif["id"] for vifs in vifs_by_node.values() for vif in vifs}
        self.by_id |= neutron.ports(attached - self.by_id.keys())
        subports = {each for port in self.by_id.values() for each in port.subports}
        self.by_id |= neutron.ports(subports - self.by_id.keys())
        self.own_trunks = neutron.own_trunks([p.id for p in self.by_id.values() if p.trunk_id])


@dataclass
class _Slot:
    """A port that is wanted. It has no id until it is found or made."""

    network: Network
    id: str = ""
    # Of an untagged one: its VIF if it is attached, its trunk, and its subports by VLAN.
    vif: Json | None = None
    trunk_id: str | None = None
    subports: dict[int, "_Slot"] = field(default_factory=dict)
    in_trunk: bool = False


class Planner:
    def __init__(
        self, api: Api, ports: Ports, node: Json, project: str | None, *, changes_hands: bool
    ) -> None:
        """New ports are the `project`'s. If the node `changes_hands`, so must all that stay be."""
        self._api, self._ports, self._neutron, self._node = api, ports, ports.neutron, node
        self._project, self._changes_hands = project, changes_hands
        self._used: set[str] = set()

    def changes(self, present: list[Json], wanted: Sequence[Wanted]) -> Changes:
        attached = {vif["id"]: vif for vif in present}
        known = [port for each in attached if (port := self._ports.by_id.get(each))]
        carried = {each for port in known for each in (port.id, *port.subports)}
        own = [
            port
            for port in self._ports.made_for.get(self._node["uuid"], ())
            if port.id in carried or not self._is_elsewhere(port)
        ]
        staying = [port for port in known if attached[port.id]["state"] != VifState.DETACHING]
        spare = [p for p in own if p.id not in carried and self._project in (None, p.project_id)]
        slots = [self._slot(each, staying, spare, attached) for each in wanted]
        removals = [steps.detach(vif) for vif in present if vif["id"] not in self._used]
        for parent in {port.id: port for port in (*known, *own) if port.trunk_id}.values():
            removals += self._trim(parent, next((s for s in slots if s.id == parent.id), None))
        removals += [self._delete(port) for port in own if port.id not in self._used]
        return Changes(removals, self._additions(slots))

    def _is_elsewhere(self, port: Port) -> bool:
        """Whether somebody has since attached it to another node."""
        try:
            return bool(self._api.get(path("vifs", port.id))["node_uuid"] != self._node["uuid"])
        except Failure as failure:
            if failure.code in (errors.NotFound.code, errors.VifAmbiguous.code):
                return failure.code == errors.VifAmbiguous.code
            raise

    def _claim(self, network: Network, among: Sequence[Port]) -> Port | None:
        project = self._project if self._changes_hands else None
        for port in among:
            fits = port.network_id == network.id and project in (None, port.project_id)
            if fits and port.id not in self._used:
                self._used.add(port.id)
                return port
        return None

    def _slot(
        self, wanted: Wanted, staying: list[Port], spare: list[Port], attached: dict[str, Json]
    ) -> _Slot:
        """Use what is attached, or else what a run that was cut short has left."""
        slot, by_id = _Slot(wanted.network), self._ports.by_id
        parents = [port for port in spare if not port.is_subport]
        parent = self._claim(wanted.network, [*staying, *parents])
        if parent:
            slot.id, slot.vif, slot.trunk_id = parent.id, attached.get(parent.id), parent.trunk_id
        carried = parent.subports if parent else {}
        in_trunks = {each for port in spare for each in port.subports}
        loose = [port for port in spare if port.is_subport and port.id not in in_trunks]
        for vlan, network in wanted.tagged.items():
            there = [by_id[each] for each in carried if carried[each] == vlan and each in by_id]
            port = self._claim(network, [*there, *loose])
            slot.subports[vlan] = _Slot(network, port.id if port else "", in_trunk=port in there)
        return slot

    def _trim(self, parent: Port, slot: _Slot | None) -> list[Step]:
        """Another's trunk loses only our subports, unless its parent stays on the node."""
        neutron, trunk_id, by_id = self._neutron, str(parent.trunk_id), self._ports.by_id
        goes = trunk_id in self._ports.own_trunks and not (slot and slot.subports)
        extra = {
            each: by_id[each].name if each in by_id else each
            for each in parent.subports
            if each not in self._used and (slot or (each in by_id and by_id[each].made_for))
        }
        found = []
        # Deleting a trunk leaves its VLANs on the switch port of a parent that stays.
        if extra and (slot or not goes):
            found.append(
                Step(
                    f"remove {', '.join(extra.values())} from the trunk of {parent.name}",
                    lambda _: neutron.remove_subports(trunk_id, extra),
                    bool(slot and slot.vif and steps.is_live(slot.vif)),
                )
            )
        if goes:
            text = f"delete the trunk of {parent.name}"
            found.append(Step(text, lambda _: neutron.delete_trunk(trunk_id)))
        return found

    def _delete(self, port: Port) -> Step:
        return Step(f"delete port {port.name}", lambda _: self._neutron.delete_port(port.id))

    def _additions(self, slots: list[_Slot]) -> list[Step]:
        staying = [slot.vif for slot in slots if slot.vif]
        needs_nics = len(staying) < len(slots)
        forecast = nics.Forecast(self._api, self._node, staying) if needs_nics else None
        found: list[Step] = []
        for slot in slots:
            mac = slot.vif["address"] if slot.vif else None
            if forecast and not slot.vif:
                mac = forecast.take(slot.network)
            for each in (slot, *slot.subports.values()):
                found += [] if each.id else [self._create(each, mac, tagged=each is not slot)]
            if joining := {vlan: sub for vlan, sub in slot.subports.items() if not sub.in_trunk}:
                found.append(self._join(slot, joining))
            if not slot.vif:
                found.append(self._attach(slot))
        return found

    def _create(self, slot: _Slot, mac: str | None, *, tagged: bool) -> Step:
        def take(_: Run) -> None:
            slot.id = self._neutron.create_port(
                self._node, self._project, slot.network, mac, tagged=tagged
            )

        return Step(f"create a port on {slot.network.name}", take)

    def _join(self, slot: _Slot, joining: dict[int, _Slot]) -> Step:
        def take(run: Run) -> None:
            vlans = {each.id: vlan for vlan, each in joining.items()}
            parent = self._ports.by_id.get(slot.id)
            project = parent.project_id if parent else self._project
            if not slot.trunk_id and not slot.vif:
                self._neutron.create_trunk(self._node, project, slot.id, vlans)
                return
            # A switch driver does not hear of the subports with which a trunk is created.
            trunk_id = slot.trunk_id or self._neutron.create_trunk(self._node, project, slot.id, {})
            run.add_subports(self._neutron, trunk_id, vlans, slot.id if slot.vif else None)

        tags = ", ".join(f"{each.network.name} as VLAN {vlan}" for vlan, each in joining.items())
        return Step(f"tag {tags} beside {slot.network.name}", take)

    def _attach(self, slot: _Slot) -> Step:
        return Step(f"attach {slot.network.name}", lambda run: run.attach({"id": slot.id}))
