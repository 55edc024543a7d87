"""Let a NIC carry tagged VIFs, and store switches and the ports on them that have VIFs."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql, postgresql

revision = "0006"
down_revision = "0005"

_MYSQL = ("mysql", "mariadb")
ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
JSON = sa.Text().with_variant(mysql.LONGTEXT(), *_MYSQL)
PROSE = (
    sa.Text()
    .with_variant(mysql.MEDIUMTEXT(), *_MYSQL)
    .with_variant(sa.Text(collation="C"), "postgresql")
)
MOMENT = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), *_MYSQL)


def _string(length: int) -> sa.types.TypeEngine[str]:
    return sa.String(length).with_variant(postgresql.VARCHAR(length, collation="C"), "postgresql")


def upgrade() -> None:
    _add_tag()
    _create(
        "switches",
        sa.Column("name", _string(64), primary_key=True),
        sa.Column("settings", JSON, nullable=False),
        sa.Column("writer", _string(36)),
        sa.Column("write_until", sa.Double),
        sa.Column("reachable", sa.Boolean),
        sa.Column("reason", PROSE),
        sa.Column("checked_at", sa.Double),
        sa.Column("reading", JSON),
        sa.Column("addresses", JSON),
        sa.Column("uplink_vlans", JSON, nullable=False),
    )
    _create(
        "switch_ports",
        sa.Column("id", ID, primary_key=True),
        sa.Column("uuid", _string(36), nullable=False),
        sa.Column("node_uuid", _string(36), nullable=False),
        sa.Column("switch", _string(64), nullable=False),
        sa.Column("port_id", _string(255), nullable=False),
        sa.Column("vifs", JSON, nullable=False),
        sa.Column("bond", JSON),
        sa.Column("neighbours", JSON, nullable=False),
        sa.Column("asked", sa.BigInteger, nullable=False),
        sa.Column("queued", sa.BigInteger),
        sa.Column("refusal", PROSE),
        sa.Column("in_effect", sa.Boolean, nullable=False),
        sa.Column("written", JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT),
        sa.UniqueConstraint("uuid", name="uq_switch_ports_uuid"),
        sa.UniqueConstraint("switch", "port_id", name="uq_switch_ports_switch_port_id"),
    )
    for column in ("node_uuid", "queued"):
        op.create_index(f"ix_switch_ports_{column}", "switch_ports", [column])
    _create(
        "switch_requests",
        sa.Column("id", ID, primary_key=True),
        sa.Column("switch", _string(64), nullable=False),
        sa.Column("port_id", _string(255)),
        sqlite_autoincrement=True,
    )


def _add_tag() -> None:
    """Every stored VIF has its NIC to itself, so each becomes its NIC's untagged one."""
    # MariaDB commits each of these, so an upgrade that was cut off has left some.
    inspector = sa.inspect(op.get_bind())
    columns = {each["name"] for each in inspector.get_columns("attachments")}
    keys = {each["name"] for each in inspector.get_unique_constraints("attachments")}
    with op.batch_alter_table("attachments") as table:
        if "tag" not in columns:
            table.add_column(sa.Column("tag", sa.Integer, nullable=False, server_default="0"))
        for nic in ("port_uuid", "portgroup_uuid"):
            old = f"uq_attachments_{nic}_purpose"
            if f"{old}_tag" not in keys:
                table.create_unique_constraint(f"{old}_tag", [nic, "purpose", "tag"])
            if old in keys:
                table.drop_constraint(old, type_="unique")


def _create(name: str, *parts: Any, **options: Any) -> None:
    dialect = op.get_bind().dialect
    if isinstance(dialect, mysql.base.MySQLDialect):
        collation = "utf8mb4_nopad_bin" if dialect.is_mariadb else "utf8mb4_0900_bin"
        options |= {f"{dialect.name}_charset": "utf8mb4", f"{dialect.name}_collate": collation}
    op.drop_table(name, if_exists=True)
    op.create_table(name, *parts, **options)
