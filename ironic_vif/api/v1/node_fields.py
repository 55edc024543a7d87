"""A node's fields: how each is read, what it may hold, and which rule guards a change."""

from collections.abc import Sequence
from typing import Any

from ironic_vif.api import resource, versions
from ironic_vif.api.call import Call
from ironic_vif.api.web import shapes
from ironic_vif.db import cluster
from ironic_vif.model.records import Json, Node
from ironic_vif.model.states import ProvisionState

HARDWARE_INTERFACES = (
    *("bios", "boot", "console", "deploy", "firmware", "inspect", "management"),
    *("power", "raid", "rescue", "storage", "vendor"),
)
INTERFACE_LABELS = [f"{name}_interface" for name in HARDWARE_INTERFACES]
PROSE = shapes.text(4096)

# Stored and shown, with no effect here; each with the value that it has until it is set.
LABELS: Json = {
    **dict.fromkeys([*INTERFACE_LABELS, "automated_clean", "protected_reason", "retired_reason"]),
    "disable_power_off": False,
    "network_data": {},
}
# What Ironic learns from hardware.
_ALWAYS_NULL = (
    "allocation_uuid boot_mode fault health inspection_finished_at inspection_started_at "
    "power_state reservation secure_boot target_power_state"
)
_ALWAYS_EMPTY = (
    "clean_step deploy_step driver_internal_info raid_config service_step target_raid_config"
)
_HEADING_FOR = {
    ProvisionState.DEPLOYING.value: "active",
    ProvisionState.DEPLOY_FAILED.value: "active",
    ProvisionState.ADOPTING.value: "active",
    ProvisionState.ADOPT_FAILED.value: "active",
    ProvisionState.DELETING.value: "available",
}
_GUARDED = ("last_error", "driver_info")


def _label(name: str) -> resource.Reader:
    return lambda node: node.labels.get(name, LABELS[name])


READERS: dict[str, resource.Reader] = {
    **resource.columns(
        "uuid name driver network_interface chassis_uuid instance_uuid instance_name "
        "resource_class owner lessee description conductor_group shard parent_node maintenance "
        "maintenance_reason protected retired extra properties driver_info instance_info traits "
        "provision_state last_error"
    ),
    **resource.times("created_at updated_at provision_updated_at"),
    **{name: _label(name) for name in LABELS},
    **dict.fromkeys(_ALWAYS_NULL.split(), resource.nothing),
    **dict.fromkeys(_ALWAYS_EMPTY.split(), lambda node: {}),
    "console_enabled": lambda node: False,
    "target_provision_state": lambda node: _HEADING_FOR.get(node.provision_state),
    "conductor": lambda node: None,
}


def conductor_hosts(call: Call) -> list[str]:
    """Any conductor serves any node. Ironic's clients expect one, so the node's id picks it."""
    return sorted({run.host for run in cluster.alive(call.db)})


def finish(call: Call, nodes: Sequence[Node], items: list[Json]) -> None:
    hosts = conductor_hosts(call) if "conductor" in items[0] else []
    guarded = [field for field in _GUARDED if field in items[0]]
    if guarded and call.allowed("node:get:filter_threshold"):
        guarded = []
    for node, item in zip(nodes, items, strict=True):
        if hosts:
            item["conductor"] = hosts[(node.id or 0) % len(hosts)]
        if call.minor < versions.AVAILABLE_STATE and item.get("provision_state") == "available":
            item["provision_state"] = None
        for field in guarded:
            if not call.allowed(f"node:get:{field}", node):
                notice = f"** Redacted: this needs the rule baremetal:node:get:{field}. **"
                item[field] = {"content": notice} if field == "driver_info" else notice


NODES = resource.Resource(
    "nodes",
    Node,
    READERS,
    summary="uuid name instance_uuid maintenance power_state provision_state",
    children="ports portgroups states volume",
    finish=finish,
)

_GROUP = shapes.matching(
    r"[A-Za-z0-9_.-]{0,255}", "at most 255 letters, digits and the signs - . _"
)
CONDUCTOR_GROUP = shapes.Kind(lambda value: _GROUP.validate(value).lower())

_WRITABLE: dict[str, shapes.Kind] = {
    **dict.fromkeys(
        [*INTERFACE_LABELS, "driver", "network_interface", "owner", "lessee", "shard"], shapes.TEXT
    ),
    **dict.fromkeys(
        ("extra", "properties", "driver_info", "instance_info", "network_data"), shapes.OBJECT
    ),
    **dict.fromkeys(
        ("maintenance", "retired", "automated_clean", "disable_power_off"), shapes.BOOLEAN
    ),
    "name": shapes.NAME,
    "chassis_uuid": shapes.UUID,
    "instance_uuid": shapes.UUID,
    "instance_name": shapes.text(shortest=1),
    "parent_node": shapes.IDENT,
    "resource_class": shapes.text(80),
    "conductor_group": CONDUCTOR_GROUP,
    "description": PROSE,
    "retired_reason": PROSE,
}
# Ironic takes these at creation, and then learns their true values from the hardware.
IGNORED = {
    "boot_mode": shapes.TEXT,
    "secure_boot": shapes.BOOLEAN,
    "console_enabled": shapes.BOOLEAN,
}
NEW = shapes.Shape("A node", ("driver",), uuid=shapes.UUID, **_WRITABLE, **IGNORED)
PATCHABLE = shapes.Shape(
    "A node", ("driver",), protected=shapes.BOOLEAN, protected_reason=PROSE, **_WRITABLE
)

_OWN_RULE = (
    "driver_info properties chassis_uuid instance_uuid lessee owner network_data conductor_group "
    "name retired shard parent_node disable_power_off"
)
_UPDATE_RULES = {
    **{field: f"node:update:{field}" for field in _OWN_RULE.split()},
    **dict.fromkeys(
        [*INTERFACE_LABELS, "network_interface", "driver"], "node:update:driver_interfaces"
    ),
    "instance_info": "node:update_instance_info",
    "instance_name": "node:update_instance_info",
    "extra": "node:update_extra",
    "retired_reason": "node:update:retired",
}


def update_rule(field: str) -> str:
    return _UPDATE_RULES.get(field, "node:update")


def as_stored(values: Json, labels: Json) -> Json:
    """Gather the label fields, laid over the present labels, in the record's one field for them."""
    stored: dict[str, Any] = {k: v for k, v in values.items() if k not in LABELS}
    if len(stored) < len(values):
        merged = {**labels, **{k: v for k, v in values.items() if k in LABELS}}
        stored["labels"] = {k: v for k, v in merged.items() if v is not None}
    return stored
