"""Create, patch and delete a port or a portgroup, through a conductor."""

import contextlib
from collections.abc import Callable
from typing import TypeVar

from oslo_log import log

from ironic_vif.api.access import lookup
from ironic_vif.api.changes import patch
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.db import inventory
from ironic_vif.model import errors
from ironic_vif.model.keys import LEGACY_KEY
from ironic_vif.model.records import Json, Node, Port, Portgroup
from ironic_vif.rpc.messages import NicKind
from ironic_vif.rpc.rpcapi import ConductorAPI

LOG = log.getLogger(__name__)
N = TypeVar("N", Port, Portgroup)

_KIND: dict[type, NicKind] = {Port: "port", Portgroup: "portgroup"}
_NOT_STORED = (errors.Duplicate, errors.Forbidden)


def create(context: RequestContext, kind: type[N], node_ident: str, values: Json) -> N:
    node, change = lookup.find_linked_node(context, node_ident), context.conductors.change
    values = patch.with_defaults({"uuid": None, **values, "node_uuid": node.uuid}, kind())
    vif_id = _legacy_attach(context, node, {}, values)
    existed = vif_id and inventory.find(context.db, kind, "uuid", values["uuid"])
    try:
        change(
            context.caller, ConductorAPI.nic_create, node.uuid, _KIND[kind], values, attaches=vif_id
        )
    except errors.Error as failure:
        # An attach can fail after the NIC was stored, and an error must leave nothing behind.
        if vif_id and not existed and not isinstance(failure, _NOT_STORED):
            with contextlib.suppress(errors.Error):
                change(
                    context.caller, ConductorAPI.nic_delete, node.uuid, _KIND[kind], values["uuid"]
                )
        raise
    return _stored(context, kind, values["uuid"])


def update(
    context: RequestContext,
    kind: type[N],
    wanted: patch.Patch,
    check: Callable[[N, Json], None] | None = None,
) -> N:
    """`check` is given the record and its changes, and may refuse them."""

    def attempt() -> None:
        node, nic = lookup.node(context), lookup.nic(context, kind)
        values = patch.with_defaults(wanted.apply(lambda field: getattr(nic, field)), kind())
        vif_id = _legacy_attach(context, node, nic.extra, values)
        if not (changes := patch.changed(nic, values)):
            return
        if check:
            check(nic, changes)
        before = patch.expected(nic, changes)
        context.conductors.change(
            context.caller,
            ConductorAPI.nic_update,
            node.uuid,
            _KIND[kind],
            nic.uuid,
            changes,
            before,
            attaches=vif_id,
        )

    patch.until_stored(context, attempt)
    return _stored(context, kind, lookup.nic(context, kind).uuid)


def delete(context: RequestContext, kind: type[N]) -> None:
    def attempt() -> None:
        nic = lookup.nic(context, kind)
        context.conductors.change(
            context.caller, ConductorAPI.nic_delete, nic.node_uuid, _KIND[kind], nic.uuid
        )

    patch.until_stored(context, attempt)


def _legacy_attach(context: RequestContext, node: Node, before: Json, values: Json) -> str | None:
    """The VIF that extra.vif_port_id asks to attach, if there is one."""
    if "extra" not in values:
        return None
    old: str | None = before.get(LEGACY_KEY)
    new: str | None = values["extra"].get(LEGACY_KEY)
    if new is not None:
        new = values["extra"][LEGACY_KEY] = fields.IDENT.parse(f"extra.{LEGACY_KEY}", new)
    if new == old:
        return None
    LOG.warning("extra.%s is deprecated. Use /v1/nodes/<node>/vifs instead.", LEGACY_KEY)
    if new is not None:
        lookup.check_port_readable(context, new, node)
    return new


def _stored(context: RequestContext, kind: type[N], uuid: str) -> N:
    nic = inventory.find(context.db, kind, "uuid", uuid)
    if nic is None:
        raise errors.NotFound(f"{kind.__name__} {uuid} was deleted by another request.")
    return nic
