"""The inventory's unique fields: find a record by one, and let no new record repeat one."""

import functools
from collections.abc import Collection, Sequence
from typing import NamedTuple, TypeVar

import sqlalchemy as sa

from ironic_vif.db import history, intervals, schema, search_index
from ironic_vif.db.engine import ConstraintBroken, Database
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, HistoryEntry, Interval, Nic, Node

R = TypeVar("R")


class Holder(NamedTuple):
    uuid: str
    node_uuid: str


@functools.cache
def _select(table: sa.Table, field: str) -> sa.Executable:
    return sa.select(table).where(table.c[field] == sa.bindparam("value"))


def find_all(db: Database, kind: type[R], field: str, value: str) -> list[R]:
    rows = db.lookup(_select(schema.TABLE_OF[kind], field), {"value": value})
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
    return {row[0]: Holder(*row[1:]) for row in db.lookup(statement)}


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


def create(
    db: Database,
    record: Node | Chassis,
    entries: Sequence[HistoryEntry] = (),
    begun: Sequence[Interval] = (),
) -> None:
    values = schema.insert_values(record)

    def write(connection: sa.Connection) -> int:
        key = connection.execute(
            schema.TABLE_OF[type(record)].insert(), values
        ).inserted_primary_key
        if isinstance(record, Node):
            connection.execute(search_index.ADD, search_index.rows(record))
        told = history.insert(db), list(map(schema.insert_values, entries))
        for statement, rows in (*intervals.statements(begun), told):
            if rows:
                connection.execute(statement, rows)
        return int(key[0])  # type: ignore[index]

    try:
        record.id = db.write(write)
    except ConstraintBroken:
        refuse_duplicate(db, record, values)
        if isinstance(record, Node):
            refuse_unknown_chassis(db, record)
        raise errors.Conflict("Another request changed the same records. Try again.") from None
