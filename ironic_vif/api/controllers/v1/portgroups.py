"""Portgroups: bonds of a node's ports."""

from ironic_vif.api.access import authorization, lookup
from ironic_vif.api.changes import nics as changes
from ironic_vif.api.changes.patch import JSON_PATCH, Patch
from ironic_vif.api.controllers.v1 import nics
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas.nics import NEW_PORTGROUP, PATCHABLE_PORTGROUP
from ironic_vif.api.views import resource
from ironic_vif.api.views.nics import PORTGROUPS
from ironic_vif.conf import CONF
from ironic_vif.db.queries.nics import NicFilter
from ironic_vif.model import errors
from ironic_vif.model.records import Json, Portgroup


class PortgroupListController(Controller):
    @expose(
        PORTGROUPS.page_type, rule=authorization.list_rules("portgroup"), query=nics.LIST_PARAMETERS
    )
    def get(self, context: RequestContext) -> Json:
        """List portgroups."""
        PORTGROUPS.check_query(context)
        return nics.page(context, PORTGROUPS, NicFilter())


class PortgroupsController(PortgroupListController):
    @expose(
        PORTGROUPS.item_type,
        status=201,
        rule="portgroup:create",
        body=NEW_PORTGROUP,
        location={201: "The new portgroup."},
        raises=nics.CHANGE_ERRORS,
    )
    def post(self, context: RequestContext, values: Json) -> Json:
        """Create a portgroup."""
        versions.require(
            context.minor, PORTGROUPS.field_versions, [name for name in values if values[name]]
        )
        values["mode"] = values.get("mode") or CONF.default_portgroup_mode
        group = changes.create(context, Portgroup, values["node_uuid"], values)
        return PORTGROUPS.created(context, group)


class PortgroupController(Controller):
    @expose(PORTGROUPS.item_type, rule="portgroup:get", query=resource.SHOW_PARAMETERS)
    def get(self, context: RequestContext) -> Json:
        """Show a portgroup."""
        return PORTGROUPS.show(context, lookup.nic(context, Portgroup))

    @expose(
        PORTGROUPS.item_type, rule="portgroup:update", body=JSON_PATCH, raises=nics.CHANGE_ERRORS
    )
    def patch(self, context: RequestContext, operations: list[Json]) -> Json:
        """Change a portgroup."""
        wanted = Patch(context, operations, PATCHABLE_PORTGROUP, PORTGROUPS.field_versions)
        return PORTGROUPS.show(context, changes.update(context, Portgroup, wanted))

    @expose(rule="portgroup:delete", raises=[errors.Conflict])
    def delete(self, context: RequestContext) -> None:
        """Delete a portgroup that has no ports."""
        changes.delete(context, Portgroup)
