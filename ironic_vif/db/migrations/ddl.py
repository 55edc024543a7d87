"""Changes of tables that are safe to repeat. Migrations use these, so keep them as they are.

MariaDB commits each change of a table, so an upgrade that was cut off has left some.
"""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql, postgresql


def string(length: int) -> sa.types.TypeEngine[str]:
    return sa.String(length).with_variant(postgresql.VARCHAR(length, collation="C"), "postgresql")


def flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def names(kind: str, table: str) -> set[str]:
    """Of the table's columns, indexes or unique_constraints."""
    return {each["name"] for each in getattr(sa.inspect(op.get_bind()), f"get_{kind}")(table)}


def add_column(table: str, column: sa.Column[Any]) -> None:
    if column.name not in names("columns", table):
        op.add_column(table, column)


def rename_column(table: str, old: str, new: str) -> None:
    if old in names("columns", table):
        op.execute(f"ALTER TABLE {table} RENAME COLUMN {old} TO {new}")


def create_table(name: str, *parts: sa.schema.SchemaItem) -> sa.Table:
    dialect = op.get_bind().dialect
    options: dict[str, Any] = {}
    if isinstance(dialect, mysql.base.MySQLDialect):
        collation = "utf8mb4_nopad_bin" if dialect.is_mariadb else "utf8mb4_0900_bin"
        options = {f"{dialect.name}_charset": "utf8mb4", f"{dialect.name}_collate": collation}
    op.drop_table(name, if_exists=True)
    return op.create_table(name, *parts, **options)
