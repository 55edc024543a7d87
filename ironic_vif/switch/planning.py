"""From the ports that wait and a fresh reading, the one write that is needed. All pure."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace

from ironic_vif.model import comparison
from ironic_vif.model.records import Switch, SwitchPort
from ironic_vif.model.switches import PortState
from ironic_vif.switch import sightings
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
    kept_vlans: Collection[int] = (),
) -> Plan:
    """`ports` are all that have VIFs on the switch, by name, and `due` the ones to put right.

    The `kept_vlans` stay on the uplinks, even if none of those VIFs has them.
    """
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
    result.batch.uplinks = _uplinks(switch, ports.values(), accepted, kept_vlans)
    return result


def unasked(switch: Switch, ports: Mapping[str, SwitchPort], free: Sequence[SwitchPort]) -> Batch:
    """What nobody needs to ask for, as it takes away only what no VIF has.

    `free` are the ports of `switch` nodes that have no VIF.
    """
    batch = Batch()
    for port in (*(each for each in ports.values() if each.in_effect and not each.queued), *free):
        seen, wanted = switch.seen(port.port_id), comparison.tightened(switch, port)
        if not (seen and wanted) or sightings.is_uplink(switch, port.port_id):
            continue
        if not seen.bond or {port.port_id, *port.neighbours} >= set(seen.bond.members):
            batch.ports.append(PortChange(port.port_id, wanted, [seen]))
    needed, uplinks = _vlans(ports.values()), switch.settings.uplinks
    if not any(comparison.uplink_problem(switch, up, vlan) for up in uplinks for vlan in needed):
        for name in switch.uplink_vlans.keys() - {*uplinks, *ports}:
            seen = switch.seen(name)
            if seen and seen.is_trunk and (remove := _removable(switch, name, seen, frozenset())):
                batch.uplinks.append(UplinkChange(name, frozenset(), remove))
    return batch


def _with_bond(port: SwitchPort) -> list[str]:
    return [port.port_id, *(port.bond["members"] if port.bond and port.staying else ())]


def _changes(
    switch: Switch, ports: Mapping[str, SwitchPort], port: SwitchPort
) -> list[PortChange] | str:
    """What puts a port right, or why it cannot be."""
    settings, name = switch.settings, port.port_id
    wanted = comparison.wanted(settings, port)
    seen = switch.seen(name)
    if seen is None:
        return comparison.missing(switch, name)
    fits = comparison.bond_fits(seen.bond, wanted.bond)
    if fits and seen.forwards_like(wanted):
        return []
    changes = [PortChange(name, wanted, [seen])]
    where = f"{switch.name} port {name}"
    if sightings.is_uplink(switch, name):
        return f"{where} belongs to an uplink."
    if hop := comparison.hop(switch, wanted.vlans - seen.vlans):
        return hop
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
        goal = comparison.wanted(settings, other) if other else settings.idle
        changes.append(PortChange(member, goal, [state] if state else []))
    return changes


def _uplinks(
    switch: Switch, ports: Collection[SwitchPort], due: Sequence[SwitchPort], kept: Collection[int]
) -> list[UplinkChange]:
    needed = _vlans([*due, *(port for port in ports if port.in_effect)])
    changes = []
    for name in switch.settings.uplinks:
        if (seen := switch.seen(name)) and seen.is_trunk:
            add = frozenset(vlan for vlan in needed if not seen.carries(vlan))
            after = replace(seen, tagged=seen.tagged | add)
            remove = _removable(switch, name, after, _vlans(ports).union(kept))
            changes.append(UplinkChange(name, add, remove))
    return [change for change in changes if change.add or change.remove]


def _removable(switch: Switch, name: str, seen: PortState, keep: frozenset[int]) -> frozenset[int]:
    """Only VLANs that we added to this uplink."""
    remove = (seen.tagged & set(switch.uplink_vlans.get(name, ()))) - keep
    # On some switches a trunk with no VLANs carries all of them.
    return remove if switch.settings.closes_ports or seen.tagged - remove else frozenset()


def _vlans(ports: Collection[SwitchPort]) -> frozenset[int]:
    return frozenset(use["vlan"] for port in ports for use in port.staying.values())
