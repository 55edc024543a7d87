"""Nodes: list, show, create, patch and delete."""

import re

import sqlalchemy as sa

from ironic_vif.api import patch, redaction, resource, versions
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import chassis, node_fields
from ironic_vif.api.v1.node_fields import NODES
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import accepts
from ironic_vif.conf import CONF
from ironic_vif.db import inventory, listing
from ironic_vif.db.listing import Condition
from ironic_vif.model import errors
from ironic_vif.model.records import Json, Node
from ironic_vif.model.states import ProvisionState
from ironic_vif.network import registry

_columns = NODES.table.c
_HOST_NAME = re.compile(r"[a-z0-9]([a-z0-9-]{0,61}[a-z0-9])?(\.[a-z0-9_-]{0,62}[a-z0-9])*\.?")
_RESERVED_NAMES = ("maintenance", "management", "states", "validate", "vendor_passthru")
# No node here is ever in these, but Ironic's clients may ask for them.
_OTHER_STATES = (
    *("verifying", "wait call-back", "deploy hold", "error", "cleaning", "clean wait"),
    *("clean failed", "clean hold", "inspecting", "inspect wait", "inspect failed", "rescue"),
    *("rescuing", "rescue wait", "rescue failed", "unrescuing", "unrescue failed", "servicing"),
    *("service wait", "service failed", "service hold"),
)
_EQUAL = {
    **dict.fromkeys(("driver", "resource_class", "owner", "lessee", "instance_name"), shapes.TEXT),
    **dict.fromkeys(("chassis_uuid", "instance_uuid"), shapes.UUID),
    **dict.fromkeys(("maintenance", "retired"), shapes.BOOLEAN),
    "conductor_group": node_fields.CONDUCTOR_GROUP,
    "provision_state": shapes.one_of(*ProvisionState, *_OTHER_STATES),
}


def _visible(call: Call) -> list[Condition]:
    project = call.listed_project
    if project and call.query.get("project", project) != project:
        raise errors.Forbidden("The policy lets you list only your own project's nodes.")
    project = project or call.query.get("project")
    return [inventory.of_project(NODES.table, project)] if project else []


def _filters(call: Call) -> list[Condition]:
    query = call.query
    filters = [_columns[name] == query[name] for name in _EQUAL if name in query]
    for name, column in (("associated", _columns.instance_uuid), ("sharded", _columns.shard)):
        if name in query:
            filters.append(column.is_not(None) if query[name] else column.is_(None))
    if "chassis" in call.path:
        filters.append(_columns.chassis_uuid == chassis.named_in_path(call).uuid)
    if "shard" in query:
        filters.append(_columns.shard.in_(query["shard"]))
    if "description_contains" in query:
        filters.append(listing.contains(_columns.description, query["description_contains"]))
    if "fault" in query:
        filters.append(sa.false())
    if "conductor" in query:
        hosts = node_fields.conductor_hosts(call)
        known = query["conductor"] in hosts
        filters.append(
            _columns.id % len(hosts) == hosts.index(query["conductor"]) if known else sa.false()
        )
    if "parent_node" in query:
        filters.append(_columns.parent_node == call.find_node(query["parent_node"]).uuid)
    elif not query.get("include_children") and "instance_uuid" not in query:
        # Not IS NULL, which would lead SQLite to the parents' index and past a better one.
        filters.append(sa.func.coalesce(_columns.parent_node, "") == "")
    return filters


@accepts(
    **resource.LISTING,
    **_EQUAL,
    **dict.fromkeys(("associated", "sharded", "include_children"), shapes.BOOLEAN),
    **dict.fromkeys(("conductor", "project", "description_contains"), shapes.TEXT),
    shard=shapes.WORDS,
    parent_node=shapes.IDENT,
    fault=shapes.one_of(
        "power failure", "clean failure", "rescue abort failure", "service failure"
    ),
)
def index(call: Call) -> Json:
    NODES.check_query(call)
    return NODES.page(call, _visible(call), _filters(call))


def children(call: Call) -> Json:
    conditions = [*_visible(call), _columns.parent_node == call.node.uuid]
    found = listing.page(call.db, Node, conditions, limit=CONF.api.max_limit)
    link = {"href": call.url(f"nodes?parent_node={call.node.uuid}"), "rel": "children"}
    return {"children": [child.uuid for child in found], "links": link}


@accepts(fields=shapes.WORDS)
def show(call: Call) -> Json:
    return NODES.show(call, call.node)


def checked(call: Call, values: Json, node: Node) -> Json:
    """Check what a shape alone cannot, drop secrets, and give the values as the record's fields."""
    if name := values.get("name"):
        if name in _RESERVED_NAMES:
            raise errors.Invalid(f"A node cannot be named {name}: Ironic reserves the word.")
        if call.minor < versions.FREE_NODE_NAMES and not _HOST_NAME.fullmatch(name):
            what = "A name that is no host name"
            raise errors.Invalid(versions.needs(what, versions.FREE_NODE_NAMES, call.minor))
    if "network_interface" in values and values["network_interface"] is None:
        values["network_interface"] = registry.default_name()
    for field, enabled in (
        ("driver", CONF.enabled_hardware_types),
        ("network_interface", registry.enabled()),
    ):
        if field in values and values[field] not in enabled:
            raise errors.Invalid(
                f"The {field} {shapes.quoted([values[field]])} is not enabled. "
                f"These are: {', '.join(sorted(enabled))}."
            )
    if values.get("parent_node"):
        values["parent_node"] = _parent(
            call, values["parent_node"], values.get("owner", node.owner), node
        )
    for field in values.keys() & redaction.FIELDS:
        values[field] = redaction.without_secrets(values[field])
    return patch.with_defaults(node_fields.as_stored(values, node.labels), Node())


def _parent(call: Call, ident: str, owner: str | None, child: Node) -> str:
    try:
        parent = call.find_node(ident)
    except errors.NodeNotFound as missing:
        raise errors.Invalid(str(missing)) from None
    if parent.owner != owner:
        raise errors.Invalid("A node and its parent must have the same owner.")
    ancestor: Node | None = parent
    seen = {child.uuid}
    while ancestor:
        if ancestor.uuid in seen:
            raise errors.Invalid("A node cannot be its own ancestor.")
        seen.add(ancestor.uuid)
        above = ancestor.parent_node
        ancestor = inventory.find(call.db, Node, "uuid", above) if above else None
    return parent.uuid


def _require_self_service(call: Call, rule: str, node: Node | None) -> None:
    if not CONF.api.project_admin_can_manage_own_nodes:
        call.require(rule, node)


def new_node(call: Call, body: object) -> Node:
    """The record that a creation request describes, checked but not stored."""
    given = node_fields.NEW.parse(body)
    values = {k: v for k, v in given.items() if v is not None and k not in node_fields.IGNORED}
    versions.require(call.minor, NODES.gates, [k for k, v in values.items() if v != ""])
    if call.identity.scope and not call.allowed("node:create"):
        _require_self_service(call, "node:create", None)
        if values.setdefault("owner", call.identity.scope) != call.identity.scope:
            raise errors.Invalid("A project can create only nodes that it owns itself.")
    values.setdefault("network_interface", None)
    values.setdefault("resource_class", CONF.default_resource_class)
    node = Node(**checked(call, values, Node()))
    if call.minor < versions.ENROLL_STATE:
        node.provision_state = ProvisionState.AVAILABLE
    return node


def create(call: Call) -> Reply:
    node = new_node(call, call.body)
    inventory.create(call.db, node)
    return NODES.created(call, node)


def _changes(call: Call, wanted: patch.Patch) -> Json:
    node = call.node
    for field in wanted.fields or ["description"]:
        call.require(node_fields.update_rule(field), node)
    values = wanted.apply(lambda field: node_fields.READERS[field](node))
    if values.get("automated_clean") is False:
        call.require("node:disable_cleaning", node)
    if "owner" in values and values["owner"] != node.owner:
        active = node.provision_state == ProvisionState.ACTIVE
        if active and not call.allowed("node:update_owner_provisioned", node):
            raise errors.WrongState(
                f"The owner of node {node.uuid} cannot change while it is active."
            )
    if values.get("chassis_uuid", "") is None and node.chassis_uuid:
        versions.require(
            call.minor, {"Leaving a chassis": versions.UNSET_CHASSIS}, ["Leaving a chassis"]
        )
    if call.query.get("reset_interfaces"):
        if "driver" not in values:
            raise errors.Invalid("reset_interfaces needs a patch that sets the driver.")
        values = {**dict.fromkeys([*node_fields.INTERFACE_LABELS, "network_interface"]), **values}
    shown_name = (values.get("instance_info") or {}).get("display_name")
    if isinstance(shown_name, str) and shown_name and not node.instance_name:
        values.setdefault("instance_name", shown_name[:255])
    return patch.changed(node, checked(call, values, node))


@accepts(reset_interfaces=shapes.BOOLEAN)
def update(call: Call) -> Json:
    NODES.check_query(call)
    wanted = patch.Patch(call, node_fields.PATCHABLE, NODES.gates)
    wanted.operations = [op for op in wanted.operations if not redaction.names_secret(op["path"])]

    def attempt() -> None:
        if changes := _changes(call, wanted):
            # The policy's verdict rests on the owner and the lessee.
            before = patch.expected(call.node, [*changes, "owner", "lessee"])
            call.change(lambda rpc, context, node: rpc.node_update(context, node, changes, before))

    patch.until_stored(call, attempt)
    return NODES.show(call, inventory.find(call.db, Node, "uuid", call.node.uuid) or call.node)


def delete(call: Call) -> None:
    _require_self_service(call, "node:delete", call.node)
    call.change(lambda rpc, context, node: rpc.node_delete(context, node))
