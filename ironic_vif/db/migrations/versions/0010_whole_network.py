"""Store a VIF on a NIC that another has still to leave, index lessees, and rename columns."""

import sqlalchemy as sa
from alembic import op

from ironic_vif.db.migrations import ddl
from ironic_vif.model import search
from ironic_vif.model.records import Node

revision = "0010"
down_revision = "0009"

_RENAMED = {
    "sent": "binding",
    "seen": "port_digest",
    "borrowed": "values_we_set",
    "fence": "unconfirmed_revision",
}


def upgrade() -> None:
    _free_the_nics()
    _index_lessees()
    for old, new in _RENAMED.items():
        ddl.rename_column("attachments", old, new)


def _index_lessees() -> None:
    nodes = sa.table("nodes", *map(sa.column, ("id", "uuid", "lessee")))
    terms = sa.table("search_terms", *map(sa.column, ("node_id", "record_uuid", "term")))
    connection, leased = op.get_bind(), nodes.c.lessee.is_not(None)
    wanted = {
        (node_id, uuid, term)
        for node_id, uuid, lessee in connection.execute(sa.select(nodes).where(leased))
        for term in search.terms(Node(uuid=uuid, lessee=lessee))
    }
    own = sa.and_(terms.c.node_id == nodes.c.id, terms.c.record_uuid == nodes.c.uuid)
    present = connection.execute(sa.select(terms).join(nodes, own).where(leased))
    if missing := wanted.difference(map(tuple, present)):
        connection.execute(
            terms.insert(), [dict(zip(terms.c.keys(), e, strict=True)) for e in missing]
        )


def _free_the_nics() -> None:
    ddl.add_column("attachments", sa.Column("holds_nic", sa.Boolean, server_default=sa.true()))
    ddl.add_column("attachments", ddl.flag("declared"))
    keys = ddl.names("unique_constraints", "attachments")
    with op.batch_alter_table("attachments") as table:
        for nic in ("port_uuid", "portgroup_uuid"):
            old = f"uq_attachments_{nic}_purpose_tag"
            # The new key comes first, as MariaDB needs an index for the NIC's foreign key.
            if f"{old}_holds_nic" not in keys:
                new = [nic, "purpose", "tag", "holds_nic"]
                table.create_unique_constraint(f"{old}_holds_nic", new)
            if old in keys:
                table.drop_constraint(old, type_="unique")
