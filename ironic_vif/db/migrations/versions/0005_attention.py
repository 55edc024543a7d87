"""Find the nodes that need attention, and count nodes and VIFs by state, from indexes."""

import time

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

INDEXES = {
    "ix_nodes_attention_at": ("nodes", ["attention_at"]),
    "ix_nodes_network_state": ("nodes", ["network_state"]),
    "ix_attachments_purpose_state": ("attachments", ["purpose", "state"]),
}


def upgrade() -> None:
    connection = op.get_bind()
    # MariaDB commits each change of a table, so an upgrade that was cut off has left some.
    found = sa.inspect(connection)
    if "attention_at" not in {column["name"] for column in found.get_columns("nodes")}:
        op.add_column("nodes", sa.Column("attention_at", sa.Double))
    for name, (table, columns) in INDEXES.items():
        if not found.has_index(table, name):
            op.create_index(name, table, columns)
    op.execute(
        "UPDATE nodes SET attention_at = (SELECT MIN(deadline) FROM attachments "
        "WHERE node_uuid = nodes.uuid AND next_try_at IS NOT NULL) WHERE due_at IS NOT NULL"
    )
    troubled = sa.text(
        "UPDATE nodes SET attention_at = :now WHERE network_state = 'failed' "
        "OR lost_vifs IS NOT NULL "
        "OR uuid IN (SELECT node_uuid FROM attachments WHERE state = 'error')"
    )
    connection.execute(troubled, {"now": time.time()})
