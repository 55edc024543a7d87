"""What a Neutron port should look like, and the next write that gets it there. All pure."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from typing import Self

from ironic_vif.model.records import Json, Nic, Port, Portgroup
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


def client_id(nic: Nic) -> str | None:
    value = nic.extra.get("client-id") if isinstance(nic, Port) else None
    return str(value) if value else None


def wired(node_uuid: str, nic: Nic, members: Sequence[Port]) -> Binding:
    """The full binding. A lone port is its own one member."""
    profile: Json = {}
    if links := [port.local_link_connection for port in members if port.local_link_connection]:
        profile["local_link_information"] = links
        if isinstance(nic, Portgroup):
            profile["local_group_information"] = _group_information(nic)
    if physnet := nic.physical_network or next((p.physical_network for p in members), None):
        profile["physical_network"] = physnet
    host, vnic_type = node_uuid, BAREMETAL
    if isinstance(nic, Port) and nic.is_smartnic:
        host, vnic_type = nic.local_link_connection.get("hostname") or node_uuid, SMART_NIC
    return Binding(host, profile, vnic_type, nic.address, client_id(nic))


def _group_information(group: Portgroup) -> Json:
    return {
        "id": group.uuid,
        "name": group.name,
        "bond_mode": group.mode,
        "bond_properties": {
            key if key.startswith("bond") else f"bond_{key}": value
            for key, value in group.properties.items()
        },
    }


def differences(port: NeutronPort, wanted: Binding) -> list[str]:
    """Where the port departs from a binding, in words."""
    found = []
    if port.host != wanted.host:
        found.append("another host" if port.host else "no host")
    if port.profile != wanted.profile:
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


def next_write(port: NeutronPort, wanted: Binding, borrowed: Collection[str]) -> Json | None:
    """The body of the next PUT, or None if the port is as wanted."""
    write: Json = {}
    if wanted.mac not in (None, port.mac) or (wanted.mac is None and port.mac in borrowed):
        # Given null, Neutron makes up a new address.
        write["mac_address"] = wanted.mac
    if write or differences(port, wanted):
        # Neutron refuses a new MAC on a bound port, and ACTIVE must be the new binding's.
        if port.bound:
            return UNBIND
        write.update(request_for(wanted))
    if port.client_id != wanted.client_id and (wanted.client_id or port.client_id in borrowed):
        others = [opt for opt in port.dhcp_options if opt["opt_name"] != CLIENT_ID_OPTION]
        ours = {"opt_name": CLIENT_ID_OPTION, "opt_value": wanted.client_id}
        write["extra_dhcp_opts"] = [*others, ours]
    return write or None


def nudge(port: NeutronPort) -> Json:
    """A write that moves the revision, so that a PUT still on its way will be refused."""
    if port.bound:
        return UNBIND
    return {"binding:profile": {**port.whole_profile, NUDGE_KEY: port.revision}}
