"""Ports: a node's physical NICs."""

from collections.abc import Sequence
from typing import Any

from ironic_vif.api import resource, versions
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import nics
from ironic_vif.api.web import shapes
from ironic_vif.api.web.reply import Reply
from ironic_vif.api.web.routing import accepts
from ironic_vif.db import listing
from ironic_vif.model import addresses, errors, links
from ironic_vif.model.records import Json, Port, Portgroup

_LINK = shapes.Shape(
    "local_link_connection",
    **dict.fromkeys(
        ("port_id", "switch_id", "switch_info", "hostname", *links.VTEP_KEYS), shapes.TEXT
    ),
    network_type=shapes.one_of("managed", "unmanaged"),
)


def _link(value: Any) -> Json:
    link = _LINK.parse(value)
    if None in link.values():
        raise ValueError("must hold only strings")
    if link and not links.is_whole(link):
        raise ValueError(
            "needs port_id with either switch_id or hostname, or else network_type unmanaged"
        )
    if len(links.VTEP_KEYS & link.keys()) == 1:
        raise ValueError("needs both vtep-logical-switch and vtep-physical-switch, or neither")
    if "switch_id" in link:
        link["switch_id"] = addresses.switch_id(link["switch_id"])
    return link


def _finish(call: Call, ports: Sequence[Port], items: list[Json]) -> None:
    nics.add_internal_info(call, ports, items)
    if "local_link_connection" in items[0] and call.minor not in versions.VTEP_LINKS:
        for item in items:
            if "vtep-logical-switch" in item["local_link_connection"]:
                item["local_link_connection"] = {}


PORTS = resource.Resource(
    "ports",
    Port,
    {
        **nics.READERS,
        **resource.columns(
            "portgroup_uuid pxe_enabled is_smartnic local_link_connection description vendor "
            "available_for_dynamic_portgroup"
        ),
    },
    summary="uuid address",
    finish=_finish,
)
WRITABLE = {
    **nics.WRITABLE,
    **dict.fromkeys(
        ("pxe_enabled", "is_smartnic", "available_for_dynamic_portgroup"), shapes.BOOLEAN
    ),
    "portgroup_uuid": shapes.UUID,
    "local_link_connection": shapes.Kind(_link),
    "description": shapes.TEXT,
    "vendor": shapes.text(32),
}
NEW = shapes.Shape("A port", ("address",), uuid=shapes.UUID, node_ident=shapes.IDENT, **WRITABLE)
_PATCHABLE = shapes.Shape("A port", ("address", "node_uuid"), **WRITABLE)


@accepts(
    **resource.LISTING,
    **nics.FILTERS,
    node_uuid=shapes.UUID,
    portgroup=shapes.IDENT,
    description_contains=shapes.TEXT,
)
def index(call: Call) -> Json:
    PORTS.check_query(call)
    query, columns, filters = call.query, PORTS.table.c, []
    if "portgroup" in query and query.keys() & {"node", "node_uuid"}:
        raise errors.Forbidden("Filter by either a node or a portgroup, not both.")
    if "portgroup" in call.path:
        filters.append(columns.portgroup_uuid == call.nic(Portgroup).uuid)
    if "portgroup" in query:
        group, _ = call.find_nic(Portgroup, query["portgroup"])
        filters.append(columns.portgroup_uuid == group.uuid)
    if "description_contains" in query:
        filters.append(listing.contains(columns.description, query["description_contains"]))
    return nics.page(call, PORTS, filters)


@accepts(fields=shapes.WORDS)
def show(call: Call) -> Json:
    return PORTS.show(call, call.nic(Port))


def _check_link(call: Call, port: Port, changes: Json) -> None:
    given = changes.get("local_link_connection") or {}
    versions.require(
        call.minor, versions.LINK_KEYS, given.keys() - port.local_link_connection.keys()
    )
    if given.keys() >= links.VTEP_KEYS and call.minor not in versions.VTEP_LINKS:
        first, last = versions.VTEP_LINKS[0], versions.VTEP_LINKS[-1]
        raise errors.NotAcceptable(
            f"VTEP link data needs an API version from 1.{first} to 1.{last}."
        )


def create(call: Call) -> Reply:
    values = NEW.parse(call.body)
    versions.require(call.minor, PORTS.gates, values)
    idents = [ident for key in ("node_uuid", "node_ident") if (ident := values.pop(key, None))]
    if len(idents) != 1:
        raise errors.Invalid("A port must have either node_uuid or node_ident.")
    _check_link(call, Port(), values)
    return nics.create(call, PORTS, idents[0], values)


def update(call: Call) -> Json:
    def check(port: Port, changes: Json) -> None:
        _check_link(call, port, changes)
        stays_in_group = port.portgroup_uuid and "portgroup_uuid" not in changes
        inherits = stays_in_group and call.minor >= versions.PORTGROUP_OWNS_PHYSNET
        if inherits and "physical_network" in changes:
            raise errors.Invalid(
                "This port is in a portgroup. Set physical_network on the portgroup."
            )

    return nics.update(call, PORTS, _PATCHABLE, check)


def delete(call: Call) -> None:
    nics.delete(call, Port)
