"""What a request may set about a node's network."""

from typing import Any

from wsme.types import Unset, list_attributes, wsattr

from ironic_vif.api import fields
from ironic_vif.api.types import Body, Field, Schema
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.model.states import Target

_DHCP_OPTION = Schema(
    None,
    "A DHCP option",
    ("opt_name", "opt_value"),
    opt_name=fields.text(64, shortest=1),
    opt_value=fields.TEXT,
    ip_version=Field(fields.whole_number(4, 6).validate, {"type": "integer", "enum": [4, 6]}),
)
_RECORD = Schema(
    None,
    "An item of vifs",
    ("id",),
    id=fields.IDENT,
    port_uuid=fields.UUID,
    portgroup_uuid=fields.UUID,
)


def _given(values: Json) -> Json:
    return {name: value for name, value in values.items() if value not in (None, Unset)}


def _dhcp_option(item: Any) -> Json:
    option = _given(_DHCP_OPTION.validate(item))
    if option.get("ip_version") == 5:
        raise errors.Invalid("ip_version must be 4 or 6.")
    return option


def _record(item: Any) -> Json:
    record = _given(_RECORD.validate(item))
    if len(record) != 2:
        raise errors.Invalid("An item of vifs must have either port_uuid or portgroup_uuid.")
    return record


TARGET = fields.one_of(*Target)
RECORDS = fields.list_of(Field(_record, _RECORD.json_schema, "VifRecord"))


class NetworkSettings(Body):
    """At least one of these. `vifs` sets the records of a node that is not managed."""

    target = wsattr(TARGET)
    dhcp_options = wsattr(
        fields.list_of(Field(_dhcp_option, _DHCP_OPTION.json_schema, "DhcpOption"))
    )
    managed = wsattr(fields.BOOLEAN)
    vifs = wsattr(RECORDS)

    def given(self) -> Json:
        names = [attribute.key for attribute in list_attributes(NetworkSettings)]
        settings = _given({name: getattr(self, name) for name in names})
        if not settings:
            raise errors.Invalid(f"The body must have one of: {', '.join(names)}.")
        return settings
