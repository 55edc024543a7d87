"""A VIF's networks, VLANs and IP addresses, in words."""

from typing import Any

from ironic_vif.client.text import Words
from ironic_vif.model import search
from ironic_vif.model.records import Json

COLUMNS = ("networks", "vlans", "ips")


class Vlan(dict[str, Any]):
    """In JSON an object, and in a table its words."""

    def __str__(self) -> str:
        return f"{self['vlan']}{' tagged' if self['tagged'] else ''}"


def _facts(vif: Json) -> tuple[list[str], list[Vlan], list[str]]:
    """Of a VIF, or of a subport, which is always tagged."""
    network = search.network_of(vif) or {}
    name = network.get("name") or network.get("id")
    vlans = [Vlan(vlan=vif["vlan"], tagged=vif.get("tagged", True))] if vif["vlan"] else []
    ips = [each["ip_address"] for each in vif["fixed_ips"] if "ip_address" in each]
    return [name] if name else [], vlans, ips


def cells(vif: Json) -> dict[str, Words]:
    """With those of its subports."""
    columns = zip(*map(_facts, (vif, *vif["subports"])), strict=True)
    return {
        name: Words(item for part in each for item in part)
        for name, each in zip(COLUMNS, columns, strict=True)
    }


def line(vif: Json) -> str:
    networks, vlans, ips = _facts(vif)
    return ", ".join([*(f"on {e}" for e in networks), *(f"VLAN {e}" for e in vlans), *ips])
