"""The wiring that a NIC should have, computed from the inventory. All pure."""

from collections.abc import Sequence
from dataclasses import replace

from ironic_vif.model import selection
from ironic_vif.model.links import switch_name
from ironic_vif.model.records import Bond, Json, Nic, Port, Wiring
from ironic_vif.model.states import Goal


def client_id(nic: Nic, ports: Sequence[Port]) -> str | None:
    """The DHCP client id of an InfiniBand port, or of a bond's first such member."""
    ids = (port.extra.get("client-id") for port in selection.members(nic, ports))
    return next((str(each) for each in ids if each), None)


def wanted(nic: Nic, ports: Sequence[Port], goal: str) -> Wiring:
    """For a VIF on this NIC at this goal. `ports` are all the ports of the node."""
    if goal != Goal.WIRED:
        return Wiring(nic.address, client_id(nic, ports))
    cables = selection.members(nic, ports)
    return Wiring(
        nic.address,
        client_id(nic, ports),
        [port.local_link_connection for port in cables if port.local_link_connection],
        nic.physical_network or next((port.physical_network for port in cables), None),
        isinstance(nic, Port) and nic.is_smartnic,
        None if isinstance(nic, Port) else Bond(nic.uuid, nic.name, nic.mode, nic.properties),
    )


def off_the_wire(applied: Wiring) -> Wiring:
    """What is left of a wiring once its switch ports are cleared."""
    return Wiring(applied.mac, applied.client_id)


def differs(applied: Wiring | None, other: Wiring) -> bool:
    """A bond's name is only a label, and no reason to interrupt traffic."""
    if applied and applied.bond and other.bond:
        applied = replace(applied, bond=replace(applied.bond, name=other.bond.name))
    return applied != other


def describe(links: Sequence[Json]) -> str:
    """The switch ports in words, such as "leaf1 port eth7"."""
    return " and ".join(
        f"{name} port {link.get('port_id')}" if (name := switch_name(link)) else "an unmanaged link"
        for link in links
    )


def outdated_reason(vif_id: str | None, applied: Wiring | None, now_wanted: Wiring) -> str:
    """Why a VIF whose wiring is not today's stays in error."""
    old = describe(applied.links) if applied else ""
    new = describe(now_wanted.links)
    change = f"is on {old}, but its NIC is on {new}" if old and new and old != new else None
    return (
        f"VIF {vif_id} {change or 'is not wired as its NIC now asks'}. "
        "Repair it, or ask for the node's target again."
    )
