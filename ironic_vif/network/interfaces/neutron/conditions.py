"""What a Neutron port tells of each condition of its VIF."""

from collections.abc import Iterable
from enum import Enum, auto

from ironic_vif.model import port_refs, wiring
from ironic_vif.model.readiness import BOUND, PORT_ACTIVE, TRUNK, condition
from ironic_vif.model.records import Attachment, Json
from ironic_vif.network.interfaces.neutron import dhcp
from ironic_vif.neutron.networks import HIDDEN
from ironic_vif.neutron.port import NeutronPort

WHY_DOWN = (
    "Neutron makes a port ACTIVE once its switch and DHCP are set up, and with OVN only while a "
    "gateway chassis claims it."
)


class Expect(Enum):
    """How much Neutron must report before a VIF counts as active."""

    NOTHING = auto()
    BOUND = auto()
    ACTIVE = auto()


def of_port(
    attachment: Attachment, port: NeutronPort, subports: Iterable[NeutronPort], now: float
) -> list[Json]:
    return [
        _bound(attachment, port),
        _port_active(port),
        dhcp.condition(attachment, port),
        _trunk(attachment, port, subports, now),
    ]


def disabled(port: NeutronPort) -> str:
    return f"Neutron port {port.id} is disabled: its admin_state_up is false."


def vlan_clash(port: NeutronPort, vlan: int | None) -> str | None:
    """Neutron allows it, but a switch port carries a VLAN either tagged or untagged."""
    for each in port.subports:
        if vlan and each.vlan == vlan:
            return (
                f"Subport {each.id} is tagged with VLAN {vlan}, which its parent port {port.id} "
                "has untagged. Give it another tag."
            )
    return None


def _bound(attachment: Attachment, port: NeutronPort) -> Json:
    if not port.bound:
        return condition(BOUND, False, f"Neutron reports the binding state {port.vif_type}.")
    if attachment.links and port.links and not port_refs.all_same(port.links, attachment.links):
        return condition(BOUND, False, f"Neutron has it on {wiring.describe(port.links)}.")
    hidden = (attachment.details or {}).get("segments_hidden")
    warning = f"{HIDDEN.format(port.network_id)} The NIC was not checked against them."
    return condition(BOUND, True, warning if hidden else None)


def _port_active(port: NeutronPort) -> Json:
    if not port.enabled:
        return condition(PORT_ACTIVE, False, disabled(port))
    if port.active:
        return condition(PORT_ACTIVE, True)
    hint = f" {WHY_DOWN}" if port.bound and not port.failed else ""
    return condition(PORT_ACTIVE, False, f"Neutron port {port.id} is {port.status}.{hint}")


def _trunk(
    attachment: Attachment, port: NeutronPort, subports: Iterable[NeutronPort], now: float
) -> Json:
    """A trunk's own status is not used, as some drivers leave it DOWN for good."""
    if not port.subports:
        return condition(TRUNK, True, "The port has no subports.")
    if clash := vlan_clash(port, (attachment.details or {}).get("vlan")):
        return condition(TRUNK, False, clash)
    if not port.active:
        return condition(TRUNK, None, "The trunk's parent port is not ACTIVE.")
    statuses = {each.id: each.status for each in subports}
    late = [each.id for each in port.subports if statuses.get(each.id) != "ACTIVE"]
    if failed := [each for each in late if statuses.get(each) == "ERROR"]:
        return condition(TRUNK, False, f"Subport {failed[0]} has the status ERROR.")
    if not late:
        return condition(TRUNK, True)
    if not attachment.settled and now < (attachment.subports_until or 0):
        return condition(TRUNK, False, f"Subport {late[0]} is not ACTIVE yet.")
    reason = f"Neutron has not reported subport {late[0]} as ACTIVE, and some drivers never do."
    return condition(TRUNK, None, reason)
