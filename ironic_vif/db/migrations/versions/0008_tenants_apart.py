"""Make a VIF's id its project's own, know each switch's device, and notice a restore."""

import json
from collections.abc import Sequence
from typing import Any

import sqlalchemy as sa
from alembic import op

from ironic_vif.db.migrations import ddl
from ironic_vif.model import port_refs

revision = "0008"
down_revision = "0007"

_LINKS = "SELECT local_link_connection FROM ports"
_WRITES = "SELECT switch_writes FROM attachments WHERE switch_writes IS NOT NULL"


def upgrade() -> None:
    ddl.add_column(
        "attachments", sa.Column("project", ddl.string(255), nullable=False, server_default="")
    )
    ddl.add_column("nodes", ddl.flag("restored"))
    ddl.add_column("conductors", sa.Column("stored_at", sa.Double))
    ddl.add_column("switches", sa.Column("device", ddl.string(255)))
    ddl.add_column("switches", sa.Column("other_device", ddl.string(255)))
    ddl.add_column("switches", ddl.flag("restored"))
    _give_vifs_to_projects()
    _change_keys()
    _hide_refusals()
    _forget_unread_writes()
    ddl.create_table(
        "stray_vlans",
        sa.Column("switch", ddl.string(64), primary_key=True),
        sa.Column("port_id", ddl.string(255), primary_key=True),
        sa.Column("vlan", sa.Integer, primary_key=True, autoincrement=False, index=True),
    )
    _index_wired_ports()
    _key_holds_anew()
    _give_vifs_segments()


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


def _hide_refusals() -> None:
    """They do not say whose request it was, and an operator's may name another project's node."""
    history = sa.table("history", *map(sa.column, ("action", "owner", "lessee")))
    op.execute(
        history.update().where(history.c.action == "refusal").values(owner=None, lessee=None)
    )


def _change_keys() -> None:
    keys = ddl.names("unique_constraints", "attachments")
    with op.batch_alter_table("attachments") as table:
        if "uq_attachments_vif_id_project" not in keys:
            table.create_unique_constraint("uq_attachments_vif_id_project", ["vif_id", "project"])
        if "uq_attachments_vif_id" in keys:
            table.drop_constraint("uq_attachments_vif_id", type_="unique")
    if "ix_switches_device" not in ddl.names("indexes", "switches"):
        op.create_index("ix_switches_device", "switches", ["device"], unique=True)


def _forget_unread_writes() -> None:
    """Every switch is read back now. Its MAC table is stored in a new form at the next reading."""
    if "written" in ddl.names("columns", "switch_ports"):
        with op.batch_alter_table("switch_ports") as table:
            table.drop_column("written")
    ddl.rename_column("switch_ports", "neighbours", "siblings")
    switches = sa.table("switches", *map(sa.column, ("name", "settings", "addresses")))
    for name, text in _rows(sa.select(*switches.c["name", "settings"])):
        settings = {key: value for key, value in json.loads(text).items() if key != "reads_back"}
        update = switches.update().where(switches.c.name == name)
        op.execute(update.values(settings=json.dumps(settings), addresses=None))


def _give_vifs_segments() -> None:
    def converted(vif: dict[str, Any]) -> dict[str, Any]:
        segments = [[vif["vlan"], vif["tagged"]]] if vif.get("vlan") else []
        return {"segments": vif.get("segments", segments), "leaving": vif["leaving"]}

    ports = sa.table("switch_ports", sa.column("uuid"), sa.column("vifs"))
    for uuid, text in _rows(sa.select(ports)):
        vifs = {vif_id: converted(vif) for vif_id, vif in json.loads(text).items()}
        op.execute(ports.update().where(ports.c.uuid == uuid).values(vifs=json.dumps(vifs)))


def _index_wired_ports() -> None:
    index = ddl.create_table(
        "wired_ports",
        sa.Column("attachment_uuid", ddl.string(36), primary_key=True),
        sa.Column("switch_port", ddl.string(36), primary_key=True, index=True),
    )
    vifs = sa.table("attachments", sa.column("uuid"), sa.column("applied"), sa.column("wired"))
    wired = sa.select(vifs.c.uuid, vifs.c.applied).where(vifs.c.wired, vifs.c.applied.is_not(None))
    rows = [
        {"attachment_uuid": uuid, "switch_port": key}
        for uuid, applied in _rows(wired)
        for key in port_refs.index_keys(json.loads(applied)["links"])
    ]
    if rows:
        op.bulk_insert(index, rows)


def _key_holds_anew() -> None:
    """A hold had a key for one spelling of its switch port, which a NIC or a write still has."""
    holds = sa.table("switch_port_holds", *map(sa.column, ("write_id", "switch_port", "until")))
    held = {(row.write_id, row.switch_port): row.until for row in _rows(sa.select(holds))}
    if not held:
        return
    links = [json.loads(text) for (text,) in _rows(sa.text(_LINKS))]
    links += (
        k for (text,) in _rows(sa.text(_WRITES)) for w in json.loads(text) for k in w["links"]
    )
    new_keys = {_former_key(link): port_refs.index_keys([link]) for link in links}
    new = {(write, k): end for (write, old), end in held.items() for k in new_keys.get(old, ())}
    for write_id, key in new.keys() - held.keys():
        op.execute(holds.insert().values((write_id, key, new[write_id, key])))


def _former_key(link: dict[str, Any]) -> str:
    switch = link.get("switch_id") or link.get("hostname") or link.get("vtep-physical-switch")
    digest = port_refs.digest
    return digest([digest([switch, link.get("switch_info")]), link.get("port_id")])


def _rows(statement: sa.Executable) -> Sequence[Any]:
    return op.get_bind().execute(statement).all()
