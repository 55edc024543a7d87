"""The only way from a request to a node or a NIC. What the caller may not see is not found."""

from typing import TypeVar

from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.db import inventory
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, Node, Port, Portgroup
from ironic_vif.network import registry
from ironic_vif.neutron.client import api_client, unknown_vif
from ironic_vif.policy.access import READABLE_PORTS, SEE_NODE

R = TypeVar("R", Node, Port, Portgroup)
N = TypeVar("N", Port, Portgroup)


def authorize(context: RequestContext) -> None:
    """Apply the route's rules to the node in the path, or else to a node of the caller's."""
    if context.identity.restricted:
        names_node = context.path.keys() & {"node", "port", "portgroup"}
        target = node(context) if names_node else None
        context.granted_rule = context.identity.require(context.route.rules, target)


def reauthorize(context: RequestContext) -> None:
    """Forget the records that were read. They may have changed hands, so authorize again."""
    context.node = context.nic = None
    authorize(context)


def reauthorize_read(context: RequestContext) -> None:
    """The node may have gone to another project while a GET read it or waited on it."""
    if context.route.method == "GET" and context.node and context.identity.project:
        reauthorize(context)


def node(context: RequestContext) -> Node:
    """The node that the path names, or the node of the port or portgroup that it names."""
    if context.node is None:
        if "node" in context.path:
            context.node = find_node(context, context.path["node"])
        elif "port" in context.path:
            context.nic, context.node = find_nic(context, Port, context.path["port"])
        else:
            context.nic, context.node = find_nic(context, Portgroup, context.path["portgroup"])
    return context.node


def node_ident(context: RequestContext) -> str:
    """The path's node, to send to a conductor. It is read here only if the policy needs it."""
    unread = context.node is None and "node" in context.path and _knows_names(context)
    return context.path["node"] if unread else node(context).uuid


def nic(context: RequestContext, kind: type[N]) -> N:
    """The port or portgroup that the path names."""
    node(context)
    assert isinstance(context.nic, kind)
    return context.nic


def chassis_uuid(context: RequestContext) -> str:
    return str(fields.UUID.parse("The chassis", context.path["chassis"]))


def chassis(context: RequestContext) -> Chassis:
    found = inventory.find(context.db, Chassis, "uuid", chassis_uuid(context))
    if found is None:
        raise _missing(Chassis, chassis_uuid(context))
    return found


def find_node(context: RequestContext, ident: str) -> Node:
    found = _find(context, Node, ident)
    if found is None or not context.identity.allows(SEE_NODE, found):
        raise _missing(Node, ident)
    return found


def find_linked_node(context: RequestContext, ident: str) -> Node:
    """A node that a body names: one that is missing makes the body wrong."""
    try:
        return find_node(context, ident)
    except errors.NodeNotFound as missing:
        raise errors.Invalid(str(missing)) from None


def find_nic(context: RequestContext, kind: type[N], ident: str) -> tuple[N, Node]:
    found = _find(context, kind, ident)
    owner = _find(context, Node, found.node_uuid) if found else None
    if found is None or owner is None or not context.identity.allows(SEE_NODE, owner):
        raise _missing(kind, ident)
    return found, owner


def check_port_readable(context: RequestContext, vif_id: str, on: Node | None = None) -> None:
    """Check that a project's token can read this Neutron port, and note it for the conductor.

    Otherwise the conductor lets a project attach only the ports that the project owns.
    The VIF is for the path's node, unless `on` is another.
    """
    who = context.identity
    if not (who.token and who.project):
        return
    if registry.get((on or node(context)).network_interface).uses_neutron:
        if not api_client("attach").is_visible(who.token, vif_id):
            raise unknown_vif(vif_id)
        known = who.credentials or {}
        who.credentials = {**known, READABLE_PORTS: [*known.get(READABLE_PORTS, ()), vif_id]}


def _find(context: RequestContext, kind: type[R], ident: str) -> R | None:
    if fields.canonical_uuid(ident):
        return inventory.find(context.db, kind, "uuid", ident)
    if kind is Node and not _knows_names(context):
        return None
    found = inventory.find(context.db, kind, "name", ident)
    if found is None and context.had_suffix and context.route.path.endswith("}"):
        return inventory.find(context.db, kind, "name", f"{ident}.json")
    return found


def _knows_names(context: RequestContext) -> bool:
    return context.minor >= versions.NODE_NAMES or context.route.since == versions.ANY


def _missing(kind: type, ident: str) -> errors.NotFound:
    error = errors.NodeNotFound if kind is Node else errors.NotFound
    return error(f"{kind.__name__} {ident} could not be found.")
