"""Version 2 of netplan's format."""

from collections.abc import Sequence

from ironic_vif.model.os_network.layout import Device, Use
from ironic_vif.model.records import Json

_BOND_OPTIONS = {
    "miimon": "mii-monitor-interval",
    "updelay": "up-delay",
    "downdelay": "down-delay",
    "min_links": "min-links",
    "xmit_hash_policy": "transmit-hash-policy",
    "lacp_rate": "lacp-rate",
    "ad_select": "ad-select",
}


def render(devices: Sequence[Device]) -> Json:
    network: Json = {"version": 2}
    for device in devices:
        kind, entry = _device(device)
        addressing = _addressing(device.use) if device.use else {}
        network.setdefault(kind, {})[device.name] = {**entry, "mtu": device.mtu, **addressing}
    return {"network": network}


def _device(device: Device) -> tuple[str, Json]:
    if device.use and device.parent:
        return "vlans", {"id": device.use.vlan, "link": device.parent, "macaddress": device.mac}
    if device.mode:
        options = {_BOND_OPTIONS[key]: value for key, value in device.options.items()}
        bond = {"interfaces": device.members, "parameters": {"mode": device.mode, **options}}
        return "bonds", {**bond, "macaddress": device.mac}
    return "ethernets", {"match": {"macaddress": device.mac}}


def _addressing(use: Use) -> Json:
    own = [ip.address for ip in use.ips if ip.address]
    automatic = {ip.version for ip in use.ips if not ip.address}
    routes = [
        {"to": str(to), "via": str(via)}
        | ({} if any(via in each.network for each in own) else {"on-link": True})
        for ip in use.ips
        for to, via in ip.routes
    ]
    entry = {
        "dhcp4": 4 in automatic,
        "accept-ra": 6 in automatic,
        "addresses": list(map(str, own)),
        "routes": routes,
        "nameservers": use.dns and {"addresses": list(map(str, dict.fromkeys(use.dns)))},
    }
    return {key: value for key, value in entry.items() if value}
