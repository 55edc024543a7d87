"""Judge one node against what Neutron showed. All pure."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from oslo_utils import timeutils

from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model import attention, port_refs, wiring
from ironic_vif.model.findings import Finding, Kind
from ironic_vif.model.records import Attachment, Nic, Port, moment
from ironic_vif.model.states import Goal, VifState
from ironic_vif.network.interfaces.neutron import read_back
from ironic_vif.network.interfaces.neutron.conditions import Expect
from ironic_vif.network.interfaces.neutron.service_ports import NAME_PREFIX
from ironic_vif.neutron import binding
from ironic_vif.neutron.binding import Binding
from ironic_vif.neutron.port import NeutronPort


@dataclass(frozen=True)
class Evidence:
    snapshot: Snapshot
    uses_neutron: bool
    expect: Expect
    # The ports of the node's settled records. None for one that Neutron confirmed gone.
    recorded: Mapping[str, NeutronPort | None]
    # Ports that name the node or hold one of its MAC addresses, and have no record on it.
    strays: Sequence[NeutronPort]
    # Those of them that have a record on another node.
    held_elsewhere: frozenset[str]
    now: float


def examine(evidence: Evidence, project: str | None) -> list[Finding]:
    findings = [
        *(found for each in evidence.snapshot.attachments for found in _of_record(evidence, each)),
        *_misplaced(evidence, project),
        *(found for port in evidence.strays if (found := _of_stray(evidence, port, project))),
    ]
    node = evidence.snapshot.node
    if node.restored:
        findings.append(Finding(Kind.RESTORED, node.uuid, node.uuid, node.network_reason or ""))
    if node.managed and evidence.uses_neutron and not node.restored:
        return findings
    return [replace(finding, repair=None) for finding in findings]


def is_temporary(port: NeutronPort) -> bool:
    return port.name.startswith(NAME_PREFIX)


def _of_record(evidence: Evidence, attachment: Attachment) -> Iterator[Finding]:
    node_uuid, vif = attachment.node_uuid, attachment.vif_id

    def finding(kind: Kind, detail: str, repair: str | None = None) -> Finding:
        since = _last_change(evidence.recorded.get(vif or ""), attachment)
        return Finding(kind, node_uuid, vif or attachment.uuid, detail, vif, repair, since)

    if not attachment.settled:
        if attention.is_stuck(attachment, evidence.now):
            stuck = finding(Kind.STUCK, attention.describe_stuck(attachment))
            yield replace(stuck, since=moment(attachment.started_at or evidence.now))
        return
    if vif is None or attachment.waiting or vif not in evidence.recorded:
        return
    port = evidence.recorded[vif]
    if port is None:
        yield finding(
            Kind.PORT_GONE,
            f"VIF {vif} holds a NIC, but Neutron no longer has its port.",
            "Forget the VIF and free its NIC.",
        )
    elif port.bound and port.host != node_uuid and port.host not in attachment.values_we_set:
        yield finding(
            Kind.DRIFT,
            f"Neutron port {vif} is bound to another host. Unbind it there, or detach it here.",
        )
    elif drift := _drift(evidence, attachment, port):
        yield finding(
            Kind.DRIFT,
            f"Neutron port {vif} has {' and '.join(drift)}.",
            "Bind the VIF again, which may interrupt its traffic."
            if attachment.goal == Goal.WIRED
            else "Take the VIF off the wire and give it its NIC's MAC address.",
        )
    elif attachment.state == VifState.ERROR and evidence.snapshot.node.managed:
        yield finding(
            Kind.DRIFT,
            f"VIF {vif} is in error. {attachment.reason or ''}".strip(),
            "Bring the VIF and its Neutron port in line with the NIC.",
        )


def _misplaced(evidence: Evidence, project: str | None) -> Iterator[Finding]:
    """VIFs that work, on a node that should not have them."""
    node = evidence.snapshot.node
    for each in evidence.snapshot.attachments:
        if each.temporary or each.leaving or not (vif := each.vif_id):
            continue
        port, since = (
            evidence.recorded.get(vif),
            max(each.created_at, node.updated_at or each.created_at),
        )
        if node.retired:
            detail = f"VIF {vif} is attached, but the node is retired. Detach it."
            yield Finding(Kind.RETIRED_NODE, node.uuid, vif, detail, vif, since=since)
        if node.lessee and port and port.project_id not in ("", node.lessee):
            whose = "another project" if project else f"project {port.project_id}"
            detail = (
                f"VIF {vif} belongs to {whose}, but the node is leased to {node.lessee}. "
                "Detach it, or correct the lessee."
            )
            yield Finding(Kind.OTHER_PROJECT, node.uuid, vif, detail, vif, since=since)


def _last_change(port: NeutronPort | None, record: Attachment | Nic | None) -> datetime | None:
    """None if Neutron does not tell when the port last changed."""
    if port is None or port.updated_at is None:
        return None
    there = timeutils.normalize_time(timeutils.parse_isotime(port.updated_at))
    return max(there, record.updated_at or record.created_at) if record else there


def _drift(evidence: Evidence, attachment: Attachment, port: NeutronPort) -> list[str]:
    snapshot = evidence.snapshot
    nic = next((each for each in snapshot.nics if each.uuid == attachment.nic_uuid), None)
    if nic is None:
        return []
    wired = attachment.goal == Goal.WIRED
    todays = wiring.wanted(nic, snapshot.ports, attachment.goal)
    if not snapshot.node.managed:
        wanted = _as_any_manager_would(port, binding.wired(snapshot.node.uuid, todays), wired)
    elif not wired:
        # Off the wire the host is only a name, which Nova may change.
        sent = Binding(**attachment.binding or {})
        wanted = Binding(port.host, mac=sent.mac, client_id=sent.client_id)
    elif attachment.binding and not wiring.differs(attachment.applied, todays):
        # A binding taken at a hand-over may say the same in other words.
        wanted = Binding(**attachment.binding)
    else:
        wanted = binding.wired(snapshot.node.uuid, todays)
    drift = binding.differences(port, wanted)
    if wanted.client_id not in (None, port.client_id):
        drift.append("another DHCP client id" if port.client_id else "no DHCP client id")
    # On an observed node, a port that is merely DOWN may be its manager's work in flight.
    down = not read_back.is_up(port, evidence.expect) if snapshot.node.managed else port.failed
    if wired and evidence.expect != Expect.NOTHING and down:
        drift.append(read_back.describe(port))
    return drift


def _as_any_manager_would(port: NeutronPort, full: Binding, wired: bool) -> Binding:
    """Another manager writes profiles in its own way; host, MAC and switch ports must agree."""
    if not wired:
        return Binding(port.host, port.profile, mac=full.mac)
    same_cables = not full.links or port_refs.all_same(port.links, full.links)
    return Binding(full.host, port.profile if same_cables else full.profile, mac=full.mac)


def _of_stray(evidence: Evidence, port: NeutronPort, project: str | None) -> Finding | None:
    node = evidence.snapshot.node
    visible = project in (None, port.project_id)
    name = f"Neutron port {port.id}" if visible else "A Neutron port of another project"
    nic = _nic_with_mac(evidence.snapshot, port.mac)

    def finding(kind: Kind, detail: str, repair: str | None) -> Finding:
        if not visible:
            return Finding(kind, node.uuid, port.id, detail)
        return Finding(kind, node.uuid, port.id, detail, port.id, repair, _last_change(port, nic))

    if port.id in evidence.held_elsewhere:
        if port.host != node.uuid or not port.bound:
            return None
        detail = f"{name} is bound to the node, but attached to another. Detach it there first."
        return finding(Kind.UNRECORDED_BINDING, detail, None)
    if is_temporary(port) and port.device_id == node.uuid:
        return finding(
            Kind.LEAKED_PORT,
            f"{name} was made for a service network, and is no longer in use.",
            "Delete the port." if port.host in ("", node.uuid) else None,
        )
    if port.host == node.uuid:
        relation = "is bound to the node" if port.bound else "names the node as its host"
        return finding(
            Kind.UNRECORDED_BINDING,
            f"{name} {relation}, but is not attached to it.",
            "Unbind the port and give it a new MAC address." if nic else "Unbind the port.",
        )
    if nic is None:
        return None
    own = " ".join(filter(None, ["NIC" if isinstance(nic, Port) else "bond", nic.name]))
    detail = (
        f"{name} is attached to no node, but has the MAC address of this node's {own}, "
        f"{port.mac}. Neutron would refuse to attach another VIF of its network there."
    )
    if port.host:
        return finding(
            Kind.STALE_MAC,
            f"{detail} The port names another host, so it cannot be repaired from here.",
            None,
        )
    return finding(Kind.STALE_MAC, detail, "Give the port a new MAC address.")


def _nic_with_mac(snapshot: Snapshot, mac: str) -> Nic | None:
    return next((nic for nic in snapshot.nics if nic.address == mac), None)
