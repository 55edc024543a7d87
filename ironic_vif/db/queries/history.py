"""Search the history, in the order of its sequence numbers."""

from collections.abc import Sequence
from typing import NamedTuple

import sqlalchemy as sa

from ironic_vif.db import history, schema
from ironic_vif.db.engine import Database
from ironic_vif.db.queries import conditions
from ironic_vif.model.records import HistoryEntry

_table = schema.history


class HistoryFilter(NamedTuple):
    # Only what happened while this project owned or leased the node.
    project: str | None = None
    equal: Sequence[tuple[str, object]] = ()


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
    where = [
        *conditions.of_project(_table, wanted.project),
        *conditions.equal(_table, wanted.equal),
    ]
    if before is not None:
        where.append(_table.c.sequence < before)
    history.number(db)
    with db.read() as connection:
        last = connection.execute(history.LAST_NUMBER).scalar_one()
        rows = connection.execute(
            sa.select(_table)
            .where(_table.c.sequence > after, _table.c.sequence <= last, *where)
            .order_by(_table.c.sequence.desc() if newest_first else _table.c.sequence)
            .limit(limit)
        )
        entries = [HistoryEntry(*row) for row in rows]
    if len(entries) == limit and not newest_first:
        return entries, entries[-1].sequence or last
    return entries, last
