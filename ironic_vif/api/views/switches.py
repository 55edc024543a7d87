"""Switches and their ports."""

import re
from collections.abc import Collection, Container, Iterable, Iterator

from ironic_vif.api.schemas.types import array, document, enum, nullable
from ironic_vif.api.views.attributes import TIME, timestamp
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model import comparison
from ironic_vif.model.placement import Switches
from ironic_vif.model.records import Json, Port, Switch, SwitchPort, moment
from ironic_vif.model.switches import Mode, PortState
from ironic_vif.network import registry

_VLANS = document("PortVlans", native_vlan=nullable(int), tagged_vlans=array(int))
_PORT = document(
    "PortOfSwitch",
    port_id=str,
    role=enum("node", "uplink"),
    node_uuid=nullable(str),
    node_name=nullable(str),
    address=nullable(str),
    bond=nullable(str),
    wanted=nullable(_VLANS),
    seen=nullable(_VLANS),
    drift=nullable(str),
)
_SUMMARY = {
    "name": str,
    "driver": str,
    "mode": enum(*Mode),
    "reachable": nullable(bool),
    "reads_back": bool,
    "device": nullable(str),
    "reason": nullable(str),
    "checked_at": nullable(TIME),
}
SWITCH = document("Switch", (), **_SUMMARY)
SWITCH_WITH_PORTS = document("SwitchWithPorts", (), **_SUMMARY, ports=array(_PORT))


def summary(switch: Switch, live_conductors: Container[str]) -> Json:
    """Whether a switch can be reached is unknown while it has no live writer."""
    has_writer = switch.writer in live_conductors
    return {
        "name": switch.name,
        "driver": switch.settings.driver,
        "mode": switch.settings.mode,
        "reachable": switch.reachable if has_writer else None,
        "reads_back": True,
        "device": switch.device,
        "reason": switch.reason if has_writer else "No conductor is serving the switch.",
        "checked_at": timestamp(moment(switch.checked_at)) if switch.checked_at else None,
    }


def ports(switch: Switch, in_use: Collection[SwitchPort], nodes: Iterable[Snapshot]) -> list[Json]:
    by_name = {port.port_id: port for port in in_use}
    found = [each for node in nodes for each in _of_node(switch, by_name, node)]
    found.sort(key=lambda each: re.sub(r"\d+", lambda number: number[0].zfill(9), each["port_id"]))
    needed = frozenset(use["vlan"] for port in in_use for use in port.staying.values())
    return [*found, *(_uplink(switch, name, needed) for name in switch.settings.uplinks)]


def _of_node(switch: Switch, in_use: dict[str, SwitchPort], snapshot: Snapshot) -> Iterator[Json]:
    only, node = Switches([switch.settings]), snapshot.node
    parks = switch.settings.managed and registry.get(node.network_interface).drives_switches
    for nic in snapshot.ports:
        if not (place := only.port_of(nic.local_link_connection)):
            continue
        configured = (only.of_nic(nic, snapshot.portgroups) or place).port_id
        port = in_use.get(configured)
        wanted = drift = None
        if port and port.node_uuid == node.uuid:
            wanted, drift = (
                comparison.wanted(switch.settings, port),
                comparison.port_drift(switch, port),
            )
        elif parks and not port:
            wanted = switch.settings.idle
            drift = comparison.not_idle(switch, configured) if switch.reading is not None else None
        if switch.reading is not None and not switch.seen(place.port_id):
            drift = comparison.missing(switch, place.port_id)
        yield _item(switch, place.port_id, wanted, drift) | _nic(snapshot, nic)


def _nic(snapshot: Snapshot, nic: Port) -> Json:
    node = snapshot.node
    return {"role": "node", "node_uuid": node.uuid, "node_name": node.name, "address": nic.address}


def _uplink(switch: Switch, name: str, needed: frozenset[int]) -> Json:
    if not switch.settings.managed:
        return _item(switch, name, None, None)
    problems = (comparison.uplink_problem(switch, name, vlan) for vlan in sorted(needed))
    drift = next(filter(None, problems), None) if switch.reading is not None else None
    return _item(switch, name, PortState(None, needed), drift)


def _item(switch: Switch, name: str, wanted: PortState | None, drift: str | None) -> Json:
    seen = switch.seen(name)
    return {
        "port_id": name,
        "role": "uplink",
        **dict.fromkeys(("node_uuid", "node_name", "address")),
        "bond": seen.bond.name if seen and seen.bond else None,
        "wanted": _vlans(wanted),
        "seen": _vlans(seen),
        "drift": drift,
    }


def _vlans(state: PortState | None) -> Json | None:
    if state is None:
        return None
    return {"native_vlan": state.native or None, "tagged_vlans": sorted(state.tagged)}
