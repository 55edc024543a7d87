"""OpenStack's network_data.json, which cloud-init and Glean read from a config drive."""

from collections.abc import Iterable, Sequence

from ironic_vif.model.ips import Address
from ironic_vif.model.os_network.layout import Device, Ip, Use
from ironic_vif.model.records import Json


def render(devices: Sequence[Device]) -> Json:
    used = [(device.name, device.use) for device in devices if device.use]
    networks = [_network(link, use, ip) for link, use in used for ip in use.ips]
    return {
        "links": list(map(_link, devices)),
        "networks": [{"id": f"network{place}", **each} for place, each in enumerate(networks)],
        "services": _services(server for _, use in used for server in use.dns),
    }


def _link(device: Device) -> Json:
    link: Json = {"id": device.name, "type": "phy", "mtu": device.mtu}
    if device.use:
        link["vif_id"] = device.use.vif_id
    if device.use and device.parent:
        vlan = {"vlan_link": device.parent, "vlan_id": device.use.vlan}
        return {**link, "type": "vlan", **vlan, "vlan_mac_address": device.mac}
    link["ethernet_mac_address"] = device.mac
    if device.mode:
        link.update(type="bond", bond_links=device.members, bond_mode=device.mode)
        link.update({f"bond_{key}": value for key, value in device.options.items()})
    return link


def _network(link: str, use: Use, ip: Ip) -> Json:
    network: Json = {"link": link, "network_id": use.network_id}
    if ip.address:
        network["type"] = f"ipv{ip.version}"
        network.update(ip_address=str(ip.address.ip), netmask=str(ip.address.netmask))
    else:
        network["type"] = "ipv4_dhcp" if ip.version == 4 else "ipv6_slaac"
    network["routes"] = [
        {"network": str(to.network_address), "netmask": str(to.netmask), "gateway": str(via)}
        for to, via in ip.routes
    ]
    return {**network, "services": _services(e for e in use.dns if e.version == ip.version)}


def _services(servers: Iterable[Address]) -> list[Json]:
    return [{"type": "dns", "address": str(each)} for each in dict.fromkeys(servers)]
