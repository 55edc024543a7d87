"""Make a VIF's id its project's own, know each switch's device, and notice a restore."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql, postgresql

revision = "0008"
down_revision = "0007"


def _string(length: int) -> sa.types.TypeEngine[str]:
    return sa.String(length).with_variant(postgresql.VARCHAR(length, collation="C"), "postgresql")


def _flag(name: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean, nullable=False, server_default=sa.false())


def upgrade() -> None:
    _add("attachments", sa.Column("project", _string(255), nullable=False, server_default=""))
    _add("nodes", _flag("restored"))
    _add("conductors", sa.Column("stored_at", sa.Double))
    _add("switches", sa.Column("device", _string(255)))
    _add("switches", sa.Column("other_device", _string(255)))
    _add("switches", _flag("restored"))
    _give_vifs_to_projects()
    _change_keys()
    _create_stray_vlans()


def _add(table: str, column: sa.Column[Any]) -> None:
    # MariaDB commits each change of a table, so an upgrade that was cut off has left some.
    if column.name not in _names("columns", table):
        op.add_column(table, column)


def _names(kind: str, table: str) -> set[str]:
    return {each["name"] for each in getattr(sa.inspect(op.get_bind()), f"get_{kind}")(table)}


def _give_vifs_to_projects() -> None:
    """Neutron's ids are the whole cloud's, so its VIFs get no project."""
    nodes = sa.table("nodes", *map(sa.column, ("uuid", "owner", "lessee", "network_interface")))
    vifs = sa.table("attachments", *map(sa.column, ("node_uuid", "project", "purpose")))
    holder = sa.select(sa.func.coalesce(sa.func.nullif(nodes.c.lessee, ""), nodes.c.owner)).where(
        nodes.c.uuid == vifs.c.node_uuid, nodes.c.network_interface.not_in(["flat", "neutron"])
    )
    op.execute(
        vifs.update()
        .where(vifs.c.purpose == "tenant")
        .values(project=sa.func.coalesce(holder.scalar_subquery(), ""))
    )


def _change_keys() -> None:
    keys = _names("unique_constraints", "attachments")
    with op.batch_alter_table("attachments") as table:
        if "uq_attachments_vif_id_project" not in keys:
            table.create_unique_constraint("uq_attachments_vif_id_project", ["vif_id", "project"])
        if "uq_attachments_vif_id" in keys:
            table.drop_constraint("uq_attachments_vif_id", type_="unique")
    indexes = _names("indexes", "switches")
    for column, unique in (("device", True), ("restored", False)):
        if f"ix_switches_{column}" not in indexes:
            op.create_index(f"ix_switches_{column}", "switches", [column], unique=unique)


def _create_stray_vlans() -> None:
    dialect = op.get_bind().dialect
    options: dict[str, Any] = {}
    if isinstance(dialect, mysql.base.MySQLDialect):
        collation = "utf8mb4_nopad_bin" if dialect.is_mariadb else "utf8mb4_0900_bin"
        options = {f"{dialect.name}_charset": "utf8mb4", f"{dialect.name}_collate": collation}
    op.drop_table("stray_vlans", if_exists=True)
    op.create_table(
        "stray_vlans",
        sa.Column("switch", _string(64), primary_key=True),
        sa.Column("port_id", _string(255), primary_key=True),
        sa.Column("vlan", sa.Integer, primary_key=True, autoincrement=False),
        **options,
    )
    op.create_index("ix_stray_vlans_vlan", "stray_vlans", ["vlan"])
