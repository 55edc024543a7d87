"""What the columns of a cabling sheet mean."""

import re
from typing import NamedTuple

from ironic_vif.client.inventory import fields


class Column(NamedTuple):
    # "node", "portgroup", "port" or "link"
    part: str
    field: str
    convert: fields.Convert


# In the order in which they are exported.
COLUMNS: dict[str, Column] = {
    "node": Column("node", "name", fields.word),
    "mac": Column("port", "address", fields.mac),
    "physical_network": Column("port", "physical_network", fields.word),
    "switch_id": Column("link", "switch_id", fields.switch_id),
    "switch_info": Column("link", "switch_info", fields.word),
    "port_id": Column("link", "port_id", fields.word),
    "portgroup": Column("portgroup", "local_name", fields.word),
    "pxe_enabled": Column("port", "pxe_enabled", fields.flag),
    "rack": Column("node", "rack", fields.word),
    "link_hostname": Column("link", "hostname", fields.word),
    "link_network_type": Column("link", "network_type", fields.word),
}
for _part, _known in (
    ("port", fields.PORT),
    ("portgroup", fields.PORTGROUP),
    ("node", fields.NODE),
):
    for _field, _convert in _known.items():
        _column = Column(_part, _field, _convert)
        if _column not in COLUMNS.values():
            COLUMNS[f"{_part}_{_field}"] = _column

_SYNONYMS = {
    "node": "node_name host host_name server server_name machine machine_name",
    "mac": "mac_address mac_addr nic_mac nic_mac_address port_mac host_mac server_mac "
    "hw_address hw_addr hardware_address ethernet_address physical_address port_address",
    "physical_network": "physnet physical_net physical_network_name provider_network",
    "switch_id": "switch_mac switch_mac_address switch_chassis_id chassis_id lldp_chassis_id",
    "switch_info": "switch_name switch_hostname tor tor_switch",
    "port_id": "switch_port switch_port_id switch_port_name switch_interface remote_port",
    "portgroup": "bond bond_name bond_id lag lag_name port_channel",
    "pxe_enabled": "pxe pxe_boot",
    "rack": "rack_name rack_id cabinet",
    "port_name": "",
    "port_is_smartnic": "is_smartnic smartnic",
    "portgroup_mode": "bond_mode bonding_mode lag_mode",
    "portgroup_address": "portgroup_mac bond_mac bond_address",
    "node_uuid": "node_id",
    "node_driver": "driver",
    "node_network_interface": "network_interface",
    "node_resource_class": "resource_class",
    "node_conductor_group": "conductor_group",
}
_BY_SPELLING = {
    spelling.replace("_", ""): name
    for name in COLUMNS
    for spelling in (name, *_SYNONYMS.get(name, "").split())
}
# These mean something else in a sheet that has the column under a clearer name.
_VAGUE = {
    "name": "node",
    "device": "node",
    "devicename": "node",
    "address": "mac",
    "switch": "switch_info",
    "port": "port_id",
    "uuid": "node_uuid",
}


def _spelling(cell: str) -> str:
    return re.sub(r"\(.*?\)|\[.*?\]|[\W_]", "", cell[:100]).lower()


def may_be_node(cell: str) -> bool:
    """Whether a column with this title could hold the nodes' names, or as well their NICs'."""
    return _VAGUE.get(_spelling(cell)) == "node"


def name_columns(header: list[str]) -> list[str | None]:
    """The name in COLUMNS of each cell of a header row; None if it has none."""
    spellings = list(map(_spelling, header))
    names = [_BY_SPELLING.get(spelling) for spelling in spellings]
    for vague, meaning in _VAGUE.items():
        if vague in spellings and meaning not in names:
            if vague == "port" and not {"switch_id", "switch_info"} & set(names):
                continue
            names[spellings.index(vague)] = meaning
    return names
