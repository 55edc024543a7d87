"""History: add to it, number it without gaps, prune it.

Row ids are handed out before commit, so a follower that paged by id could pass an entry
that commits late. A shared counter would cure that, but make every writer in the fleet
wait for the slowest. So entries get their sequence numbers after they are committed.
With a single writer the ids are such numbers already, and a reader needs to write nothing.
"""

import contextlib
from datetime import datetime

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import ConstraintBroken, Database
from ironic_vif.model.records import HistoryEntry

BATCH = 1000

_table = schema.history
_UNNUMBERED = (
    sa.select(_table.c.id).where(_table.c.sequence.is_(None)).order_by(_table.c.id).limit(BATCH)
)
_LAST = {
    name: sa.select(sa.func.coalesce(sa.func.max(_table.c[name]), 0)) for name in ("id", "sequence")
}
_NUMBER = (
    sa.update(_table)
    .where(_table.c.id.between(sa.bindparam("first"), sa.bindparam("last")))
    .where(_table.c.sequence.is_(None))
    .values(sequence=_table.c.id + sa.bindparam("shift"))
)
_OF_VIF = (
    sa.select(_table)
    .where(_table.c.vif_id == sa.bindparam("vif"), _table.c.attachment_uuid.is_not(None))
    .order_by(_table.c.id.desc())
    .limit(BATCH)
)


def append(db: Database, entry: HistoryEntry) -> None:
    """Record something that changed nothing else, such as a refusal."""
    db.write(lambda connection: connection.execute(sa.insert(_table), schema.insert_values(entry)))


def place(db: Database) -> sa.Column[int]:
    """The column that gives an entry's place in the sequence."""
    return _table.c.id if db.embedded else _table.c.sequence


def last_place(db: Database, connection: sa.Connection) -> int:
    return int(connection.execute(_LAST[place(db).name]).scalar_one())


def number(db: Database) -> None:
    """Give every entry that is committed by now its place in the sequence."""
    while not db.embedded:
        with db.read() as connection:
            if connection.execute(_UNNUMBERED).first() is None:
                return
        # Two processes that number at once both claim the next number; one must try again.
        with contextlib.suppress(ConstraintBroken):
            if db.write(_number_batch) < BATCH:
                return


def _number_batch(connection: sa.Connection) -> int:
    last = connection.execute(_LAST["sequence"]).scalar_one()
    ids = connection.execute(_UNNUMBERED).scalars().all()
    # Consecutive ids lie equally far from their numbers, so one statement does for a run of them.
    runs: dict[int, dict[str, int]] = {}
    for sequence, id_ in enumerate(ids, last + 1):
        shift = sequence - id_
        runs.setdefault(shift, {"shift": shift, "first": id_})["last"] = id_
    if ids and connection.execute(_NUMBER, list(runs.values())).rowcount != len(ids):
        raise ConstraintBroken
    return len(ids)


def of_vif(db: Database, vif_id: str) -> list[HistoryEntry]:
    """What lately happened to attachments of this VIF, newest first."""
    with db.read() as connection:
        return [HistoryEntry(*row) for row in connection.execute(_OF_VIF, {"vif": vif_id})]


def prune(db: Database, before: datetime) -> int:
    """Delete one batch of old entries. The newest always stays: it holds the count."""
    with db.read() as connection:
        last = last_place(db, connection)
        oldest = (
            sa.select(_table.c.id, _table.c.created_at)
            .where(place(db) < last)
            .order_by(place(db))
            .limit(BATCH)
            .subquery()
        )
        ids = connection.scalars(sa.select(oldest.c.id).where(oldest.c.created_at < before)).all()
    if ids:
        db.write(lambda connection: connection.execute(_table.delete().where(_table.c.id.in_(ids))))
    return len(ids)
