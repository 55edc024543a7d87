"""What a Neutron port should look like, and the next write that gets it there. All pure."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import Self

from ironic_vif.model.links import VTEP_KEYS, switch_name
from ironic_vif.model.records import Bond, Json, Wiring
from ironic_vif.neutron.port import CLIENT_ID_OPTION, NUDGE_KEY, NeutronPort

BAREMETAL, SMART_NIC = "baremetal", "smart-nic"
UNBIND: Json = {"binding:host_id": "", "binding:profile": {}}


@dataclass(frozen=True)
class Binding:
    host: str = ""
    profile: Json = field(default_factory=dict)
    # None leaves the value alone, or takes it back if we set it.
    vnic_type: str | None = None
    mac: str | None = None
    client_id: str | None = None

    @classmethod
    def of(cls, port: NeutronPort) -> Self:
        return cls(port.host, port.profile, port.vnic_type, port.mac, port.client_id)

    def as_json(self) -> Json:
        return dict(vars(self))

    @property
    def links(self) -> list[Json]:
        return list(self.profile.get("local_link_information", ()))


def wired(node_uuid: str, wiring: Wiring) -> Binding:
    """The binding that puts a VIF on the wire."""
    # OVN reads a VTEP's keys at the top of the profile.
    profile = {key: link[key] for link in wiring.links for key in sorted(VTEP_KEYS & link.keys())}
    if links := [rest for link in wiring.links if (rest := _without_vtep(link))]:
        profile["local_link_information"] = links
        if wiring.bond:
            profile["local_group_information"] = _group_information(wiring.bond)
    if wiring.physical_network:
        profile["physical_network"] = wiring.physical_network
    host, vnic_type = node_uuid, BAREMETAL
    if wiring.smart_nic:
        hosts = [link["hostname"] for link in wiring.links if link.get("hostname")]
        host, vnic_type = next(iter(hosts), node_uuid), SMART_NIC
    return Binding(host, profile, vnic_type, wiring.mac, wiring.client_id)


def _without_vtep(link: Json) -> Json | None:
    rest = {key: value for key, value in link.items() if key not in VTEP_KEYS}
    return rest if rest == link or switch_name(rest) else None


def _group_information(bond: Bond) -> Json:
    return {
        "id": bond.uuid,
        "name": bond.name,
        "bond_mode": bond.mode,
        "bond_properties": {
            key if key.startswith("bond") else f"bond_{key}": value
            for key, value in bond.properties.items()
        },
    }


def differences(port: NeutronPort, wanted: Binding) -> list[str]:
    """Where the port departs from a binding, in words."""
    found = []
    if port.host != wanted.host:
        found.append("another host" if port.host else "no host")
    # An operator may have put a VTEP's keys there by hand.
    theirs = VTEP_KEYS - wanted.profile.keys() if wanted.host else ()
    if {key: value for key, value in port.profile.items() if key not in theirs} != wanted.profile:
        found.append("another binding profile")
    if wanted.vnic_type not in (None, port.vnic_type):
        found.append(f"the vnic type {port.vnic_type}")
    if wanted.mac not in (None, port.mac):
        found.append(f"the MAC address {port.mac}")
    return found


def request_for(wanted: Binding) -> Json:
    request: Json = {"binding:host_id": wanted.host, "binding:profile": wanted.profile}
    if wanted.vnic_type:
        request["binding:vnic_type"] = wanted.vnic_type
    return request


def next_write(port: NeutronPort, wanted: Binding, values_we_set: Collection[str]) -> Json | None:
    """The body of the next PUT, or None if the port is as wanted."""
    write: Json = {}
    if wanted.mac not in (None, port.mac) or (wanted.mac is None and port.mac in values_we_set):
        # Given null, Neutron makes up a new address.
        write["mac_address"] = wanted.mac
    if write or differences(port, wanted):
        # Neutron refuses a new MAC on a bound port, and ACTIVE must be the new binding's.
        if port.bound:
            return UNBIND
        write.update(request_for(wanted))
    if port.client_id != wanted.client_id and (wanted.client_id or port.client_id in values_we_set):
        others = [opt for opt in port.dhcp_options if opt["opt_name"] != CLIENT_ID_OPTION]
        ours = {"opt_name": CLIENT_ID_OPTION, "opt_value": wanted.client_id}
        write["extra_dhcp_opts"] = [*others, ours]
    return write or None


def more_addresses(port: NeutronPort, subnet_ids: Collection[str], count: int) -> Json:
    """The write that gives the port `count` addresses on each of these subnets, if it needs one."""
    more = [
        {"subnet_id": subnet_id}
        for subnet_id in subnet_ids
        for _ in range(count - port.subnet_ids.count(subnet_id))
    ]
    return {"fixed_ips": [*port.fixed_ips, *more]} if more else {}


def nudge(port: NeutronPort) -> Json:
    """A write that moves the revision, so that a PUT still on its way will be refused."""
    if port.bound:
        return UNBIND
    return {"binding:profile": {**port.whole_profile, NUDGE_KEY: port.revision}}
