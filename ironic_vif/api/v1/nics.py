"""What ports and portgroups have in common."""

import contextlib
from collections.abc import Callable, Sequence
from typing import TypeVar

from oslo_log import log

from ironic_vif.api import patch, resource, versions
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import vifs
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.db import inventory, schema
from ironic_vif.db.listing import Condition
from ironic_vif.model import errors
from ironic_vif.model.keys import LEGACY_KEY
from ironic_vif.model.records import Json, Nic, Node, Port, Portgroup
from ironic_vif.rpc.rpcapi import ConductorAPI

LOG = log.getLogger(__name__)
N = TypeVar("N", Port, Portgroup)

WRITABLE = {
    "node_uuid": shapes.UUID,
    "name": shapes.NAME,
    "address": shapes.MAC,
    "physical_network": shapes.text(64, shortest=1),
    "category": shapes.text(80),
    "extra": shapes.OBJECT,
}
FILTERS = {
    "node": shapes.IDENT,
    "address": shapes.MAC,
    "shard": shapes.WORDS,
    "conductor_groups": shapes.WORDS,
}
READERS: dict[str, resource.Reader] = {
    **resource.columns("uuid node_uuid name address physical_network category extra"),
    **resource.times(),
    "internal_info": lambda nic: {},
}


def add_internal_info(call: Call, nics: Sequence[Nic], items: list[Json]) -> None:
    if "internal_info" in items[0]:
        held = inventory.vifs_on(call.db, nics)
        for nic, item in zip(nics, items, strict=True):
            item["internal_info"] = {
                f"{use}_vif_port_id": vif for use, vif in held[nic.uuid].items()
            }


def page(call: Call, kind: resource.Resource[N], filters: list[Condition]) -> Json:
    table, query, nodes = kind.table, call.query, schema.nodes
    if "node" in call.path:
        filters.append(table.c.node_uuid == call.node.uuid)
    if ident := query.get("node_uuid") or query.get("node"):
        if not shapes.canonical_uuid(ident):
            versions.require(call.minor, versions.FIELDS["nodes"], ["name"])
        filters.append(table.c.node_uuid == call.find_node(ident).uuid)
    if "address" in query:
        filters.append(table.c.address == query["address"])
    if "shard" in query:
        filters.append(inventory.on_nodes(table, nodes.c.shard.in_(query["shard"])))
    if "conductor_groups" in query:
        groups = [group.lower() for group in query["conductor_groups"]] or [""]
        filters.append(inventory.on_nodes(table, nodes.c.conductor_group.in_(groups)))
    return kind.page(call, vifs.on_listed_nodes(call, table), filters)


def _linked_node(call: Call, ident: str) -> Node:
    """A node that a body names: one that is missing makes the body wrong."""
    try:
        node = call.find_node(ident)
    except errors.NodeNotFound as missing:
        raise errors.Invalid(str(missing)) from None
    call.require(call.route.rule, node)
    return node


def _legacy_attach(call: Call, node: Node, before: Json, values: Json) -> str | None:
    """Authorise what extra.vif_port_id asks for. Returns the VIF to attach, if there is one."""
    if "extra" not in values:
        return None
    old, new = before.get(LEGACY_KEY), values["extra"].get(LEGACY_KEY)
    if new is not None:
        new = values["extra"][LEGACY_KEY] = shapes.IDENT.parse(f"extra.{LEGACY_KEY}", new)
    if new == old:
        return None
    LOG.warning("extra.%s is deprecated. Use /v1/nodes/<node>/vifs instead.", LEGACY_KEY)
    if old is not None:
        call.require("node:vif:detach", node)
    if new is not None:
        call.require("node:vif:attach", node)
        vifs.require_visible(call, node, new)
    return new  # type: ignore[no-any-return]


def _stored(call: Call, kind: type[N], uuid: str) -> N:
    nic = inventory.find(call.db, kind, "uuid", uuid)
    if nic is None:
        raise errors.NotFound(f"{kind.__name__} {uuid} was deleted by another request.")
    return nic


def create(call: Call, kind: resource.Resource[N], node_ident: str, values: Json) -> Reply:
    node = _linked_node(call, node_ident)
    blank = kind.kind()
    values = patch.with_defaults({"uuid": None, **values, "node_uuid": node.uuid}, blank)
    vif_id = _legacy_attach(call, node, {}, values)

    rpc, of_port = call.conductors.rpc, kind.kind is Port
    add = rpc.port_create if of_port else rpc.portgroup_create
    remove = rpc.port_delete if of_port else rpc.portgroup_delete
    existed = vif_id and inventory.find(call.db, kind.kind, "uuid", values["uuid"])
    try:
        call.conductors.change(
            call.caller, lambda context: add(context, node.uuid, values), attaches=vif_id
        )
    except errors.Error as failure:
        # An attach can fail after the NIC was stored, and an error must leave nothing behind.
        if vif_id and not existed and not isinstance(failure, errors.Duplicate):
            with contextlib.suppress(errors.Error):
                call.conductors.change(
                    call.caller, lambda context: remove(context, node.uuid, values["uuid"])
                )
        raise
    return kind.created(call, _stored(call, kind.kind, values["uuid"]))


def update(
    call: Call, kind: resource.Resource[N], shape: shapes.Shape, check: Callable[[N, Json], None]
) -> Json:
    """`check` is given the record and its changes, and may refuse them."""
    wanted = patch.Patch(call, shape, kind.gates)

    def attempt() -> None:
        nic = call.nic(kind.kind)
        values = patch.with_defaults(wanted.apply(lambda field: getattr(nic, field)), kind.kind())
        vif_id = _legacy_attach(call, call.node, nic.extra, values)
        if not (changes := patch.changed(nic, values)):
            return
        check(nic, changes)
        if (
            "node_uuid" in changes
            and _linked_node(call, changes["node_uuid"]).owner != call.node.owner
        ):
            raise errors.Invalid("A NIC can move only between nodes that have the same owner.")
        update = (
            ConductorAPI.port_update if isinstance(nic, Port) else ConductorAPI.portgroup_update
        )
        expected = patch.expected(nic, changes)
        call.change(
            lambda rpc, context, node: update(rpc, context, node, nic.uuid, changes, expected),
            attaches=vif_id,
        )

    patch.until_stored(call, attempt)
    return kind.show(call, _stored(call, kind.kind, call.nic(kind.kind).uuid))


def delete(call: Call, kind: type[N]) -> None:
    remove = ConductorAPI.port_delete if kind is Port else ConductorAPI.portgroup_delete

    def attempt() -> None:
        uuid = call.nic(kind).uuid
        call.change(lambda rpc, context, node: remove(rpc, context, node, uuid))

    patch.until_stored(call, attempt)
