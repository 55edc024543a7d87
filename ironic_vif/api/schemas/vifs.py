"""The VIF that an attach sends. A network interface may read any key, so all are let through."""

from typing import Any

from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Field, nullable
from ironic_vif.model import errors
from ironic_vif.model.records import Json

SELECTORS = ("port_uuid", "portgroup_uuid")


def _vif(value: Any) -> Json:
    if not isinstance(value, dict) or "id" not in value:
        raise errors.Invalid('The body must be a JSON object with the VIF\'s "id".')
    vif = {**value, "id": fields.IDENT.parse("id", value["id"])}
    for key in SELECTORS:
        if vif.get(key) is not None:
            vif[key] = fields.UUID.parse(key, vif[key])
    return vif


VIF_REQUEST = Field(
    _vif,
    {
        "type": "object",
        "description": "Either selector names the NIC. Other keys go to the network interface.",
        "properties": {"id": fields.IDENT, **dict.fromkeys(SELECTORS, nullable(fields.UUID))},
        "required": ["id"],
        "additionalProperties": True,
    },
    "VifRequest",
)
