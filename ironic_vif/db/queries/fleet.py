"""Find nodes by a name, an id, a MAC address or a switch port of anything on them."""

import json
from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import conditions, paging
from ironic_vif.db.queries.conditions import Condition
from ironic_vif.model import addresses
from ironic_vif.model.records import Node

_nodes, _ports, _attachments = schema.nodes, schema.ports, schema.attachments


class FleetFilter(NamedTuple):
    # Each must match.
    words: Sequence[str]
    network_state: str | None
    vif_state: str | None


def page(db: Database, project: str | None, wanted: FleetFilter, page: paging.Page) -> list[Node]:
    where = list(map(_matches, wanted.words))
    if wanted.network_state:
        where.append(_nodes.c.network_state == wanted.network_state)
    if wanted.vif_state:
        where.append(_has(_attachments, _attachments.c.state == wanted.vif_state))
    return paging.read(db, Node, conditions.of_project(_nodes, project), where, page)


def _has(table: sa.Table, condition: Condition) -> Condition:
    return _nodes.c.uuid.in_(sa.select(table.c.node_uuid).where(condition))


def _matches(word: str) -> Condition:
    ident, mac = addresses.canonical_id(word), addresses.parse_mac(word)
    link = sa.type_coerce(_ports.c.local_link_connection, sa.Text)
    ways = [
        _nodes.c.uuid == ident,
        conditions.contains(_nodes.c.name, word),
        _has(_attachments, _attachments.c.vif_id == ident),
        _has(_ports, conditions.contains(link, mac or json.dumps(word)[1:-1])),
    ]
    if mac:
        ways += [_has(table, table.c.address == mac) for table in (_ports, schema.portgroups)]
    return sa.or_(*ways)
