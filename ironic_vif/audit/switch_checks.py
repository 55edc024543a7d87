"""Judge one node against what its switches showed. All pure."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ironic_vif.audit.findings import Finding, Kind
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model import comparison, vlans
from ironic_vif.model.placement import Place, Switches
from ironic_vif.model.records import Attachment, Port, Switch, SwitchPort
from ironic_vif.model.states import Goal, VifState
from ironic_vif.switch import sightings


class Sighting(NamedTuple):
    """A MAC address in a switch's table."""

    address: str
    switch: str
    port_id: str
    # The node whose port that is, if any.
    sender: str | None


@dataclass(frozen=True)
class Evidence:
    configured: Switches
    # By name, the switches that were read just now.
    read: Mapping[str, Switch]
    # By name, why each of the others was not.
    unread: Mapping[str, str]
    # Each switch and port that has a VIF of any node.
    in_use: Container[tuple[str, str]]
    # By MAC address, where it was learnt.
    learnt: Mapping[str, Sequence[Sighting]]
    # By node, each address of another node's NIC that its ports have sent from.
    foreign: Mapping[str, Sequence[tuple[Sighting, str]]]


def examine(evidence: Evidence, snapshot: Snapshot, *, drives_switches: bool) -> list[Finding]:
    node = snapshot.node
    nics = [
        (port, place)
        for port in snapshot.ports
        if (place := evidence.configured.port_of(port.local_link_connection))
    ]
    findings = [
        Finding(Kind.SWITCH_UNREACHABLE, node.uuid, name, evidence.unread[name])
        for name in sorted({place.switch.name for _, place in nics} & evidence.unread.keys())
    ]
    for port, place in nics:
        if place.switch.name in evidence.read:
            findings += _of_cable(evidence, snapshot, port, place)
    findings += (_of_foreign(node.uuid, *each) for each in evidence.foreign.get(node.uuid, ()))
    for attachment in snapshot.attachments:
        if attachment.settled and attachment.goal == Goal.WIRED:
            findings += _of_vif(evidence, snapshot, attachment, drives_switches)
    for place in free_ports(evidence, snapshot) if drives_switches and node.managed else ():
        switch, idle = evidence.read[place.switch.name], place.switch.idle
        # A port that is missing is a finding of its NIC.
        if switch.seen(place.port_id) and (detail := comparison.not_idle(switch, place.port_id)):
            repair = (
                "Close the port." if idle.closed else f"Put it on the idle VLAN, {idle.native}."
            )
            findings.append(Finding(Kind.NOT_IDLE, node.uuid, str(place), detail, repair=repair))
    return findings


def free_ports(evidence: Evidence, snapshot: Snapshot) -> list[Place]:
    places = (evidence.configured.of_nic(port, snapshot.portgroups) for port in snapshot.ports)
    found = {(place.switch.name, place.port_id): place for place in places if place}
    return [
        place
        for key, place in found.items()
        if key[0] in evidence.read and key not in evidence.in_use
    ]


def _of_cable(evidence: Evidence, snapshot: Snapshot, nic: Port, place: Place) -> Iterator[Finding]:
    switch = evidence.read[place.switch.name]
    # A bond's members share an address, and the switch may list the bond in their place.
    alike = [
        each for each in snapshot.ports if nic.portgroup_uuid in {each.portgroup_uuid} - {None}
    ]
    own = evidence.configured.ports_of(each.local_link_connection for each in (nic, *alike))
    own += filter(None, [evidence.configured.of_nic(nic, snapshot.portgroups)])
    learnt = evidence.learnt.get(nic.address, ())
    is_home = {(p.switch.name, p.port_id) for p in own} & {(s.switch, s.port_id) for s in learnt}
    # What another node's server sends is no evidence against this one.
    away = [each for each in learnt if each.sender in (None, nic.node_uuid)]
    if not switch.seen(place.port_id):
        detail = f"NIC {nic.address} is given as on {place}, but the switch has no such port."
    elif away and not is_home:
        where = f"{away[0].switch} port {away[0].port_id}"
        detail = f"NIC {nic.address} is given as on {place}, but is seen on {where}."
    else:
        return
    advice = "Move the cable, or correct the NIC's local_link_connection."
    yield Finding(Kind.MISCABLED, nic.node_uuid, nic.uuid, f"{detail} {advice}")


def _of_foreign(node_uuid: str, seen: Sighting, holder: str) -> Finding:
    where = f"{seen.switch} port {seen.port_id}"
    detail = (
        f"This node's {where} sends frames from {seen.address}, a NIC of node {holder}. Either "
        "that NIC is cabled there, or this node's server forges its address."
    )
    return Finding(Kind.MISCABLED, node_uuid, f"{where} {seen.address}", detail)


def of_strays(switch: str, port_id: str, stray: frozenset[int]) -> Finding:
    if not port_id:
        return Finding(Kind.STRAY_VLAN, "", switch, sightings.uncompared(switch))
    detail = (
        f"{switch} port {port_id} has VLAN {vlans.text(stray)}, but no VIF for it, so that goes to "
        "no other server. Attach the VIF again, or take the VLAN off the port. If the port is your "
        f"own, run `ironic-vif switch forget {switch} {port_id}`."
    )
    return Finding(Kind.STRAY_VLAN, "", f"{switch} {port_id}", detail)


def _of_vif(
    evidence: Evidence, snapshot: Snapshot, attachment: Attachment, drives_switches: bool
) -> Iterator[Finding]:
    vif_id = attachment.vif_id or ""
    recorded = [port for port in snapshot.switch_ports if vif_id in port.vifs]
    read = [
        (switch, port)
        for port in recorded or _bound_before_verifying(evidence, attachment)
        if not port.queued
        and (switch := evidence.read.get(port.switch))
        and switch.reading is not None
    ]
    problem = next(filter(None, (comparison.vif_problem(*each, vif_id) for each in read)), None)
    problem = problem or next(filter(None, (comparison.exposure(*each) for each in read)), None)
    if not problem and drives_switches and attachment.state == VifState.ERROR:
        problem = f"VIF {vif_id} is in error. {attachment.reason or ''}".strip()
    if problem:
        repair = (
            "Write the VIF's VLAN to its switch ports again."
            if drives_switches
            else "Bind the VIF again, which may interrupt its traffic."
        )
        node = snapshot.node
        can_repair = node.managed and not node.restored and (recorded or drives_switches)
        yield Finding(
            Kind.DRIFT,
            attachment.node_uuid,
            vif_id,
            problem,
            vif_id,
            repair if can_repair else None,
        )


def _bound_before_verifying(evidence: Evidence, attachment: Attachment) -> list[SwitchPort]:
    vlan = (attachment.details or {}).get("vlan")
    vifs = {
        attachment.vif_id or "": {"vlan": vlan, "tagged": bool(attachment.tag), "leaving": False}
    }
    return [
        SwitchPort(switch=place.switch.name, port_id=place.port_id, vifs=vifs)
        for place in evidence.configured.ports_of(attachment.links if attachment.wired else ())
        if not place.switch.managed
    ]
