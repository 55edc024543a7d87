"""From the ports that wait and a fresh reading, the one write that is needed. All pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field

from ironic_vif.model import comparison
from ironic_vif.model.records import Switch, SwitchPort
from ironic_vif.model.switches import PortState
from ironic_vif.switch.base import Batch, PortChange, UplinkChange


@dataclass
class Plan:
    batch: Batch = field(default_factory=Batch)
    # By port, why it is left out.
    refusals: dict[str, str] = field(default_factory=dict)


def plan(
    switch: Switch,
    ports: Mapping[str, SwitchPort],
    due: Sequence[SwitchPort],
    refusal: Callable[[PortChange], str | None],
) -> Plan:
    """`ports` are all that have VIFs on the switch, by name, and `due` the ones to put right."""
    result = Plan()
    for node_uuid in dict.fromkeys(port.node_uuid for port in due):
        own = [port for port in due if port.node_uuid == node_uuid]
        changes: dict[str, PortChange] = {}
        for port in own:
            found = _changes(switch, ports, port)
            why = found if isinstance(found, str) else next(filter(None, map(refusal, found)), None)
            if why:
                result.refusals.update(dict.fromkeys(_with_bond(port), why))
            elif not isinstance(found, str):
                changes.update({each.port_id: each for each in found})
        # Half of a bond is no use, and would be made of whatever the other half is on.
        result.batch.ports += [
            each for name, each in changes.items() if name not in result.refusals
        ]
    accepted = [port for port in due if port.port_id not in result.refusals]
    result.batch.uplinks = _uplinks(switch, ports.values(), accepted)
    return result


def _with_bond(port: SwitchPort) -> list[str]:
    return [port.port_id, *(port.bond["members"] if port.bond and port.staying else ())]


def _changes(
    switch: Switch, ports: Mapping[str, SwitchPort], port: SwitchPort
) -> list[PortChange] | str:
    """What puts a port right, or why it cannot be."""
    settings, name = switch.settings, port.port_id
    wanted, idle = comparison.wanted(settings, port), PortState(settings.idle_vlan)
    if not settings.reads_back:
        return [PortChange(name, wanted, list(map(PortState.from_json, port.written)) or [idle])]
    seen = switch.seen(name)
    if seen is None:
        return f"Switch {switch.name} has no port {name}." if port.staying else []
    fits = comparison.bond_fits(seen.bond, wanted.bond)
    if fits and (seen.native, seen.tagged) == (wanted.native, wanted.tagged):
        return []
    changes = [PortChange(name, wanted, [seen])]
    where = f"{switch.name} port {name}"
    if seen.bond and {seen.bond.name, *seen.bond.members} & set(settings.uplinks):
        return f"{where} belongs to an uplink."
    if fits:
        return changes
    if not settings.makes_bonds:
        has = f"the bond {seen.bond.name} of {', '.join(seen.bond.members)}" if seen.bond else ""
        return f"{where} {f'belongs to {has}' if has else 'is no bond'}, unlike its NIC."
    members = seen.bond.members if seen.bond else (name,)
    if name not in members:
        return f"{where} is a bond. A port_id names a member: {' or '.join(members)}."
    for member in (each for each in members if each != name):
        other, state = ports.get(member), switch.seen(member)
        # A port that its NIC has just left is the node's until its VIFs are off it.
        if not (other.node_uuid == port.node_uuid if other else member in port.neighbours):
            return f"{where} is bonded with port {member}, which is not this node's."
        goal = comparison.wanted(settings, other) if other else idle
        changes.append(PortChange(member, goal, [state] if state else []))
    return changes


def _uplinks(
    switch: Switch, ports: Collection[SwitchPort], due: Sequence[SwitchPort]
) -> list[UplinkChange]:
    needed = _vlans([*due, *(port for port in ports if port.in_effect)])
    changes = []
    for name in switch.settings.uplinks:
        seen = switch.seen(name)
        if not switch.settings.reads_back:
            # What others put there cannot be known, so nothing is ever removed.
            changes.append(UplinkChange(name, _vlans(due)))
        elif seen and seen.is_trunk:
            add = frozenset(vlan for vlan in needed if not seen.carries(vlan))
            remove = (seen.tagged & set(switch.uplink_vlans.get(name, ()))) - _vlans(ports)
            # On some switches a trunk with no VLANs carries all of them.
            changes.append(UplinkChange(name, add, remove if add or seen.tagged - remove else add))
    return [change for change in changes if change.add or change.remove]


def _vlans(ports: Collection[SwitchPort]) -> frozenset[int]:
    return frozenset(use["vlan"] for port in ports for use in port.staying.values())
