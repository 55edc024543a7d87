"""A VIF's networks, VLANs and IP addresses, in words."""

from ironic_vif.model import search
from ironic_vif.model.records import Json

COLUMNS = ("networks", "vlans", "ips")


def _facts(vif: Json) -> tuple[str, str, str]:
    """Of a VIF, or of a subport, which is always tagged."""
    network = search.network_of(vif) or {}
    vlan = f"{vif['vlan']}{' tagged' if vif.get('tagged', True) else ''}" if vif["vlan"] else ""
    ips = ", ".join(each["ip_address"] for each in vif["fixed_ips"] if "ip_address" in each)
    return network.get("name") or network.get("id") or "", vlan, ips


def cells(vif: Json) -> dict[str, str]:
    """With those of its subports."""
    columns = zip(*map(_facts, (vif, *vif["subports"])), strict=True)
    return {
        name: ", ".join(filter(None, each)) for name, each in zip(COLUMNS, columns, strict=True)
    }


def line(vif: Json) -> str:
    network, vlan, ips = _facts(vif)
    return ", ".join(filter(None, [network and f"on {network}", vlan and f"VLAN {vlan}", ips]))
