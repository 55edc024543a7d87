"""Ports and portgroups."""

from collections.abc import Sequence

from ironic_vif.api.request import versions
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.views import attributes
from ironic_vif.api.views.attributes import Attribute
from ironic_vif.api.views.resource import Resource
from ironic_vif.db.queries import nics as queries
from ironic_vif.model.records import Json, Nic, Port, Portgroup


def _shared(kind: type[Nic]) -> dict[str, Attribute]:
    return {
        **attributes.stored(kind, "uuid node_uuid name address physical_network category extra"),
        **attributes.times(),
        "internal_info": Attribute(lambda nic: {}, {"type": "object", "additionalProperties": str}),
    }


def _add_internal_info(context: RequestContext, nics: Sequence[Nic], items: list[Json]) -> None:
    if "internal_info" in items[0]:
        held = queries.vifs_on(context.db, context.identity.project, nics)
        for nic, item in zip(nics, items, strict=True):
            item["internal_info"] = {
                f"{use}_vif_port_id": vif for use, vif in held[nic.uuid].items()
            }


def _finish_ports(context: RequestContext, ports: Sequence[Port], items: list[Json]) -> None:
    _add_internal_info(context, ports, items)
    if "local_link_connection" in items[0] and context.minor not in versions.VTEP_LINKS:
        for item in items:
            if "vtep-logical-switch" in item["local_link_connection"]:
                item["local_link_connection"] = {}


PORTS = Resource(
    "ports",
    Port,
    {
        **_shared(Port),
        **attributes.stored(
            Port,
            "portgroup_uuid pxe_enabled is_smartnic local_link_connection description vendor "
            "available_for_dynamic_portgroup",
        ),
    },
    summary="uuid address",
    finish=_finish_ports,
)
PORTGROUPS = Resource(
    "portgroups",
    Portgroup,
    {
        **_shared(Portgroup),
        **attributes.stored(Portgroup, "mode properties standalone_ports_supported"),
        "dynamic_portgroup": Attribute(lambda group: group.dynamic, bool),
    },
    summary="uuid address name",
    children="ports",
    finish=_add_internal_info,
)
