"""Store each attachment's applied wiring and generation, and who holds a switch slot.

It computes the wiring in its own way, as the code that does so will change with later releases.
"""

import json
from collections import defaultdict
from typing import Any

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import mysql

revision = "0002"
down_revision = "0001"

Json = dict[str, Any]

JSON = sa.Text().with_variant(mysql.LONGTEXT(), "mysql", "mariadb")
_COLUMNS: dict[str, list[sa.Column[Any]]] = {
    "nodes": [sa.Column("withdrawn_ports", JSON)],
    "attachments": [
        sa.Column("applied", JSON),
        sa.Column("generation", sa.BigInteger, nullable=False, server_default="0"),
        sa.Column("has_slot", sa.Boolean, nullable=False, server_default=sa.false()),
    ],
    "history": [sa.Column("links", JSON), sa.Column("generation", sa.BigInteger)],
}
_OUTDATED = (
    "VIF {} is not bound to the switch ports or with the MAC address that its NIC has. "
    "Repair it, or ask for the node's target again."
)


def upgrade() -> None:
    connection = op.get_bind()
    for table, columns in _COLUMNS.items():
        # MariaDB commits each of these, so an upgrade that was cut off has left some.
        present = {column["name"] for column in sa.inspect(connection).get_columns(table)}
        for column in columns:
            if column.name not in present:
                op.add_column(table, column)
    _find_slot_holders()
    _fill_in_wiring(connection)
    # Nothing made a node due at the deadline of an attach that was held back.
    op.execute(
        "UPDATE nodes SET due_at = 0 WHERE uuid IN "
        "(SELECT node_uuid FROM attachments WHERE NOT accepted AND next_try_at IS NULL)"
    )


def _find_slot_holders() -> None:
    op.execute(
        "DELETE FROM switch_slots WHERE attachment_uuid NOT IN "
        "(SELECT uuid FROM attachments WHERE next_try_at IS NOT NULL)"
    )
    op.execute(
        "UPDATE attachments SET has_slot = TRUE "
        "WHERE uuid IN (SELECT attachment_uuid FROM switch_slots)"
    )


def _fill_in_wiring(connection: sa.Connection) -> None:
    def rows(columns: str, table: str) -> dict[str, Any]:
        found = connection.execute(sa.text(f"SELECT uuid, {columns} FROM {table} ORDER BY id"))
        return {row.uuid: row for row in found}

    nodes = rows("managed, network_interface, driver_info", "nodes")
    groups = rows("name, address, mode, properties, physical_network", "portgroups")
    ports = rows(
        "portgroup_uuid, address, physical_network, pxe_enabled, is_smartnic, "
        "local_link_connection, extra",
        "ports",
    )
    members = defaultdict(list)
    for port in ports.values():
        members[port.portgroup_uuid].append(port)
    changes, in_error = [], []
    for row in rows(
        "node_uuid, port_uuid, portgroup_uuid, purpose, vif_id, vif, goal, state, wired, sent",
        "attachments",
    ).values():
        node = nodes[row.node_uuid]
        port, group = ports.get(row.port_uuid), groups.get(row.portgroup_uuid)
        if port is None and group is None:
            continue
        todays = _of_port(port) if port else _of_group(group, members[row.portgroup_uuid])
        if row.wired or row.goal == "wired":
            applied = todays | _as_sent(row, todays)
            if applied != todays and node.managed and row.state == "active":
                in_error.append({"uuid": row.uuid, "reason": _OUTDATED.format(row.vif_id)})
        else:
            applied = {"mac": todays["mac"], "client_id": todays["client_id"]}
        vif = _service_vif(row, node, port) if row.purpose != "tenant" else row.vif
        changes.append({"uuid": row.uuid, "applied": json.dumps(applied), "vif": vif})
    if changes:
        update = "UPDATE attachments SET applied = :applied, vif = :vif, generation = 1"
        connection.execute(sa.text(f"{update} WHERE uuid = :uuid"), changes)
    # Left active, a live VIF would be bound again unasked. In error it awaits a repair.
    for statement in (
        "UPDATE attachments SET state = 'error', reason = :reason WHERE uuid = :uuid",
        "UPDATE nodes SET network_state = 'failed', network_reason = :reason, due_at = 0 "
        "WHERE uuid IN (SELECT node_uuid FROM attachments WHERE uuid = :uuid)",
    ):
        if in_error:
            connection.execute(sa.text(statement), in_error)


def _links(ports: list[Any]) -> list[Json]:
    return [link for port in ports if (link := json.loads(port.local_link_connection))]


def _of_port(port: Any) -> Json:
    client_id = json.loads(port.extra).get("client-id")
    return {
        "mac": port.address,
        "client_id": str(client_id) if client_id else None,
        "links": _links([port]),
        "physical_network": port.physical_network,
        "smart_nic": bool(port.is_smartnic),
    }


def _of_group(group: Any, members: list[Any]) -> Json:
    return {
        "mac": group.address,
        "client_id": None,
        "links": _links(members),
        "physical_network": group.physical_network
        or next((port.physical_network for port in members), None),
        "bond": {
            "uuid": group.uuid,
            "name": group.name,
            "mode": group.mode,
            "properties": json.loads(group.properties),
        },
    }


def _as_sent(attachment: Any, todays: Json) -> Json:
    """What Neutron was really sent, where the NIC has changed since."""
    if not attachment.sent or not attachment.wired:
        return {}
    sent, found = json.loads(attachment.sent), {}
    links = sent["profile"].get("local_link_information")
    # Another manager's binding may have been taken over, and writes the same ports otherwise.
    if links and todays["links"] and _switch_ports(links) != _switch_ports(todays["links"]):
        found["links"] = links
    if sent["mac"] and todays["mac"]:
        found["mac"] = sent["mac"]
    if attachment.state == "error":
        found["client_id"] = sent["client_id"] if todays["client_id"] else None
        found["physical_network"] = sent["profile"].get(
            "physical_network", todays["physical_network"]
        )
        if "bond" in todays and (group := sent["profile"].get("local_group_information")):
            found["bond"] = {**todays["bond"], "mode": group.get("bond_mode")}
    return found


def _switch_ports(links: list[Json]) -> set[tuple[str, str]]:
    return {(str(link.get("switch_id")).lower(), str(link.get("port_id"))) for link in links}


def _service_vif(attachment: Any, node: Any, port: Any) -> str:
    """A Neutron service port now records what it was made from, and is replaced if that changes."""
    vif = json.loads(attachment.vif)
    if port and node.network_interface in ("flat", "neutron"):
        if network := json.loads(node.driver_info).get(f"{attachment.purpose}_network"):
            vif["network"] = network
        if not port.pxe_enabled:
            vif["fixed_ips"] = []
    return json.dumps(vif)
