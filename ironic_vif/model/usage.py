"""Who holds what, as one state of a node has it. All pure."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from ironic_vif.model import search, vlans
from ironic_vif.model.records import Attachment, Json, Node
from ironic_vif.model.states import Held


@dataclass(frozen=True, slots=True)
class Holding:
    """An interval lasts while all of this stays the same. The fields are `Interval`'s."""

    kind: str
    record_uuid: str
    owner: str | None
    lessee: str | None
    vif_id: str | None = None
    vlan: int | None = None
    network_id: str | None = None
    address: str | None = None
    network_name: str | None = field(default=None, compare=False)


def holdings(node: Node, attachments: Iterable[Attachment]) -> list[Holding]:
    """A VIF counts while its node lists it: from its successful attach to its confirmed detach."""
    found = [Holding(Held.NODE, node.uuid, node.owner, node.lessee)] if node.lessee else []
    for attachment in attachments:
        if attachment.accepted and not attachment.temporary:
            found += _of_vif(node, attachment)
    return list(dict.fromkeys(found))


def vlan_of(details: Json) -> int | None:
    """A controller may give the key another meaning, and a value that no column holds."""
    return details["vlan"] if vlans.is_vlan(details.get("vlan")) else None


def _of_vif(node: Node, attachment: Attachment) -> Iterator[Holding]:
    details = attachment.details or {}
    parts = [(attachment.vif_id, details, details.get("network"))]
    parts += ((each["id"], each, search.network_of(each)) for each in details.get("subports", ()))
    for vif_id, part, network in parts:
        network_id, name = (network["id"], network["name"]) if network else (None, None)
        vif = attachment.uuid, node.owner, attachment.lessee, vif_id, vlan_of(part), network_id
        if vlan_of(part) or network_id:
            yield Holding(Held.VLAN, *vif, None, name)
        for each in part.get("fixed_ips", ()):
            yield Holding(Held.ADDRESS, *vif, each["ip_address"], name)
