"""From a node's NICs and VIFs to the devices of its operating system."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from ironic_vif.model import errors, ips, selection
from ironic_vif.model.ips import Address, Interface, Prefix
from ironic_vif.model.records import Json, Nic, Port, Portgroup

DEFAULT_MTU = 1500
# In the order of Linux's numbers for them.
BOND_MODES = (
    *("balance-rr", "active-backup", "balance-xor", "broadcast"),
    *("802.3ad", "balance-tlb", "balance-alb"),
)
# A portgroup's properties that are passed on, each with the values that it may have.
BOND_OPTIONS = {
    **dict.fromkeys(("miimon", "updelay", "downdelay", "min_links"), r"[0-9]{1,6}"),
    "xmit_hash_policy": r"layer2|(layer|encap)(2\+3|3\+4)",
    "lacp_rate": r"slow|fast",
    "ad_select": r"stable|bandwidth|count",
}
# Without a monitor, a bond does not notice that a member is down.
DEFAULT_MIIMON = 100


class Route(NamedTuple):
    to: Prefix
    via: Address


@dataclass
class Ip:
    version: int
    # None if it comes by DHCP (IPv4) or by router advertisement (IPv6).
    address: Interface | None = None
    gateway: Address | None = None
    routes: list[Route] = field(default_factory=list)


@dataclass
class Use:
    """One network on a NIC: a VIF, or a trunk's subport."""

    nic: Nic
    vif_id: str
    network_id: str
    # None unless it is tagged.
    vlan: int | None
    mac: str | None
    mtu: int
    ips: list[Ip]
    dns: list[Address]


@dataclass
class Device:
    name: str
    mac: str
    mtu: int
    use: Use | None = None
    # Of a bond.
    members: list[str] = field(default_factory=list)
    mode: str | None = None
    options: Json = field(default_factory=dict)
    # Of a VLAN.
    parent: str | None = None


def of_settings(nic: Nic, vif: Json) -> Use:
    """For a VIF that describes itself. Not every interface has checked its keys."""
    try:
        given = [ips.interface(each) for each in vif.get("addresses") or ()]
        gateway = ips.address(vif["gateway"]) if vif.get("gateway") else None
        dns = [ips.address(each) for each in vif.get("dns") or ()]
        mtu = int(vif.get("mtu") or DEFAULT_MTU)
        vlan = int(vif["vlan"]) if vif.get("tagged") is True else None
    except (KeyError, TypeError, ValueError):
        raise errors.Conflict(
            f"VIF {vif['id']} has addresses, a gateway, dns, an mtu or a vlan that is not valid."
        ) from None
    own = [
        Ip(each.version, each, gateway if gateway and gateway.version == each.version else None)
        for each in given
    ]
    if vif.get("addresses") is None:
        own = [Ip(4)]
    return Use(nic, vif["id"], vif["id"], vlan, None, mtu, own, dns)


def of_subnet(subnet: Json, address: str) -> Ip:
    """For a fixed IP of a Neutron port."""
    prefix = ips.prefix(subnet["cidr"])
    routes = [
        Route(ips.prefix(each["destination"]), ips.address(each["nexthop"]))
        for each in subnet.get("host_routes") or ()
    ]
    if subnet.get("ipv6_address_mode") in ("slaac", "dhcpv6-stateless"):
        return Ip(6, routes=routes)
    # As with DHCP, a default among the routes replaces the gateway.
    default = next((each.via for each in routes if not each.to.prefixlen), None)
    gateway = default or (subnet.get("gateway_ip") and ips.address(subnet["gateway_ip"]))
    own = ips.interface(f"{address}/{prefix.prefixlen}")
    return Ip(prefix.version, own, gateway or None, [each for each in routes if each.to.prefixlen])


def dns_of(subnet: Json) -> list[Address]:
    return list(map(ips.address, subnet.get("dns_nameservers") or ()))


def devices(uses: Sequence[Use], ports: Sequence[Port]) -> list[Device]:
    """Each after those that it is made of. `ports` are all of the node's."""
    uses = sorted(uses, key=lambda use: use.vlan is not None)
    _add_default_routes(uses)
    found: list[Device] = []
    counts: Counter[str] = Counter()

    def add(kind: str, mac: str, mtu: int) -> Device:
        found.append(Device(f"{kind}{counts[kind]}", mac, mtu))
        counts[kind] += 1
        return found[-1]

    for nic in {use.nic.uuid: use.nic for use in uses}.values():
        own = [use for use in uses if use.nic.uuid == nic.uuid]
        # No VLAN can have a larger MTU than the device below it.
        mtu = max(use.mtu for use in own)
        untagged = own[0] if own[0].vlan is None else None
        cables = [add("nic", port.address, mtu) for port in selection.members(nic, ports)]
        base = cables[0]
        if isinstance(nic, Portgroup):
            base = add("bond", (untagged and untagged.mac) or nic.address or base.mac, mtu)
            base.members = [each.name for each in cables]
            base.mode, base.options = _bond_mode(nic), _bond_options(nic)
        base.use = untagged
        found += (
            Device(f"{base.name}.{use.vlan}", use.mac or base.mac, use.mtu, use, parent=base.name)
            for use in own
            if use.vlan
        )
    return found


def _add_default_routes(uses: Sequence[Use]) -> None:
    """One for each IP version, as two would compete."""
    for version, everywhere in ((4, "0.0.0.0/0"), (6, "::/0")):
        found = (ip for use in uses for ip in use.ips if ip.version == version)
        if (ip := next((each for each in found if each.gateway), None)) and ip.gateway:
            ip.routes.insert(0, Route(ips.prefix(everywhere), ip.gateway))


def _bond_mode(group: Portgroup) -> str:
    modes = {key: mode for number, mode in enumerate(BOND_MODES) for key in (mode, str(number))}
    if group.mode not in modes:
        raise errors.Conflict(
            f"The mode of {selection.label(group)} is not one of: {', '.join(BOND_MODES)}."
        )
    return modes[group.mode]


def _bond_options(group: Portgroup) -> Json:
    given = {key.removeprefix("bond_"): str(value) for key, value in group.properties.items()}
    if rate := {"0": "slow", "1": "fast"}.get(given.get("lacp_rate", "")):
        given["lacp_rate"] = rate
    options: Json = {"miimon": DEFAULT_MIIMON}
    for key in [key for key in BOND_OPTIONS if key in given]:
        if not re.fullmatch(BOND_OPTIONS[key], given[key]):
            raise errors.Conflict(f"The property {key} of {selection.label(group)} is not valid.")
        options[key] = int(given[key]) if given[key].isdigit() else given[key]
    return options
