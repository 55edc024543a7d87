"""Portgroups: bonds of a node's ports."""

from ironic_vif.api import resource, versions
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import nics
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import accepts
from ironic_vif.conf import CONF
from ironic_vif.model.records import Json, Portgroup

PORTGROUPS = resource.Resource(
    "portgroups",
    Portgroup,
    {
        **nics.READERS,
        **resource.columns("mode properties standalone_ports_supported"),
        "dynamic_portgroup": lambda group: group.dynamic,
    },
    summary="uuid address name",
    children="ports",
    finish=nics.add_internal_info,
)
WRITABLE = {
    **nics.WRITABLE,
    # A bond mode may be given by its number.
    "mode": shapes.Kind(
        lambda mode: shapes.TEXT.validate(str(mode) if type(mode) is int else mode)
    ),
    "properties": shapes.OBJECT,
    "standalone_ports_supported": shapes.BOOLEAN,
}
NEW = shapes.Shape("A portgroup", ("node_uuid",), uuid=shapes.UUID, **WRITABLE)
_PATCHABLE = shapes.Shape("A portgroup", ("node_uuid", "mode"), **WRITABLE)


@accepts(**resource.LISTING, **nics.FILTERS)
def index(call: Call) -> Json:
    PORTGROUPS.check_query(call)
    return nics.page(call, PORTGROUPS, [])


@accepts(fields=shapes.WORDS)
def show(call: Call) -> Json:
    return PORTGROUPS.show(call, call.nic(Portgroup))


def create(call: Call) -> Reply:
    values = NEW.parse(call.body)
    versions.require(call.minor, PORTGROUPS.gates, [name for name in values if values[name]])
    values["mode"] = values.get("mode") or CONF.default_portgroup_mode
    return nics.create(call, PORTGROUPS, values["node_uuid"], values)


def update(call: Call) -> Json:
    return nics.update(call, PORTGROUPS, _PATCHABLE, lambda group, changes: None)


def delete(call: Call) -> None:
    nics.delete(call, Portgroup)
