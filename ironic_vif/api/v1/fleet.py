"""Every node's network at a glance, and a search by whatever an operator has in hand."""

import json

import sqlalchemy as sa

from ironic_vif.api import resource
from ironic_vif.api.call import Call
from ironic_vif.api.v1 import vifs
from ironic_vif.api.web import shapes
from ironic_vif.api.web.routing import accepts
from ironic_vif.db import inventory, listing, schema
from ironic_vif.db.listing import Condition
from ironic_vif.model import addresses, errors
from ironic_vif.model.records import Json, Node
from ironic_vif.model.states import NetworkState, Target, VifState

MOST_WORDS = 6

_nodes, _ports, _attachments = schema.nodes, schema.ports, schema.attachments


def _has(table: sa.Table, condition: Condition) -> Condition:
    return _nodes.c.uuid.in_(sa.select(table.c.node_uuid).where(condition))


def _matches(word: str) -> Condition:
    ident, mac = addresses.canonical_id(word), addresses.parse_mac(word)
    link = sa.type_coerce(_ports.c.local_link_connection, sa.Text)
    ways = [
        _nodes.c.uuid == ident,
        listing.contains(_nodes.c.name, word),
        _has(_attachments, _attachments.c.vif_id == ident),
        _has(_ports, listing.contains(link, mac or json.dumps(word)[1:-1])),
    ]
    if mac:
        ways += [_has(table, table.c.address == mac) for table in (_ports, schema.portgroups)]
    return sa.or_(*ways)


def _search(text: str) -> list[Condition]:
    words = [text.strip()] if addresses.parse_mac(text) else text.split()
    if len(words) > MOST_WORDS:
        raise errors.Invalid(f"find takes at most {MOST_WORDS} words.")
    return list(map(_matches, words))


def _counts(call: Call, visible: list[Condition]) -> Json:
    of_tenants = [_attachments.c.purpose == Target.TENANT.value]
    of_tenants += vifs.on_listed_nodes(call, _attachments)
    by_network = inventory.count_by(call.db, _nodes.c.network_state, *visible)
    by_vif = inventory.count_by(call.db, _attachments.c.state, *of_tenants)
    return {
        "nodes": {state: by_network.get(state, 0) for state in NetworkState},
        "vifs": {state: by_vif.get(state, 0) for state in VifState},
    }


@accepts(
    limit=resource.PAGING["limit"],
    marker=shapes.UUID,
    find=shapes.TEXT,
    state=shapes.one_of(*NetworkState),
    vif_state=shapes.one_of(*VifState),
    counts=shapes.BOOLEAN,
)
def index(call: Call) -> Json:
    query, project = call.query, call.listed_project
    visible = [inventory.of_project(_nodes, project)] if project else []
    filters = _search(query.get("find", ""))
    if "state" in query:
        filters.append(_nodes.c.network_state == query["state"])
    if "vif_state" in query:
        filters.append(_has(_attachments, _attachments.c.state == query["vif_state"]))
    items = [
        {
            "uuid": node.uuid,
            "name": node.name,
            "target": node.network_target,
            "state": node.network_state,
            "reason": node.network_reason,
            "managed": node.managed,
        }
        for node in resource.read_page(call, Node, visible, filters)
    ]
    page = resource.with_next(call, "nodes", items, str(items[-1]["uuid"]) if items else None)
    return {**page, "counts": _counts(call, visible)} if query.get("counts") else page
