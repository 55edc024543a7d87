"""The nodes that need an operator. An index finds them, so the fleet's size does not matter."""

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import conditions, paging
from ironic_vif.db.queries.conditions import Condition
from ironic_vif.model.records import Node

_nodes = schema.nodes


def page(
    db: Database, project: str | None, uuid: str | None, now: float, page: paging.Page
) -> list[Node]:
    # As a subquery, or the database would walk the fleet in the page's order.
    found = _nodes.c.id.in_(sa.select(_nodes.c.id).where(*_where(uuid, now)))
    return paging.read(db, Node, conditions.of_project(_nodes, project), [found], page)


def count(db: Database, project: str | None, uuid: str | None, now: float) -> int:
    where = [*_where(uuid, now), *conditions.of_project(_nodes, project)]
    with db.read() as connection:
        return connection.execute(sa.select(sa.func.count()).where(*where)).scalar_one()


def _where(uuid: str | None, now: float) -> list[Condition]:
    return [_nodes.c.attention_at <= now, *([_nodes.c.uuid == uuid] if uuid else [])]
