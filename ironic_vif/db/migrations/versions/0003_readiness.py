"""Store conditions, subports, lost VIFs, and the writes that may still change a switch port."""

import json
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql, postgresql

revision = "0003"
down_revision = "0002"

JSON = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
UUID = sa.String(36).with_variant(postgresql.VARCHAR(36, collation="C"), "postgresql")


def upgrade() -> None:
    connection = op.get_bind()
    columns: dict[str, list[sa.Column[Any]]] = {
        "nodes": [
            sa.Column("lost_vifs", JSON),
            sa.Column("move_is_repair", sa.Boolean, nullable=False, server_default=sa.false()),
        ],
        "attachments": [
            *(sa.Column(name, JSON) for name in ("conditions", "details", "switch_writes")),
            sa.Column("subports_until", sa.Double),
            sa.Column("dhcp_vouched", sa.Boolean, nullable=False, server_default=sa.false()),
            sa.Column("dhcp_wait_until", sa.Double),
        ],
    }
    for table, added in columns.items():
        # MariaDB commits each of these, so an upgrade that was cut off has left some.
        present = {column["name"] for column in sa.inspect(connection).get_columns(table)}
        for column in added:
            if column.name not in present:
                op.add_column(table, column)
    _create(
        "subports",
        sa.Column("attachment_uuid", UUID, primary_key=True),
        sa.Column("vif_id", UUID, primary_key=True),
    )
    _create(
        "switch_port_holds",
        sa.Column("write_id", UUID, primary_key=True),
        sa.Column("switch_port", UUID, primary_key=True),
        sa.Column("until", sa.Double, nullable=False),
    )
    _give_bonds_their_client_id(connection)


def _create(name: str, *columns: sa.Column[Any]) -> None:
    """With an index on the second column."""
    dialect = op.get_bind().dialect
    options: dict[str, Any] = {}
    if isinstance(dialect, mysql.base.MySQLDialect):
        collation = "utf8mb4_nopad_bin" if dialect.is_mariadb else "utf8mb4_0900_bin"
        options = {f"{dialect.name}_charset": "utf8mb4", f"{dialect.name}_collate": collation}
    op.drop_table(name, if_exists=True)
    op.create_table(name, *columns, **options)
    op.create_index(f"ix_{name}_{columns[1].name}", name, [columns[1].name])


def _give_bonds_their_client_id(connection: sa.Connection) -> None:
    """A bond's wiring now has its first member's. That is no reason to bind a live VIF again."""
    rows = connection.execute(
        sa.text(
            "SELECT a.uuid, a.applied, p.extra FROM attachments a "
            "JOIN ports p ON p.portgroup_uuid = a.portgroup_uuid "
            "WHERE a.applied IS NOT NULL ORDER BY p.id DESC"
        )
    )
    changes = {
        row.uuid: json.dumps({**json.loads(row.applied), "client_id": str(client_id)})
        for row in rows
        if (client_id := json.loads(row.extra).get("client-id"))
    }
    for uuid, applied in changes.items():
        update = sa.text("UPDATE attachments SET applied = :applied WHERE uuid = :uuid")
        connection.execute(update, {"uuid": uuid, "applied": applied})
