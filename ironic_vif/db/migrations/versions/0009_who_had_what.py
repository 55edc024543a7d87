"""Keep a record of who had what, and know which cursors the history has given."""

import contextlib
import json
import uuid
from collections.abc import Iterator
from datetime import UTC, datetime
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

from ironic_vif.db.migrations import ddl
from ironic_vif.model import errors, search, vif_keys, vlans
from ironic_vif.model.records import Attachment

revision = "0009"
down_revision = "0008"

_MYSQL = ("mysql", "mariadb")
_PROSE = (
    sa.Text()
    .with_variant(mysql.MEDIUMTEXT(), *_MYSQL)
    .with_variant(sa.Text(collation="C"), "postgresql")
)
_MOMENT = sa.DateTime().with_variant(mysql.DATETIME(fsp=6), *_MYSQL)


def upgrade() -> None:
    ddl.add_column("attachments", sa.Column("lessee", ddl.string(255)))
    ddl.add_column("nodes", sa.Column("usage_at", sa.Double))
    ddl.add_column("history", sa.Column("vlan", sa.Integer))
    ddl.add_column("history", sa.Column("network_id", ddl.string(255)))
    ddl.add_column("history", sa.Column("network_name", _PROSE))
    ddl.add_column(
        "history", sa.Column("fixed_ips", sa.Text().with_variant(mysql.LONGTEXT(), *_MYSQL))
    )
    _give_vifs_to_lessees()
    _create_history_marks()
    _describe_standalone_vifs()
    _begin_intervals(_create_intervals())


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
    marks = ddl.create_table(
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


def _describe_standalone_vifs() -> None:
    """The first release noted no VLAN or address, and nothing reads such a VIF again."""
    connection = op.get_bind()
    undescribed = sa.text(
        "SELECT n.id, a.uuid, a.vif_id, a.vif FROM attachments a "
        "JOIN nodes n ON n.uuid = a.node_uuid "
        "WHERE n.network_interface = 'standalone' AND a.purpose = 'tenant' AND a.details IS NULL"
    )
    describe = sa.text("UPDATE attachments SET details = :details WHERE uuid = :uuid")
    terms = sa.table("search_terms", *map(sa.column, ("node_id", "record_uuid", "term")))
    for node_id, record, vif_id, text in connection.execute(undescribed).all():
        vif = json.loads(text)
        details: dict[str, Any] = {"vlan": vif["vlan"]} if type(vif.get("vlan")) is int else {}
        with contextlib.suppress(errors.Invalid):
            if fixed_ips := vif_keys.fixed_ips(vif):
                details["fixed_ips"] = fixed_ips
        if details:
            connection.execute(describe, {"details": json.dumps(details), "uuid": record})
            key = {"node_id": node_id, "record_uuid": record}
            connection.execute(terms.delete().filter_by(**key))
            for term in search.terms(Attachment(uuid=record, vif_id=vif_id, details=details)):
                connection.execute(terms.insert().values(**key, term=term))


def _create_intervals() -> sa.Table:
    table = ddl.create_table(
        "intervals",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), primary_key=True),
        sa.Column("uuid", ddl.string(36), nullable=False),
        sa.Column("kind", ddl.string(32), nullable=False),
        sa.Column("record_uuid", ddl.string(36), nullable=False),
        sa.Column("node_uuid", ddl.string(36), nullable=False),
        *(sa.Column(name, ddl.string(255)) for name in ("node_name", "owner", "lessee", "vif_id")),
        sa.Column("vlan", sa.Integer),
        sa.Column("network_id", ddl.string(255)),
        sa.Column("network_name", _PROSE),
        sa.Column("address", ddl.string(64)),
        sa.Column("started_at", _MOMENT, nullable=False),
        sa.Column("ended_at", _MOMENT),
        sa.UniqueConstraint("uuid", name="uq_intervals_uuid"),
    )
    for column in ("record_uuid", "node_uuid", "ended_at"):
        op.create_index(f"ix_intervals_{column}", "intervals", [column])
    return table


def _begin_intervals(table: sa.Table) -> None:
    """The record starts from the present state."""
    connection = op.get_bind()
    clock = {
        "sqlite": "(julianday('now') - 2440587.5) * 86400.0",
        "postgresql": "EXTRACT(EPOCH FROM clock_timestamp())",
    }.get(connection.dialect.name, "UNIX_TIMESTAMP(SYSDATE(6))")
    now = datetime.fromtimestamp(
        float(connection.execute(sa.text(f"SELECT {clock}")).scalar_one()), UTC
    )
    blank = dict.fromkeys(("vif_id", "vlan", "network_id", "network_name", "address"))
    rows = [
        {**blank, **held, "uuid": str(uuid.uuid4()), "started_at": now.replace(tzinfo=None)}
        for held in _holdings(connection)
    ]
    op.bulk_insert(table, rows)


def _holdings(connection: sa.Connection) -> Iterator[dict[str, Any]]:
    of_node = "n.uuid AS node_uuid, n.name AS node_name, n.owner"
    leased = f"SELECT {of_node}, n.uuid AS record_uuid, n.lessee FROM nodes n WHERE n.lessee <> ''"
    for node in connection.execute(sa.text(f"{leased} ORDER BY n.id")).mappings().all():
        yield {**node, "kind": "node"}
    attached = (
        f"SELECT {of_node}, a.uuid AS record_uuid, a.lessee, a.vif_id, a.details "
        "FROM attachments a JOIN nodes n ON n.uuid = a.node_uuid "
        "WHERE a.accepted AND a.purpose = 'tenant' ORDER BY a.id"
    )
    for row in connection.execute(sa.text(attached)).mappings().all():
        vif = dict(row)
        details = json.loads(vif.pop("details") or "{}")
        network = details.get("network") or {}
        own = {
            "id": vif["vif_id"],
            "network_id": network.get("id"),
            "network_name": network.get("name"),
        }
        for part in ({**details, **own}, *details.get("subports", ())):
            held = {**vif, "vif_id": part["id"]}
            held.update({key: part.get(key) for key in ("vlan", "network_id", "network_name")})
            if not vlans.is_vlan(held["vlan"]):
                held["vlan"] = None
            if held["vlan"] or held["network_id"]:
                yield {**held, "kind": "vlan"}
            for address in dict.fromkeys(each["ip_address"] for each in part.get("fixed_ips", ())):
                yield {**held, "kind": "address", "address": address}
