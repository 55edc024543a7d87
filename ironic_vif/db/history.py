"""History: add to it, number it in commit order, prune it.

Row ids are handed out before commit, so a follower that paged by id could pass an entry
that commits late. A shared counter would cure that, but make every writer in the fleet
wait for the slowest. So entries get their sequence numbers after they are committed.
With a single writer the ids are such numbers already, and a reader needs to write nothing.

No number is below the database's clock in microseconds. So a restored database, which nobody
need tell us of, gives none a second time, and a cursor from its lost stretch has no entry.
"""

import functools
from datetime import datetime

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import Database
from ironic_vif.model import errors
from ironic_vif.model.records import HistoryEntry

BATCH = 1000

_table, _marks = schema.history, schema.history_marks
_UNNUMBERED = (
    sa.select(_table.c.id).where(_table.c.sequence.is_(None)).order_by(_table.c.id).limit(BATCH)
)
_LAST = {
    name: sa.select(sa.func.coalesce(sa.func.max(_table.c[name]), 0)) for name in ("id", "sequence")
}
_LOCK = sa.update(_marks).values(batches=_marks.c.batches + 1)
_OF_VIF = (
    sa.select(_table)
    .where(_table.c.vif_id == sa.bindparam("vif"), _table.c.attachment_uuid.is_not(None))
    .order_by(_table.c.id.desc())
    .limit(BATCH)
)


@functools.cache
def insert(db: Database) -> sa.Insert:
    if not db.embedded:
        return sa.insert(_table)
    now = sa.cast(db.clock_sql * sa.literal_column("1e6"), sa.Integer)
    return sa.insert(_table).values(id=sa.func.max(_LAST["id"].scalar_subquery() + 1, now)).inline()


def append(db: Database, entry: HistoryEntry) -> None:
    """Record something that changed nothing else, such as a refusal."""
    db.write(lambda connection: connection.execute(insert(db), schema.insert_values(entry)))


def place(db: Database) -> sa.Column[int]:
    """The column that gives an entry's place in the sequence."""
    return _table.c.id if db.embedded else _table.c.sequence


def last_place(db: Database, connection: sa.Connection, cursor: int = 0) -> int:
    """Raises CursorLost unless all that has followed the cursor is still here."""
    last = _LAST[place(db).name]
    if not cursor:
        return int(connection.execute(last).scalar_one())
    known = sa.select(
        last.scalar_subquery(), _marks.c.pruned, sa.exists().where(place(db) == cursor)
    )
    found, pruned, has_entry = connection.execute(known).one()
    if not has_entry and cursor != pruned:
        cause = "pruned" if cursor < pruned else "lost, as by the restore of a backup"
        raise errors.CursorLost(
            f"The history around the cursor {cursor} was {cause}. Take a new cursor from a "
            "request without `after`, and then read the present state again."
        )
    return int(found)


def number(db: Database) -> None:
    """Give every entry that is committed by now its place in the sequence."""
    while not db.embedded and db.lookup(_UNNUMBERED.limit(1)):
        if db.write(functools.partial(_number_batch, db)) < BATCH:
            return


def _number_batch(db: Database, connection: sa.Connection) -> int:
    # Or a rival could commit lower numbers after a follower has passed ours.
    connection.execute(_LOCK)
    last, now = connection.execute(_LAST["sequence"].add_columns(db.clock_sql)).one()
    ids = connection.execute(_UNNUMBERED).scalars().all()
    if ids:
        first = max(last + 1, int(float(now) * 1e6))
        places = sa.case({id_: at for at, id_ in enumerate(ids, first)}, value=_table.c.id)
        connection.execute(_table.update().where(_table.c.id.in_(ids)).values(sequence=places))
    return len(ids)


def of_vif(db: Database, vif_id: str) -> list[HistoryEntry]:
    """What lately happened to attachments of this VIF, newest first."""
    return [HistoryEntry(*row) for row in db.lookup(_OF_VIF, {"vif": vif_id})]


def prune(db: Database, before: datetime) -> int:
    """Delete one batch of old entries. The newest always stays: it holds the cursor."""
    with db.read() as connection:
        last = last_place(db, connection)
        oldest = (
            sa.select(_table.c.id, _table.c.created_at, place(db).label("place"))
            .where(place(db) < last)
            .order_by(place(db))
            .limit(BATCH)
            .subquery()
        )
        rows = connection.execute(sa.select(oldest).where(oldest.c.created_at < before)).all()

    def write(connection: sa.Connection) -> None:
        newest = max(row.place for row in rows)
        connection.execute(_marks.update().where(_marks.c.pruned < newest).values(pruned=newest))
        connection.execute(_table.delete().where(_table.c.id.in_([row.id for row in rows])))

    if rows:
        db.write(write)
    return len(rows)
