"""The fields of a node that a request may set."""

from typing import Any

from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Field, Schema
from ironic_vif.model.records import Json

HARDWARE_INTERFACES = (
    *("bios", "boot", "console", "deploy", "firmware", "inspect", "management"),
    *("power", "raid", "rescue", "storage", "vendor"),
)
INTERFACE_LABELS = [f"{name}_interface" for name in HARDWARE_INTERFACES]

# Stored and shown, with no effect here; each with the value that it has until it is set.
LABELS: Json = {
    **dict.fromkeys([*INTERFACE_LABELS, "automated_clean", "protected_reason", "retired_reason"]),
    "disable_power_off": False,
    "network_data": {},
}

_GROUP = fields.matching(r"[A-Za-z0-9_.-]*", "at most 255 letters, digits and the signs - . _")
CONDUCTOR_GROUP = Field(lambda value: _GROUP.validate(value).lower(), _GROUP.json_schema)

# The standard traits are known by their namespaces, so that a new one needs no new release.
_TRAIT = fields.matching(
    r"(CUSTOM|COMPUTE|HW|MISC|OWNER|STORAGE)_[A-Z0-9_]+",
    "a standard trait, or CUSTOM_ with capitals, digits and _, of at most 255 characters",
)


def trait(value: Any) -> str:
    return str(_TRAIT.parse("A trait", value))


TRAITS = fields.list_of(Field(trait, _TRAIT.json_schema))

_WRITABLE: dict[str, Field] = {
    **dict.fromkeys(
        [*INTERFACE_LABELS, "driver", "network_interface", "owner", "lessee", "shard"], fields.TEXT
    ),
    **dict.fromkeys(
        ("extra", "properties", "driver_info", "instance_info", "network_data"), fields.OBJECT
    ),
    **dict.fromkeys(
        ("maintenance", "retired", "automated_clean", "disable_power_off"), fields.BOOLEAN
    ),
    "name": fields.NAME,
    "chassis_uuid": fields.UUID,
    "instance_uuid": fields.UUID,
    "instance_name": fields.text(shortest=1),
    "parent_node": fields.IDENT,
    "resource_class": fields.text(80),
    "conductor_group": CONDUCTOR_GROUP,
    "description": fields.PROSE,
    "retired_reason": fields.PROSE,
}
# Ironic takes these at creation, and then learns their true values from the hardware.
IGNORED = {
    "boot_mode": fields.TEXT,
    "secure_boot": fields.BOOLEAN,
    "console_enabled": fields.BOOLEAN,
}
NEW = Schema("NewNode", "A node", ("driver",), uuid=fields.UUID, **_WRITABLE, **IGNORED)
PATCHABLE = Schema(
    None,
    "A node",
    ("driver",),
    protected=fields.BOOLEAN,
    protected_reason=fields.PROSE,
    **_WRITABLE,
)
