"""Look-ups across the fleet, and the writes that can touch no VIF: chassis and new nodes."""

import functools
from collections.abc import Callable, Collection
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import ConstraintBroken, Database
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, Json, Nic, Node, utcnow

R = TypeVar("R")

_chassis, _nodes, _attachments = schema.chassis, schema.nodes, schema.attachments
_INSERT = {kind: sa.insert(schema.TABLE_OF[kind]) for kind in (Chassis, Node)}
_VIFS_ON = {
    name: sa.select(column, _attachments.c.purpose, _attachments.c.vif_id).where(
        column.in_(sa.bindparam("nics", expanding=True)),
        _attachments.c.accepted,
        _attachments.c.vif_id.is_not(None),
    )
    for name, column in (
        ("Port", _attachments.c.port_uuid),
        ("Portgroup", _attachments.c.portgroup_uuid),
    )
}


class Holder(NamedTuple):
    uuid: str
    node_uuid: str


@functools.cache
def _select(table: sa.Table, field: str) -> sa.Executable:
    return sa.select(table).where(table.c[field] == sa.bindparam("value"))


def find_all(db: Database, kind: type[R], field: str, value: str) -> list[R]:
    with db.read() as connection:
        rows = connection.execute(_select(schema.TABLE_OF[kind], field), {"value": value}).all()
    return [kind(*row) for row in sorted(rows, key=lambda row: row[0])]


def find(db: Database, kind: type[R], field: str, value: str) -> R | None:
    """The record with this value in a unique field."""
    return next(iter(find_all(db, kind, field, value)), None)


def holders(db: Database, kind: type, field: str, values: Collection[str]) -> dict[str, Holder]:
    """The record that has each of these values in a unique field."""
    if not values:
        return {}
    columns = schema.TABLE_OF[kind].c
    node_uuid = columns.get("node_uuid", columns.uuid)
    statement = sa.select(columns[field], columns.uuid, node_uuid.label("node")).where(
        columns[field].in_(list(values))
    )
    with db.read() as connection:
        return {row[0]: Holder(*row[1:]) for row in connection.execute(statement).all()}


def refuse_duplicate(db: Database, record: Node | Nic | Chassis, fields: Collection[str]) -> None:
    """The message does not name the other record, which may be another project's."""
    kind = type(record)
    for field in fields:
        if schema.TABLE_OF[kind].c[field].unique and (value := getattr(record, field)):
            other = find(db, kind, field, value)
            if other and other.id != record.id:
                noun = kind.__name__.lower()
                raise errors.Duplicate(f"A {noun} with {field} {value} already exists.")


def refuse_unknown_chassis(db: Database, node: Node) -> None:
    if node.chassis_uuid and not find(db, Chassis, "uuid", node.chassis_uuid):
        raise errors.Invalid(f"Chassis {node.chassis_uuid} could not be found.")


def vifs_on(db: Database, nics: Collection[Nic]) -> dict[str, dict[str, str]]:
    """For each of these ports, or of these portgroups, its accepted VIFs by purpose."""
    found: dict[str, dict[str, str]] = {nic.uuid: {} for nic in nics}
    if nics:
        statement = _VIFS_ON[type(next(iter(nics))).__name__]
        with db.read() as connection:
            for nic, purpose, vif_id in connection.execute(statement, {"nics": list(found)}).all():
                found[nic][purpose] = vif_id
    return found


def of_project(table: sa.Table, project: str) -> sa.ColumnElement[bool]:
    """Rows of nodes or of history that the project owns or leases."""
    return sa.or_(table.c.owner == project, table.c.lessee == project)


def on_nodes(table: sa.Table, *conditions: sa.ColumnElement[bool]) -> sa.ColumnElement[bool]:
    return sa.exists().where(_nodes.c.uuid == table.c.node_uuid, *conditions)


def create(db: Database, record: Node | Chassis) -> None:
    values = schema.insert_values(record)
    try:
        record.id = db.write(
            lambda connection: (
                connection.execute(_INSERT[type(record)], values).inserted_primary_key
            )
        )[0]  # type: ignore[index]
    except ConstraintBroken:
        refuse_duplicate(db, record, values)
        if isinstance(record, Node):
            refuse_unknown_chassis(db, record)
        raise errors.Conflict("Another request changed the same records. Try again.") from None


def _locked_chassis(connection: sa.Connection, uuid: str) -> Chassis:
    row = connection.execute(
        sa.select(_chassis).where(_chassis.c.uuid == uuid).with_for_update()
    ).first()
    if row is None:
        raise errors.NotFound(f"Chassis {uuid} could not be found.")
    return Chassis(*row)


def update_chassis(db: Database, uuid: str, changes_to: Callable[[Chassis], Json]) -> Chassis:
    def write(connection: sa.Connection) -> Chassis:
        if changes := changes_to(_locked_chassis(connection, uuid)):
            update = _chassis.update().where(_chassis.c.uuid == uuid)
            connection.execute(update, {**changes, "updated_at": utcnow()})
        return _locked_chassis(connection, uuid)

    return db.write(write)


def delete_chassis(db: Database, uuid: str) -> None:
    def write(connection: sa.Connection) -> None:
        _locked_chassis(connection, uuid)
        connection.execute(_chassis.delete().where(_chassis.c.uuid == uuid))

    try:
        db.write(write)
    except ConstraintBroken:
        raise errors.Invalid(f"Chassis {uuid} still has nodes.") from None


def count_by(
    db: Database, column: sa.Column[Any], *conditions: sa.ColumnElement[bool]
) -> dict[Any, int]:
    statement = sa.select(column, sa.func.count()).where(*conditions).group_by(column)
    with db.read() as connection:
        rows = connection.execute(statement).all()
    return {row[0]: row[1] for row in rows}


def oldest_unfinished_work(db: Database) -> float | None:
    """When it began, on the database's clock."""
    oldest = sa.select(sa.func.min(_attachments.c.started_at)).where(
        _attachments.c.next_try_at.is_not(None)
    )
    with db.read() as connection:
        started: float | None = connection.execute(oldest).scalar()
    return started
