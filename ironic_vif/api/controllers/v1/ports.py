"""Ports: a node's physical NICs."""

from ironic_vif.api.access import authorization, lookup
from ironic_vif.api.changes import nics as changes
from ironic_vif.api.changes.patch import JSON_PATCH, Patch
from ironic_vif.api.controllers.v1 import nics
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.nics import NEW_PORT, PATCHABLE_PORT
from ironic_vif.api.views import resource
from ironic_vif.api.views.nics import PORTS
from ironic_vif.db.queries.nics import NicFilter
from ironic_vif.model import errors, links
from ironic_vif.model.records import Json, Port, Portgroup


class PortListController(Controller):
    @expose(
        PORTS.page_type,
        rule=authorization.list_rules("port"),
        query={
            **nics.LIST_PARAMETERS,
            "node_uuid": fields.UUID,
            "portgroup": fields.IDENT,
            "description_contains": fields.TEXT,
        },
    )
    def get(self, context: RequestContext) -> Json:
        """List ports."""
        PORTS.check_query(context)
        query = context.query
        if "portgroup" in query and query.keys() & {"node", "node_uuid"}:
            raise errors.Forbidden("Filter by either a node or a portgroup, not both.")
        wanted = NicFilter(description_contains=query.get("description_contains"))
        if "portgroup" in context.path:
            wanted.equal.append(("portgroup_uuid", lookup.nic(context, Portgroup).uuid))
        if "portgroup" in query:
            group, _ = lookup.find_nic(context, Portgroup, query["portgroup"])
            wanted.equal.append(("portgroup_uuid", group.uuid))
        return nics.page(context, PORTS, wanted)


class PortsController(PortListController):
    @expose(
        PORTS.item_type,
        status=201,
        rule="port:create",
        body=NEW_PORT,
        location={201: "The new port."},
        raises=[errors.NotFound, *nics.CHANGE_ERRORS],
    )
    def post(self, context: RequestContext, values: Json) -> Json:
        """Create a port on the node that node_uuid or node_ident names."""
        versions.require(context.minor, PORTS.field_versions, values)
        idents = [ident for key in ("node_uuid", "node_ident") if (ident := values.pop(key, None))]
        if len(idents) != 1:
            raise errors.Invalid("A port must have either node_uuid or node_ident.")
        _check_link(context, Port(), values)
        return PORTS.created(context, changes.create(context, Port, idents[0], values))


class PortController(Controller):
    @expose(PORTS.item_type, rule="port:get", query=resource.SHOW_PARAMETERS)
    def get(self, context: RequestContext) -> Json:
        """Show a port."""
        return PORTS.show(context, lookup.nic(context, Port))

    @expose(PORTS.item_type, rule="port:update", body=JSON_PATCH, raises=nics.CHANGE_ERRORS)
    def patch(self, context: RequestContext, operations: list[Json]) -> Json:
        """Change a port.

        A new address or link is carried to the port's VIF.
        """

        def check(port: Port, changed: Json) -> None:
            _check_link(context, port, changed)
            stays_in_group = port.portgroup_uuid and "portgroup_uuid" not in changed
            inherits = stays_in_group and context.minor >= versions.PORTGROUP_OWNS_PHYSNET
            if inherits and "physical_network" in changed:
                raise errors.Invalid(
                    "This port is in a portgroup. Set physical_network on the portgroup."
                )

        wanted = Patch(context, operations, PATCHABLE_PORT, PORTS.field_versions)
        return PORTS.show(context, changes.update(context, Port, wanted, check))

    @expose(rule="port:delete", raises=[errors.Conflict])
    def delete(self, context: RequestContext) -> None:
        """Delete a port."""
        changes.delete(context, Port)


def _check_link(context: RequestContext, port: Port, changed: Json) -> None:
    given = changed.get("local_link_connection") or {}
    versions.require(
        context.minor, versions.LINK_KEYS, given.keys() - port.local_link_connection.keys()
    )
    if given.keys() >= links.VTEP_KEYS and context.minor not in versions.VTEP_LINKS:
        first, last = versions.VTEP_LINKS[0], versions.VTEP_LINKS[-1]
        raise errors.NotAcceptable(
            f"VTEP link data needs an API version from 1.{first} to 1.{last}."
        )
