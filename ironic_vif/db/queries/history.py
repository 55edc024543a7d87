"""Search the history, in the order of its sequence numbers."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

import sqlalchemy as sa

from ironic_vif.db import history, schema
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import conditions
from ironic_vif.db.queries.room import Room
from ironic_vif.model import errors
from ironic_vif.model.records import HistoryEntry

_table = schema.history


class HistoryFilter(NamedTuple):
    # Only what happened while this project owned or leased the node.
    project: str | None = None
    equal: Sequence[tuple[str, object]] = ()
    since: datetime | None = None
    until: datetime | None = None
    # Its id or its name.
    network: str | None = None
    ip_address: str | None = None


def _matching(wanted: HistoryFilter) -> list[conditions.Condition]:
    where = [
        *conditions.of_project(_table, wanted.project),
        *conditions.equal(_table, wanted.equal),
        *conditions.of_network(_table, wanted.network),
    ]
    if wanted.since:
        where.append(_table.c.created_at >= wanted.since)
    if wanted.until:
        where.append(_table.c.created_at < wanted.until)
    if wanted.ip_address:
        text = sa.type_coerce(_table.c.fixed_ips, sa.Text)
        where.append(text.contains(f'"{wanted.ip_address}"', autoescape=True))
    return where


def search(
    db: Database,
    wanted: HistoryFilter,
    *,
    limit: int,
    after: int = 0,
    before: int | None = None,
    newest_first: bool = False,
) -> tuple[list[HistoryEntry], int]:
    """Matching entries between the two cursors, and the cursor to go on from."""
    where, place = _matching(wanted), history.place(db)
    if before is not None:
        where.append(place < before)
    history.number(db)
    room = Room(db, _table)
    with db.read() as connection:
        last = history.last_place(db, connection, after)
        statement = (
            sa.select(_table)
            .where(place > after, place <= last, *where)
            .order_by(place.desc() if newest_first else place)
        )
        entries = [HistoryEntry(*row) for row in room.take(connection, statement, limit)]
    for entry in entries:
        entry.sequence = getattr(entry, place.name)
        # The first release stored a reason of any length.
        entry.reason = entry.reason and errors.shortened(entry.reason)
    if entries and (len(entries) == limit or room.used_up) and not newest_first:
        return room.page(entries), entries[-1].sequence or last
    return room.page(entries), last
