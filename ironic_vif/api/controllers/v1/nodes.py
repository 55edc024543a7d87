"""Nodes, and the tree of paths below a node."""

from ironic_vif.api.access import authorization, lookup
from ironic_vif.api.changes import nodes as changes
from ironic_vif.api.changes.patch import JSON_PATCH
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request import paging
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas import nodes as schemas
from ironic_vif.api.schemas.types import array, document
from ironic_vif.api.views import attributes, resource
from ironic_vif.api.views.nodes import NODES, conductor_hosts
from ironic_vif.db.queries import nodes as queries
from ironic_vif.model import errors
from ironic_vif.model.records import Json
from ironic_vif.model.states import ProvisionState

# No node here is ever in these, but Ironic's clients may ask for them.
_OTHER_STATES = (
    *("verifying", "wait call-back", "deploy hold", "error", "cleaning", "clean wait"),
    *("clean failed", "clean hold", "inspecting", "inspect wait", "inspect failed", "rescue"),
    *("rescuing", "rescue wait", "rescue failed", "unrescuing", "unrescue failed", "servicing"),
    *("service wait", "service failed", "service hold"),
)
_EQUAL = {
    **dict.fromkeys(("driver", "resource_class", "owner", "lessee", "instance_name"), fields.TEXT),
    **dict.fromkeys(("chassis_uuid", "instance_uuid"), fields.UUID),
    **dict.fromkeys(("maintenance", "retired"), fields.BOOLEAN),
    "conductor_group": schemas.CONDUCTOR_GROUP,
    "provision_state": fields.one_of(*ProvisionState, *_OTHER_STATES),
}
_IS_SET = {"associated": "instance_uuid", "sharded": "shard"}
_FILTERS = {
    **_EQUAL,
    **dict.fromkeys((*_IS_SET, "include_children"), fields.BOOLEAN),
    **dict.fromkeys(("conductor", "project", "description_contains"), fields.TEXT),
    "shard": fields.WORDS,
    "parent_node": fields.IDENT,
    "fault": fields.one_of(
        "power failure", "clean failure", "rescue abort failure", "service failure"
    ),
}
_CHILDREN = document("Children", children=array(str), links=attributes.LINK)


class NodeListController(Controller):
    @expose(
        NODES.page_type,
        rule=authorization.list_rules("node"),
        query={**resource.LIST_PARAMETERS, **_FILTERS},
    )
    def get(self, context: RequestContext) -> Json:
        """List nodes."""
        NODES.check_query(context)
        project, wanted = _project(context), _filter(context)
        return NODES.page(context, lambda page: queries.page(context.db, project, wanted, page))


class NodesController(NodeListController):
    @expose(
        NODES.item_type,
        status=201,
        rule=("node:create", "node:create:self_owned_node"),
        body=schemas.NEW,
        location={201: "The new node."},
        raises=[errors.Conflict],
    )
    def post(self, context: RequestContext, body: Json) -> Json:
        """Create a node.

        Fields about hardware are only labels. Secrets in driver_info and instance_info are dropped.
        """
        return NODES.created(context, changes.create(context, body))


class NodeController(Controller):
    @expose(NODES.item_type, rule="node:get", query=resource.SHOW_PARAMETERS)
    def get(self, context: RequestContext) -> Json:
        """Show a node."""
        return NODES.show(context, lookup.node(context))

    @expose(
        NODES.item_type,
        rule="node:get",
        query={"reset_interfaces": fields.BOOLEAN},
        body=JSON_PATCH,
        raises=[errors.Conflict, errors.NeutronRefused],
    )
    def patch(self, context: RequestContext, body: list[Json]) -> Json:
        """Change a node.

        Each field that the patch touches has a further policy rule.
        """
        NODES.check_query(context)
        return NODES.show(context, changes.update(context, body))

    @expose(rule=("node:delete", "node:delete:self_owned_node"), raises=[errors.Conflict])
    def delete(self, context: RequestContext) -> None:
        """Unbind a node's VIFs, and delete it."""
        changes.delete(context)


class ChildrenController(Controller):
    @expose(_CHILDREN, rule=authorization.list_rules("node"))
    def get(self, context: RequestContext) -> Json:
        """List the UUIDs of a node's children."""
        project, uuid = _project(context), lookup.node(context).uuid
        wanted = queries.NodeFilter(equal=[("parent_node", uuid)])
        found = queries.page(context.db, project, wanted, paging.requested(context))
        link = {"href": context.url(f"nodes?parent_node={uuid}"), "rel": "children"}
        return {"children": [child.uuid for child in found], "links": link}


def _project(context: RequestContext) -> str | None:
    project = authorization.listed_project(context)
    if project and context.query.get("project", project) != project:
        raise errors.Forbidden("The policy lets you list only your own project's nodes.")
    return project or context.query.get("project")


def _filter(context: RequestContext) -> queries.NodeFilter:
    query = context.query
    wanted = queries.NodeFilter(
        equal=[(name, query[name]) for name in _EQUAL if name in query],
        is_set={field: query[name] for name, field in _IS_SET.items() if name in query},
        shards=query.get("shard"),
        description_contains=query.get("description_contains"),
        matches_nothing="fault" in query,
    )
    if "chassis" in context.path:
        wanted.equal.append(("chassis_uuid", lookup.chassis(context).uuid))
    if "conductor" in query:
        hosts = conductor_hosts(context)
        if query["conductor"] in hosts:
            wanted.id_remainder = len(hosts), hosts.index(query["conductor"])
        else:
            wanted.matches_nothing = True
    if "parent_node" in query:
        wanted.equal.append(("parent_node", lookup.find_node(context, query["parent_node"]).uuid))
    else:
        wanted.without_children = not query.get("include_children") and "instance_uuid" not in query
    return wanted
