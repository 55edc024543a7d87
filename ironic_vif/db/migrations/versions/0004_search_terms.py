"""Index what each node can be found by."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql, postgresql

from ironic_vif.model import search
from ironic_vif.model.records import Attachment, Node, Port, Portgroup

revision = "0004"
down_revision = "0003"

BATCH = 2000
# For each table, its record, the columns that terms come from, and the one among them with JSON.
SOURCES: dict[str, tuple[Any, list[str], str | None]] = {
    "nodes": (Node, ["name", "extra"], "extra"),
    "portgroups": (Portgroup, ["name", "address"], None),
    "ports": (Port, ["name", "address", "local_link_connection"], "local_link_connection"),
    "attachments": (Attachment, ["vif_id", "details"], "details"),
}


def _text(length: int) -> sa.String:
    return sa.String(length).with_variant(postgresql.VARCHAR(length, collation="C"), "postgresql")


def upgrade() -> None:
    connection = op.get_bind()
    dialect = connection.dialect
    options: dict[str, Any] = {"sqlite_with_rowid": False}
    if isinstance(dialect, mysql.base.MySQLDialect):
        collation = "utf8mb4_nopad_bin" if dialect.is_mariadb else "utf8mb4_0900_bin"
        options = {f"{dialect.name}_charset": "utf8mb4", f"{dialect.name}_collate": collation}
    node_id = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
    # MariaDB commits each of these, so an upgrade that was cut off has left the table.
    op.drop_table("search_terms", if_exists=True)
    terms = op.create_table(
        "search_terms",
        sa.Column("node_id", node_id, primary_key=True, autoincrement=False),
        sa.Column("record_uuid", _text(36), primary_key=True),
        sa.Column("term", _text(64), primary_key=True),
        **options,
    )
    op.create_index("ix_search_terms_term", "search_terms", ["term", "node_id"])
    for table in SOURCES:
        _fill(connection, terms, table)


def _fill(connection: sa.Connection, terms: sa.Table, table: str) -> None:
    kind, columns, json_column = SOURCES[table]
    read = sa.text(
        f"SELECT r.id, n.id, r.uuid, {', '.join(f'r.{each}' for each in columns)} FROM {table} r "
        f"JOIN nodes n ON n.uuid = r.{'uuid' if kind is Node else 'node_uuid'} "
        f"WHERE r.id > :after ORDER BY r.id LIMIT {BATCH}"
    )
    after = 0
    while batch := connection.execute(read, {"after": after}).all():
        rows = []
        for _, node_id, uuid, *values in batch:
            fields = dict(zip(columns, values, strict=True))
            if json_column:
                fields[json_column] = json.loads(fields[json_column] or "{}")
            found = search.terms(kind(uuid=uuid, **fields))
            rows += [{"node_id": node_id, "record_uuid": uuid, "term": each} for each in found]
        if rows:
            connection.execute(sa.insert(terms), rows)
        after = batch[-1][0]
