"""Search the intervals of usage, in the order in which they began."""

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import conditions, paging
from ironic_vif.db.queries.history import HistoryFilter
from ironic_vif.model.records import Interval

_table = schema.intervals


def search(db: Database, wanted: HistoryFilter, page: paging.Page) -> list[Interval]:
    """Those that overlap the period. One that ends when the next begins has ended by then."""
    where = [
        *conditions.equal(_table, wanted.equal),
        *conditions.of_network(_table, wanted.network),
    ]
    started, ended = _table.c.started_at, _table.c.ended_at
    if wanted.ip_address:
        where.append(_table.c.address == wanted.ip_address)
    if wanted.since:
        where.append(sa.or_(ended.is_(None), ended > wanted.since))
    if until := wanted.until:
        where.append(started <= until if until == wanted.since else started < until)
    return paging.read(db, Interval, conditions.of_project(_table, wanted.project), where, page)
