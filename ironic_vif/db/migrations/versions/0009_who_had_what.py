"""Keep a record of who had what, and know which cursors the history has given."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0009"
down_revision = "0008"


def _string(length: int) -> sa.types.TypeEngine[str]:
    return sa.String(length).with_variant(postgresql.VARCHAR(length, collation="C"), "postgresql")


def upgrade() -> None:
    _add("attachments", sa.Column("lessee", _string(255)))
    _give_vifs_to_lessees()
    _create_history_marks()


def _add(table: str, column: sa.Column[Any]) -> None:
    # MariaDB commits each change of a table, so an upgrade that was cut off has left some.
    if column.name not in {each["name"] for each in sa.inspect(op.get_bind()).get_columns(table)}:
        op.add_column(table, column)


def _give_vifs_to_lessees() -> None:
    """One that is being detached may be an earlier lessee's."""
    nodes = sa.table("nodes", *map(sa.column, ("uuid", "lessee")))
    vifs = sa.table("attachments", *map(sa.column, ("node_uuid", "lessee", "purpose", "goal")))
    lessee = sa.select(sa.func.nullif(nodes.c.lessee, "")).where(nodes.c.uuid == vifs.c.node_uuid)
    op.execute(
        vifs.update()
        .where(vifs.c.purpose == "tenant", vifs.c.goal != "released")
        .values(lessee=lessee.scalar_subquery())
    )


def _create_history_marks() -> None:
    op.drop_table("history_marks", if_exists=True)
    marks = op.create_table(
        "history_marks",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("batches", sa.BigInteger, nullable=False),
        sa.Column("pruned", sa.BigInteger, nullable=False),
    )
    history = sa.table("history", *map(sa.column, ("id", "sequence")))
    place = history.c.id if op.get_bind().dialect.name == "sqlite" else history.c.sequence
    # Until now, places were consecutive.
    first = op.get_bind().scalar(sa.select(sa.func.min(place))) or 1
    op.bulk_insert(marks, [{"id": 1, "batches": 0, "pruned": first - 1}])
