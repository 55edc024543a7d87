"""Add networks, with the queues of free VLANs and addresses."""

import json

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from ironic_vif.db.migrations import ddl
from ironic_vif.model import vlans

revision = "0011"
down_revision = "0010"

_MYSQL = ("mysql", "mariadb")
_JSON = sa.Text().with_variant(mysql.LONGTEXT(), *_MYSQL)
_MOMENT = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), *_MYSQL)
_PROSE = (
    sa.Text()
    .with_variant(mysql.MEDIUMTEXT(), *_MYSQL)
    .with_variant(sa.Text(collation="C"), "postgresql")
)


def upgrade() -> None:
    ddl.add_column("switches", sa.Column("vlans_in_use", _PROSE))
    ddl.add_column("attachments", sa.Column("vlan", sa.Integer))
    ddl.add_column("attachments", sa.Column("network_uuid", ddl.string(36)))
    ddl.add_column("attachments", sa.Column("network_name", ddl.string(255)))
    ddl.add_column("attachments", sa.Column("from_network", _JSON))
    ddl.add_column("attachments", sa.Column("network_addresses", _JSON))
    ddl.add_column("attachments", ddl.flag("pinned"))
    for column in ("vlan", "network_uuid"):
        if f"ix_attachments_{column}" not in ddl.names("indexes", "attachments"):
            op.create_index(f"ix_attachments_{column}", "attachments", [column])
    _note_vlans()
    _create_networks()
    _create_queues()


def _note_vlans() -> None:
    vifs = sa.table("attachments", *map(sa.column, ("uuid", "vif", "details", "vlan")))
    rows = [
        {"_uuid": uuid, "vlan": vlan}
        for uuid, vif, details, _ in op.get_bind().execute(sa.select(vifs)).all()
        if vlans.is_vlan(vlan := json.loads(details or vif).get("vlan"))
    ]
    if rows:
        op.get_bind().execute(vifs.update().where(vifs.c.uuid == sa.bindparam("_uuid")), rows)


def _create_networks() -> None:
    ddl.create_table(
        "networks",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("uuid", ddl.string(36), nullable=False),
        *(sa.Column(name, ddl.string(255), nullable=False) for name in ("name", "project")),
        *(sa.Column(name, sa.Integer, nullable=False) for name in ("quota_slot", "vlan")),
        sa.Column("physical_network", ddl.string(64)),
        sa.Column("mtu", sa.Integer),
        *(sa.Column(name, _JSON) for name in ("cidr", "gateway")),
        *(
            sa.Column(name, _JSON, nullable=False)
            for name in ("reserved", "routes", "dns", "shared_with", "next_addresses")
        ),
        sa.Column("generation", sa.BigInteger, nullable=False),
        sa.Column("created_at", _MOMENT, nullable=False),
        sa.Column("updated_at", _MOMENT),
        sa.UniqueConstraint("uuid", name="uq_networks_uuid"),
        sa.UniqueConstraint("vlan", name="uq_networks_vlan"),
        sa.UniqueConstraint("name", "project", name="uq_networks_name_project"),
        sa.UniqueConstraint("project", "quota_slot", name="uq_networks_project_quota_slot"),
    )
    ddl.create_table(
        "network_shares",
        sa.Column("network_uuid", ddl.string(36), primary_key=True),
        sa.Column("project", ddl.string(255), primary_key=True, index=True),
    )


def _create_queues() -> None:
    ddl.create_table(
        "network_addresses",
        sa.Column("network_uuid", ddl.string(36), primary_key=True),
        sa.Column("address", ddl.string(64), primary_key=True),
        sa.Column("attachment_uuid", ddl.string(36)),
        sa.Column("freed_at", sa.Double),
    )
    table = ddl.create_table(
        "vlans",
        sa.Column("vlan", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("freed_at", sa.Double),
        sa.Index("ix_vlans_freed_at_vlan", "freed_at", "vlan"),
    )
    op.bulk_insert(table, [{"vlan": vlan, "freed_at": 0} for vlan in sorted(vlans.ALL)])
