"""The query parameters by which history and usage are searched."""

import contextlib
from typing import Any

from ironic_vif.api.access import authorization, lookup
from ironic_vif.api.request.context import RequestContext
from ironic_vif.api.schemas import fields
from ironic_vif.api.schemas.types import Field
from ironic_vif.db.queries.history import HistoryFilter
from ironic_vif.model import addresses, errors, ips, times, vlans

TIME = Field(
    lambda value: times.parse(str(value)),
    {"type": "string", "description": "ISO 8601; in UTC unless it has an offset."},
)
PARAMETERS = {
    "node": fields.IDENT,
    "vif": fields.IDENT,
    "since": TIME,
    "until": TIME,
    "lessee": fields.text(shortest=1),
    "vlan": fields.whole_number(vlans.LOWEST, vlans.HIGHEST),
    "network": fields.text(shortest=1),
}
_FIELD_OF = {"vif": "vif_id", **{name: name for name in ("lessee", "vlan", "action", "kind")}}


def _ip_address(value: Any) -> str:
    try:
        return str(ips.address(value))
    except ValueError:
        raise ValueError("must be an IP address") from None


def _either_address(value: Any) -> str:
    with contextlib.suppress(ValueError):
        return addresses.parse_mac(str(value)) or _ip_address(value)
    raise ValueError("must be a MAC address or an IP address")


IP_ADDRESS = Field(_ip_address, {"type": "string", "description": "An IP address."})
ADDRESS = Field(_either_address, {"type": "string", "description": "A MAC or an IP address."})


def requested(context: RequestContext) -> HistoryFilter:
    query = context.query
    since, until, address = query.get("since"), query.get("until"), query.get("address")
    if since and until and until < since:
        raise errors.Invalid("The period ends before it begins.")
    equal = [(field, query[name]) for name, field in _FIELD_OF.items() if name in query]
    if "node" in query:
        uuid = _node_uuid(context, query["node"])
        equal.append(("node_uuid", uuid) if uuid else ("node_name", query["node"]))
    if address and addresses.parse_mac(address):
        equal.append(("address", address))
        address = None
    project = authorization.listed_project(context)
    return HistoryFilter(project, equal, since, until, query.get("network"), address)


def _node_uuid(context: RequestContext, ident: str) -> str | None:
    """The record outlives nodes, so none need exist."""
    try:
        return fields.canonical_uuid(ident) or lookup.find_node(context, ident).uuid
    except errors.NodeNotFound:
        return None
