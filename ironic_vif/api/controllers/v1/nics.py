"""What the controllers of ports and of portgroups share."""

from typing import TypeVar

from ironic_vif.api.access import authorization, lookup
from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.views import resource
from ironic_vif.db.queries import nics as queries
from ironic_vif.model import errors
from ironic_vif.model.records import Json, Port, Portgroup

N = TypeVar("N", Port, Portgroup)

LIST_PARAMETERS = {
    **resource.LIST_PARAMETERS,
    "node": fields.IDENT,
    "address": fields.MAC,
    "shard": fields.WORDS,
    "conductor_groups": fields.WORDS,
}
# A NIC's change is carried to its VIF, and extra.vif_port_id attaches one.
CHANGE_ERRORS = (errors.Conflict, errors.BindingFailed, errors.BindingTimedOut)


def page(context: RequestContext, view: resource.Resource[N], wanted: queries.NicFilter) -> Json:
    query = context.query
    if "node" in context.path:
        wanted.equal.append(("node_uuid", lookup.node(context).uuid))
    if ident := query.get("node_uuid") or query.get("node"):
        if not fields.canonical_uuid(ident):
            versions.require(context.minor, versions.FIELDS["nodes"], ["name"])
        wanted.equal.append(("node_uuid", lookup.find_node(context, ident).uuid))
    if "address" in query:
        wanted.equal.append(("address", query["address"]))
    wanted.shards = query.get("shard")
    if "conductor_groups" in query:
        wanted.conductor_groups = [group.lower() for group in query["conductor_groups"]] or [""]
    project = authorization.listed_project(context)
    return view.page(
        context, lambda page: queries.page(context.db, view.kind, project, wanted, page)
    )
