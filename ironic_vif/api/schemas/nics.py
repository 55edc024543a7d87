"""The fields of a port and of a portgroup that a request may set."""

from typing import Any

from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Field, Schema
from ironic_vif.model import addresses, links
from ironic_vif.model.records import Json

_LINK_KEYS = {
    **dict.fromkeys(
        ("port_id", "switch_id", "switch_info", "hostname", *sorted(links.VTEP_KEYS)), fields.TEXT
    ),
    "network_type": fields.one_of("managed", "unmanaged"),
}
_LINK = Schema(None, "local_link_connection", **_LINK_KEYS)


def _link(value: Any) -> Json:
    link = _LINK.validate(value)
    if None in link.values():
        raise ValueError("must hold only strings")
    if link and not links.is_whole(link):
        raise ValueError(
            "needs port_id with switch_id, switch_info or hostname, or else network_type unmanaged"
        )
    if len(links.VTEP_KEYS & link.keys()) == 1:
        raise ValueError("needs both vtep-logical-switch and vtep-physical-switch, or neither")
    if "switch_id" in link:
        link["switch_id"] = addresses.switch_id(link["switch_id"])
    return link


def _bond_mode(value: Any) -> Any:
    return fields.TEXT.validate(str(value) if type(value) is int else value)


_SHARED = {
    "node_uuid": fields.UUID,
    "name": fields.NAME,
    "address": fields.MAC,
    "physical_network": fields.text(64, shortest=1),
    "category": fields.text(80),
    "extra": fields.OBJECT,
}
PORT_FIELDS = {
    **_SHARED,
    **dict.fromkeys(
        ("pxe_enabled", "is_smartnic", "available_for_dynamic_portgroup"), fields.BOOLEAN
    ),
    "portgroup_uuid": fields.UUID,
    "local_link_connection": Field(
        _link, {**_LINK.json_schema, "properties": _LINK_KEYS}, "LocalLinkConnection"
    ),
    "description": fields.TEXT,
    "vendor": fields.text(32),
}
PORTGROUP_FIELDS = {
    **_SHARED,
    "mode": Field(
        _bond_mode, {"anyOf": [fields.TEXT, int], "description": "A bond mode, or its number."}
    ),
    "properties": fields.OBJECT,
    "standalone_ports_supported": fields.BOOLEAN,
}

NEW_PORT = Schema(
    "NewPort", "A port", ("address",), uuid=fields.UUID, node_ident=fields.IDENT, **PORT_FIELDS
)
PATCHABLE_PORT = Schema(None, "A port", ("address", "node_uuid"), **PORT_FIELDS)
NEW_PORTGROUP = Schema(
    "NewPortgroup", "A portgroup", ("node_uuid",), uuid=fields.UUID, **PORTGROUP_FIELDS
)
PATCHABLE_PORTGROUP = Schema(None, "A portgroup", ("node_uuid", "mode"), **PORTGROUP_FIELDS)
