"""The audit's reads: whole nodes, many at a time, and the fleet's cabling."""

import json
from collections.abc import Collection, Iterator
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from ironic_vif.db import schema, snapshot
from ironic_vif.db.engine import Database
from ironic_vif.model.records import Json

ROWS_PER_READ = 10_000

_ports = schema.ports


class Cable(NamedTuple):
    node_uuid: str
    address: str
    link: Json
    changed_at: datetime = datetime.min


def snapshots(db: Database, uuids: Collection[str]) -> list[snapshot.Snapshot]:
    """Whole nodes, in the order given."""
    found = {each.node.uuid: each for each in snapshot.load_whole(db, uuids)}
    return [found[uuid] for uuid in uuids if uuid in found]


def cables(db: Database) -> Iterator[Cable]:
    return _cables(db, sa.true())


def cables_near(db: Database, node_uuid: str) -> Iterator[Cable]:
    """At least every cable that goes to one of this node's switches."""
    own = _cables(db, _ports.c.node_uuid == node_uuid)
    keys = ("switch_id", "switch_info", "hostname")
    switches = {cable.link.get(key) for cable in own for key in keys}
    text = sa.type_coerce(_ports.c.local_link_connection, sa.Text)
    near = [text.contains(json.dumps(each), autoescape=True) for each in switches if each]
    return _cables(db, sa.or_(sa.false(), *near))


def _cables(db: Database, condition: sa.ColumnElement[bool]) -> Iterator[Cable]:
    changed_at = sa.func.coalesce(_ports.c.updated_at, _ports.c.created_at)
    statement = (
        sa.select(*_ports.c["id", "node_uuid", "address", "local_link_connection"], changed_at)
        .where(_ports.c.id > sa.bindparam("after"), condition)
        .order_by(_ports.c.id)
        .limit(ROWS_PER_READ)
    )
    after = 0
    while rows := db.lookup(statement, {"after": after}):
        yield from (Cable._make(row[1:]) for row in rows)
        after = rows[-1].id
