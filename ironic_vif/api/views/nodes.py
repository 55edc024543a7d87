"""A node, with every field that Ironic's has."""

from collections.abc import Sequence

from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.nodes import LABELS, PATCHABLE
from ironic_vif.api.schemas.types import document, enum, nullable
from ironic_vif.api.views import attributes
from ironic_vif.api.views.attributes import Attribute
from ironic_vif.api.views.resource import Resource
from ironic_vif.db import cluster
from ironic_vif.model.records import Json, Node
from ironic_vif.model.states import ProvisionState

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
_STATES = (
    *("provision_state", "target_provision_state", "provision_updated_at", "last_error"),
    *("power_state", "target_power_state", "console_enabled", "raid_config"),
    *("target_raid_config", "boot_mode", "secure_boot"),
)


def _label(name: str) -> Attribute:
    return Attribute(
        lambda node: node.labels.get(name, LABELS[name]), nullable(PATCHABLE.fields[name])
    )


ATTRIBUTES = {
    **attributes.stored(
        Node,
        "uuid name driver network_interface chassis_uuid instance_uuid instance_name "
        "resource_class owner lessee description conductor_group shard parent_node maintenance "
        "maintenance_reason protected retired extra properties driver_info instance_info traits",
    ),
    # Microversion 1.1 shows available as null.
    "provision_state": Attribute(
        lambda node: node.provision_state, nullable(enum(*ProvisionState))
    ),
    **attributes.stored(Node, "last_error"),
    **attributes.times("created_at updated_at provision_updated_at"),
    **{name: _label(name) for name in LABELS},
    **dict.fromkeys(_ALWAYS_NULL.split(), attributes.NULL),
    **dict.fromkeys(_ALWAYS_EMPTY.split(), Attribute(lambda node: {}, {"type": "object"})),
    "console_enabled": Attribute(lambda node: False, bool),
    "target_provision_state": Attribute(
        lambda node: _HEADING_FOR.get(node.provision_state), nullable(str)
    ),
    "conductor": Attribute(lambda node: None, nullable(str)),
}


def conductor_hosts(context: RequestContext) -> list[str]:
    """Any conductor serves any node. Ironic's clients expect one, so the node's id picks it."""
    return sorted({run.host for run in cluster.alive(context.db)})


def _finish(context: RequestContext, nodes: Sequence[Node], items: list[Json]) -> None:
    hosts = conductor_hosts(context) if "conductor" in items[0] else []
    guarded = [field for field in _GUARDED if field in items[0]]
    if guarded and context.identity.allows("node:get:filter_threshold", None):
        guarded = []
    for node, item in zip(nodes, items, strict=True):
        if hosts:
            item["conductor"] = hosts[(node.id or 0) % len(hosts)]
        if context.minor < versions.AVAILABLE_STATE and item.get("provision_state") == "available":
            item["provision_state"] = None
        for field in guarded:
            if not context.identity.allows(f"node:get:{field}", node):
                notice = f"** Redacted: this needs the rule baremetal:node:get:{field}. **"
                item[field] = {"content": notice} if field == "driver_info" else notice


NODES = Resource(
    "nodes",
    Node,
    ATTRIBUTES,
    summary="uuid name instance_uuid maintenance power_state provision_state",
    children="ports portgroups states volume",
    finish=_finish,
)
STATES = document(
    "NodeStates", NODES.field_versions, **{name: ATTRIBUTES[name].type for name in _STATES}
)


def states(context: RequestContext, node: Node) -> Json:
    shown = [name for name in _STATES if context.minor >= NODES.field_versions.get(name, 0)]
    item = {name: ATTRIBUTES[name].read(node) for name in shown}
    _finish(context, [node], [item])
    return item
