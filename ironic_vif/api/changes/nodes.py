"""Create and patch a node: the checks that need the caller, the options or other nodes."""

import dataclasses
import re
from typing import Any

from ironic_vif.api.access import lookup
from ironic_vif.api.changes import patch, redaction
from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import nodes as schemas
from ironic_vif.api.schemas.types import quoted
from ironic_vif.api.views.nodes import ATTRIBUTES, NODES
from ironic_vif.conf import CONF, neutron
from ironic_vif.db import inventory
from ironic_vif.model import errors
from ironic_vif.model.keys import NODE_OPTIONS
from ironic_vif.model.records import Json, Node
from ironic_vif.model.states import ProvisionState
from ironic_vif.network import registry, saving
from ironic_vif.policy import changes as allowed
from ironic_vif.policy.access import SEE_NODE
from ironic_vif.rpc.rpcapi import ConductorAPI

_HOST_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9_-]{0,62}[a-z0-9])*\.?")
_RESERVED_NAMES = ("maintenance", "management", "states", "validate", "vendor_passthru")


def create(context: RequestContext, given: Json) -> Node:
    """A new node holds no VIF and cannot have changed, so it is stored without a conductor."""
    identity = context.identity
    values = {k: v for k, v in given.items() if v is not None and k not in schemas.IGNORED}
    versions.require(context.minor, NODES.field_versions, [k for k, v in values.items() if v != ""])
    if identity.scope and not identity.allows("node:create", None):
        _require_self_service(context, "node:create", None)
        if values.setdefault("owner", identity.scope) != identity.scope:
            raise errors.Invalid("A project can create only nodes that it owns itself.")
    values.setdefault("network_interface", None)
    values.setdefault("resource_class", CONF.default_resource_class)
    node = Node(**checked(context, values, Node()))
    allowed.driver_info(identity, node, {}, node.driver_info)
    if context.minor < versions.ENROLL_STATE:
        node.provision_state = ProvisionState.AVAILABLE
    saving.create(context.db, node, context.caller)
    return node


def update(context: RequestContext, operations: list[Json]) -> Node:
    wanted = patch.Patch(context, operations, schemas.PATCHABLE, NODES.field_versions)
    wanted.operations = [op for op in operations if not redaction.names_secret(op["path"])]

    def attempt() -> Json:
        node = lookup.node(context)
        try:
            changes = _changes(context, node, wanted)
        except errors.Invalid:
            # Ask the policy first: why a patch fails may reveal fields that the caller cannot read.
            _send(context, node, wanted, {})
            raise
        _send(context, node, wanted, changes)
        return changes

    changes = patch.until_stored(context, attempt)
    node = lookup.node(context)
    now = inventory.find(context.db, Node, "uuid", node.uuid)
    still_theirs = now and context.identity.allows(SEE_NODE, now)
    return now if now and still_theirs else dataclasses.replace(node, **changes)


def _send(context: RequestContext, node: Node, wanted: patch.Patch, changes: Json) -> None:
    """Even a patch that changes nothing is the policy's to refuse."""
    if changes or context.identity.restricted:
        # The owner must not have changed either, since a parent must have the same one.
        before = patch.expected(node, [*changes, "owner"])
        context.conductors.change(
            context.caller, ConductorAPI.node_update, node.uuid, wanted.fields, changes, before
        )


def delete(context: RequestContext) -> None:
    node = lookup.node(context)
    _require_self_service(context, "node:delete", node)
    context.conductors.change(context.caller, ConductorAPI.node_delete, node.uuid)


def checked(context: RequestContext, values: Json, node: Node) -> Json:
    """Check what a schema alone cannot, drop secrets, and give the record's fields."""
    if name := values.get("name"):
        if name in _RESERVED_NAMES:
            raise errors.Invalid(f"A node cannot be named {name}: Ironic reserves the word.")
        if context.minor < versions.FREE_NODE_NAMES and not _HOST_NAME.fullmatch(name):
            what = "A name that is no host name"
            raise errors.Invalid(versions.needs(what, versions.FREE_NODE_NAMES, context.minor))
    if "network_interface" in values and values["network_interface"] is None:
        values["network_interface"] = registry.default_name()
    for field, enabled in (
        ("driver", CONF.enabled_hardware_types),
        ("network_interface", registry.enabled()),
    ):
        if field in values and values[field] not in enabled:
            raise errors.Invalid(
                f"The {field} {quoted([values[field]])} is not enabled. "
                f"These are: {', '.join(sorted(enabled))}."
            )
    if values.get("parent_node"):
        values["parent_node"] = _parent(
            context, values["parent_node"], values.get("owner", node.owner), node
        )
    if "driver_info" in values:
        _check_overrides(values["driver_info"] or {}, node)
    for field in values.keys() & redaction.FIELDS:
        values[field] = redaction.without_secrets(values[field])
    return patch.with_defaults(_as_stored(values, node.labels), Node())


def _check_overrides(driver_info: Json, node: Node) -> None:
    for name in NODE_OPTIONS:
        if (value := driver_info.get(name)) not in (None, "", node.driver_info.get(name)):
            neutron.parse_override(name, value)


def _as_stored(values: Json, labels: Json) -> Json:
    """Gather the label fields, laid over the present labels, in the record's one field for them."""
    stored: dict[str, Any] = {k: v for k, v in values.items() if k not in schemas.LABELS}
    if len(stored) < len(values):
        merged = {**labels, **{k: v for k, v in values.items() if k in schemas.LABELS}}
        stored["labels"] = {k: v for k, v in merged.items() if v is not None}
    return stored


def _parent(context: RequestContext, ident: str, owner: str | None, child: Node) -> str:
    parent = lookup.find_linked_node(context, ident)
    if parent.owner != owner:
        raise errors.Invalid("A node and its parent must have the same owner.")
    ancestor: Node | None = parent
    seen = {child.uuid}
    while ancestor:
        if ancestor.uuid in seen:
            raise errors.Invalid("A node cannot be its own ancestor.")
        seen.add(ancestor.uuid)
        above = ancestor.parent_node
        ancestor = inventory.find(context.db, Node, "uuid", above) if above else None
    return parent.uuid


def _require_self_service(context: RequestContext, rule: str, node: Node | None) -> None:
    if not CONF.api.project_admin_can_manage_own_nodes:
        context.identity.require(rule, node)


def _changes(context: RequestContext, node: Node, wanted: patch.Patch) -> Json:
    values = wanted.apply(lambda field: ATTRIBUTES[field].read(node))
    leaves_chassis = values.get("chassis_uuid", "") is None and node.chassis_uuid
    if leaves_chassis and context.minor < versions.UNSET_CHASSIS:
        refusal = versions.needs("Leaving a chassis", versions.UNSET_CHASSIS, context.minor)
        raise errors.NotAcceptable(refusal)
    if context.query.get("reset_interfaces"):
        if "driver" not in values:
            raise errors.Invalid("reset_interfaces needs a patch that sets the driver.")
        values = {**dict.fromkeys([*schemas.INTERFACE_LABELS, "network_interface"]), **values}
    shown_name = (values.get("instance_info") or {}).get("display_name")
    if isinstance(shown_name, str) and shown_name and not node.instance_name:
        values.setdefault("instance_name", shown_name[:255])
    return patch.changed(node, checked(context, values, node))
