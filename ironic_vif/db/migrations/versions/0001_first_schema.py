"""The first schema."""

from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql, postgresql

revision = "0001"
down_revision = None


def _string(length: int) -> sa.types.TypeEngine[str]:
    return sa.String(length).with_variant(postgresql.VARCHAR(length, collation="C"), "postgresql")


ID = sa.BigInteger().with_variant(sa.Integer(), "sqlite")
UUID, MAC, WORD, NAME = _string(36), _string(17), _string(32), _string(255)
JSON = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
PROSE = (
    sa.Text()
    .with_variant(mysql.MEDIUMTEXT(), "mysql", "mariadb")
    .with_variant(postgresql.TEXT(collation="C"), "postgresql")
)
MOMENT = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), "mysql", "mariadb")


def _create(name: str, *parts: Any) -> None:
    dialect = op.get_bind().dialect
    options: dict[str, Any] = {}
    if isinstance(dialect, mysql.base.MySQLDialect):
        # The default collation ignores case and trailing spaces; the other databases do not.
        collation = "utf8mb4_nopad_bin" if dialect.is_mariadb else "utf8mb4_0900_bin"
        options = {f"{dialect.name}_charset": "utf8mb4", f"{dialect.name}_collate": collation}
    op.create_table(name, *parts, **options)


def upgrade() -> None:
    _create(
        "chassis",
        sa.Column("id", ID, primary_key=True),
        sa.Column("uuid", UUID, nullable=False),
        sa.Column("description", NAME),
        sa.Column("extra", JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT),
        sa.UniqueConstraint("uuid", name="uq_chassis_uuid"),
    )
    _create(
        "conductors",
        sa.Column("uuid", UUID, primary_key=True),
        sa.Column("host", NAME, nullable=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("seen_at", sa.Double, nullable=False),
    )
    _create(
        "history",
        sa.Column("id", ID, primary_key=True),
        sa.Column("sequence", sa.BigInteger),
        sa.Column("uuid", UUID, nullable=False),
        sa.Column("action", WORD, nullable=False),
        sa.Column("state", WORD),
        sa.Column("code", _string(64)),
        sa.Column("reason", PROSE),
        sa.Column("node_uuid", UUID, nullable=False),
        sa.Column("node_name", NAME),
        sa.Column("owner", NAME),
        sa.Column("lessee", NAME),
        sa.Column("attachment_uuid", UUID),
        sa.Column("purpose", WORD),
        sa.Column("vif_id", NAME),
        sa.Column("port_uuid", UUID),
        sa.Column("portgroup_uuid", UUID),
        sa.Column("address", MAC),
        sa.Column("caller", PROSE, nullable=False),
        sa.Column("request_id", _string(64), nullable=False),
        sa.Column("conductor", NAME, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.UniqueConstraint("sequence", name="uq_history_sequence"),
        sa.Index("ix_history_address", "address"),
        sa.Index("ix_history_node_uuid", "node_uuid"),
        sa.Index("ix_history_vif_id", "vif_id"),
    )
    _create(
        "switch_slots",
        sa.Column("switch", UUID, primary_key=True),
        sa.Column("slot", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("attachment_uuid", UUID, nullable=False),
        sa.Index("ix_switch_slots_attachment_uuid", "attachment_uuid"),
    )
    _create(
        "nodes",
        sa.Column("id", ID, primary_key=True),
        sa.Column("uuid", UUID, nullable=False),
        sa.Column("name", NAME),
        sa.Column("driver", NAME, nullable=False),
        sa.Column("network_interface", NAME, nullable=False),
        sa.Column("chassis_uuid", UUID),
        sa.Column("instance_uuid", UUID),
        sa.Column("instance_name", NAME),
        sa.Column("resource_class", _string(80)),
        sa.Column("owner", NAME),
        sa.Column("lessee", NAME),
        sa.Column("description", PROSE),
        sa.Column("conductor_group", NAME, nullable=False),
        sa.Column("shard", NAME),
        sa.Column("parent_node", UUID),
        sa.Column("maintenance", sa.Boolean, nullable=False),
        sa.Column("maintenance_reason", PROSE),
        sa.Column("protected", sa.Boolean, nullable=False),
        sa.Column("retired", sa.Boolean, nullable=False),
        sa.Column("extra", JSON, nullable=False),
        sa.Column("properties", JSON, nullable=False),
        sa.Column("driver_info", JSON, nullable=False),
        sa.Column("instance_info", JSON, nullable=False),
        sa.Column("traits", JSON, nullable=False),
        sa.Column("labels", JSON, nullable=False),
        sa.Column("provision_state", WORD, nullable=False),
        sa.Column("provision_updated_at", MOMENT),
        sa.Column("last_error", PROSE),
        sa.Column("managed", sa.Boolean, nullable=False),
        sa.Column("network_target", WORD, nullable=False),
        sa.Column("network_state", WORD, nullable=False),
        sa.Column("network_reason", PROSE),
        sa.Column("network_failure", PROSE),
        sa.Column("dhcp_options", JSON, nullable=False),
        sa.Column("moved_by", JSON),
        sa.Column("generation", sa.BigInteger, nullable=False),
        sa.Column("lease_holder", UUID),
        sa.Column("due_at", sa.Double),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT),
        sa.ForeignKeyConstraint(["chassis_uuid"], ["chassis.uuid"], name="fk_nodes_chassis_uuid"),
        sa.UniqueConstraint("instance_uuid", name="uq_nodes_instance_uuid"),
        sa.UniqueConstraint("name", name="uq_nodes_name"),
        sa.UniqueConstraint("uuid", name="uq_nodes_uuid"),
        sa.Index("ix_nodes_chassis_uuid", "chassis_uuid"),
        sa.Index("ix_nodes_due_at", "due_at"),
        sa.Index("ix_nodes_lessee", "lessee"),
        sa.Index("ix_nodes_owner", "owner"),
        sa.Index("ix_nodes_parent_node", "parent_node"),
        sa.Index("ix_nodes_resource_class", "resource_class"),
        sa.Index("ix_nodes_shard", "shard"),
    )
    _create(
        "portgroups",
        sa.Column("id", ID, primary_key=True),
        sa.Column("uuid", UUID, nullable=False),
        sa.Column("node_uuid", UUID, nullable=False),
        sa.Column("name", NAME),
        sa.Column("address", MAC),
        sa.Column("mode", NAME, nullable=False),
        sa.Column("standalone_ports_supported", sa.Boolean, nullable=False),
        sa.Column("physical_network", _string(64)),
        sa.Column("category", _string(80)),
        sa.Column("dynamic", sa.Boolean, nullable=False),
        sa.Column("properties", JSON, nullable=False),
        sa.Column("extra", JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT),
        sa.ForeignKeyConstraint(["node_uuid"], ["nodes.uuid"], name="fk_portgroups_node_uuid"),
        sa.UniqueConstraint("address", name="uq_portgroups_address"),
        sa.UniqueConstraint("name", name="uq_portgroups_name"),
        sa.UniqueConstraint("uuid", name="uq_portgroups_uuid"),
        sa.Index("ix_portgroups_node_uuid", "node_uuid"),
    )
    _create(
        "ports",
        sa.Column("id", ID, primary_key=True),
        sa.Column("uuid", UUID, nullable=False),
        sa.Column("node_uuid", UUID, nullable=False),
        sa.Column("portgroup_uuid", UUID),
        sa.Column("name", NAME),
        sa.Column("address", MAC, nullable=False),
        sa.Column("physical_network", _string(64)),
        sa.Column("pxe_enabled", sa.Boolean, nullable=False),
        sa.Column("is_smartnic", sa.Boolean, nullable=False),
        sa.Column("available_for_dynamic_portgroup", sa.Boolean, nullable=False),
        sa.Column("description", NAME),
        sa.Column("vendor", _string(32)),
        sa.Column("category", _string(80)),
        sa.Column("local_link_connection", JSON, nullable=False),
        sa.Column("extra", JSON, nullable=False),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT),
        sa.ForeignKeyConstraint(["node_uuid"], ["nodes.uuid"], name="fk_ports_node_uuid"),
        sa.ForeignKeyConstraint(
            ["portgroup_uuid"], ["portgroups.uuid"], name="fk_ports_portgroup_uuid"
        ),
        sa.UniqueConstraint("address", name="uq_ports_address"),
        sa.UniqueConstraint("name", name="uq_ports_name"),
        sa.UniqueConstraint("uuid", name="uq_ports_uuid"),
        sa.Index("ix_ports_node_uuid", "node_uuid"),
        sa.Index("ix_ports_portgroup_uuid", "portgroup_uuid"),
    )
    _create(
        "attachments",
        sa.Column("id", ID, primary_key=True),
        sa.Column("uuid", UUID, nullable=False),
        sa.Column("node_uuid", UUID, nullable=False),
        sa.Column("port_uuid", UUID),
        sa.Column("portgroup_uuid", UUID),
        sa.Column("address", MAC),
        sa.Column("purpose", WORD, nullable=False),
        sa.Column("vif_id", NAME),
        sa.Column("vif", JSON, nullable=False),
        sa.Column("via_extra", sa.Boolean, nullable=False),
        sa.Column("accepted", sa.Boolean, nullable=False),
        sa.Column("goal", WORD, nullable=False),
        sa.Column("state", WORD, nullable=False),
        sa.Column("reason", PROSE),
        sa.Column("failure", _string(64)),
        sa.Column("wired", sa.Boolean, nullable=False),
        sa.Column("sent", JSON),
        sa.Column("seen", WORD),
        sa.Column("borrowed", JSON, nullable=False),
        sa.Column("fence", sa.BigInteger),
        sa.Column("create_open_until", sa.Double),
        sa.Column("queued_on", UUID),
        sa.Column("deadline", sa.Double),
        sa.Column("next_try_at", sa.Double),
        sa.Column("failed_tries", sa.Integer, nullable=False),
        sa.Column("started_at", sa.Double),
        sa.Column("asked_by", JSON),
        sa.Column("created_at", MOMENT, nullable=False),
        sa.Column("updated_at", MOMENT),
        sa.ForeignKeyConstraint(["node_uuid"], ["nodes.uuid"], name="fk_attachments_node_uuid"),
        sa.ForeignKeyConstraint(["port_uuid"], ["ports.uuid"], name="fk_attachments_port_uuid"),
        sa.ForeignKeyConstraint(
            ["portgroup_uuid"], ["portgroups.uuid"], name="fk_attachments_portgroup_uuid"
        ),
        sa.UniqueConstraint("port_uuid", "purpose", name="uq_attachments_port_uuid_purpose"),
        sa.UniqueConstraint(
            "portgroup_uuid", "purpose", name="uq_attachments_portgroup_uuid_purpose"
        ),
        sa.UniqueConstraint("uuid", name="uq_attachments_uuid"),
        sa.UniqueConstraint("vif_id", name="uq_attachments_vif_id"),
        sa.Index("ix_attachments_address", "address"),
        sa.Index("ix_attachments_node_uuid", "node_uuid"),
        sa.Index("ix_attachments_queued_on", "queued_on"),
        sa.Index("ix_attachments_state", "state"),
    )
