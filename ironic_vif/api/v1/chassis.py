"""Chassis. They touch no VIF, so they are written without a conductor."""

from ironic_vif.api import patch, resource
from ironic_vif.api.call import Call
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import accepts
from ironic_vif.db import inventory
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, Json

CHASSIS = resource.Resource(
    "chassis",
    Chassis,
    {**resource.columns("uuid description extra"), **resource.times()},
    summary="uuid description",
    children="nodes",
)
_PATCHABLE = shapes.Shape("A chassis", description=shapes.TEXT, extra=shapes.OBJECT)
_NEW = shapes.Shape("A chassis", uuid=shapes.UUID, **_PATCHABLE.kinds)


def named_in_path(call: Call) -> Chassis:
    chassis = inventory.find(call.db, Chassis, "uuid", _uuid(call))
    if chassis is None:
        raise errors.NotFound(f"Chassis {_uuid(call)} could not be found.")
    return chassis


def _uuid(call: Call) -> str:
    return str(shapes.UUID.parse("The chassis", call.path["chassis"]))


@accepts(**resource.LISTING)
def index(call: Call) -> Json:
    CHASSIS.check_query(call)
    return CHASSIS.page(call, [], [])


@accepts(fields=shapes.WORDS)
def show(call: Call) -> Json:
    return CHASSIS.show(call, named_in_path(call))


def create(call: Call) -> Reply:
    chassis = Chassis(**patch.with_defaults(_NEW.parse(call.body), Chassis()))
    inventory.create(call.db, chassis)
    return CHASSIS.created(call, chassis)


def update(call: Call) -> Json:
    wanted = patch.Patch(call, _PATCHABLE, CHASSIS.gates)

    def changes_to(chassis: Chassis) -> Json:
        values = wanted.apply(lambda field: getattr(chassis, field))
        return patch.changed(chassis, patch.with_defaults(values, Chassis()))

    return CHASSIS.show(call, inventory.update_chassis(call.db, _uuid(call), changes_to))


def delete(call: Call) -> None:
    inventory.delete_chassis(call.db, _uuid(call))
