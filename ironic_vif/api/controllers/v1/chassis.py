"""Chassis, which only group nodes."""

from ironic_vif.api.access import lookup
from ironic_vif.api.changes.patch import JSON_PATCH, Patch, changed, with_defaults
from ironic_vif.api.framework.controller import Controller
from ironic_vif.api.framework.expose import expose
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Schema
from ironic_vif.api.views import attributes, resource
from ironic_vif.db.queries import chassis as queries
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, Json

_CHASSIS = resource.Resource(
    "chassis",
    Chassis,
    {**attributes.stored(Chassis, "uuid description extra"), **attributes.times()},
    summary="uuid description",
    children="nodes",
)
_PATCHABLE = Schema(None, "A chassis", description=fields.TEXT, extra=fields.OBJECT)
_NEW = Schema("NewChassis", "A chassis", uuid=fields.UUID, **_PATCHABLE.fields)


class ChassisListController(Controller):
    @expose(_CHASSIS.page_type, rule="chassis:get", query=resource.LIST_PARAMETERS)
    def get(self, context: RequestContext) -> Json:
        """List chassis."""
        _CHASSIS.check_query(context)
        return _CHASSIS.page(context, lambda page: queries.page(context.db, page))


class ChassisCollectionController(ChassisListController):
    @expose(
        _CHASSIS.item_type,
        status=201,
        rule="chassis:create",
        body=_NEW,
        location={201: "The new chassis."},
        raises=[errors.Conflict],
    )
    def post(self, context: RequestContext, values: Json) -> Json:
        """Create a chassis."""
        chassis = Chassis(**with_defaults(values, Chassis()))
        queries.create(context.db, chassis)
        return _CHASSIS.created(context, chassis)


class ChassisController(Controller):
    @expose(_CHASSIS.item_type, rule="chassis:get", query=resource.SHOW_PARAMETERS)
    def get(self, context: RequestContext) -> Json:
        """Show a chassis."""
        return _CHASSIS.show(context, lookup.chassis(context))

    @expose(_CHASSIS.item_type, rule="chassis:update", body=JSON_PATCH)
    def patch(self, context: RequestContext, operations: list[Json]) -> Json:
        """Change a chassis."""
        wanted = Patch(context, operations, _PATCHABLE, _CHASSIS.field_versions)

        def changes_to(chassis: Chassis) -> Json:
            values = wanted.apply(lambda field: getattr(chassis, field))
            return changed(chassis, with_defaults(values, Chassis()))

        stored = queries.update(context.db, lookup.chassis_uuid(context), changes_to)
        return _CHASSIS.show(context, stored)

    @expose(rule="chassis:delete")
    def delete(self, context: RequestContext) -> None:
        """Delete a chassis that has no nodes."""
        queries.delete(context.db, lookup.chassis_uuid(context))
