"""The inventory's unique fields: find a record by one, and let no new record repeat one."""

import contextlib
import functools
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.engine import ConstraintBroken, Database
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, Nic, Node

R = TypeVar("R")


class Holder(NamedTuple):
    uuid: str
    node_uuid: str


@functools.cache
def _select(table: sa.Table, field: str) -> sa.Executable:
    return sa.select(table).where(table.c[field] == sa.bindparam("value"))


def find_all(db: Database, kind: type[R], field: str, value: object) -> list[R]:
    rows = db.lookup(_select(schema.TABLE_OF[kind], field), {"value": value})
    return [kind(*row) for row in sorted(rows, key=lambda row: row[0])]


def find(db: Database, kind: type[R], field: str, value: object) -> R | None:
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


def of_nodes(db: Database, field: str, uuids: Collection[str]) -> dict[str, Any]:
    """One field of each of these nodes that exists, by UUID."""
    columns = schema.nodes.c
    return dict(db.lookup(sa.select(*columns["uuid", field]).where(columns.uuid.in_(list(uuids)))))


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


@contextlib.contextmanager
def creating(db: Database, record: Node | Chassis) -> Iterator[None]:
    """Around the insert of a new record. If a key refuses that, it says which."""
    try:
        yield
    except ConstraintBroken:
        refuse_duplicate(db, record, schema.insert_values(record))
        if isinstance(record, Node):
            refuse_unknown_chassis(db, record)
        raise errors.Conflict("Another request changed the same records. Try again.") from None
