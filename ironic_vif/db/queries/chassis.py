"""Chassis. They touch no VIF, so the API writes them without a conductor."""

from collections.abc import Callable

import sqlalchemy as sa

from ironic_vif.db import inventory, schema
from ironic_vif.db.engine import ConstraintBroken, Database
from ironic_vif.db.queries import paging
from ironic_vif.model import errors
from ironic_vif.model.records import Chassis, Json, utcnow

_table = schema.chassis


def page(db: Database, page: paging.Page) -> list[Chassis]:
    return paging.read(db, Chassis, [], [], page)


def create(db: Database, chassis: Chassis) -> None:
    values = schema.insert_values(chassis)
    with inventory.creating(db, chassis):
        db.write(lambda connection: connection.execute(_table.insert(), values))


def _locked(connection: sa.Connection, uuid: str) -> Chassis:
    row = connection.execute(
        sa.select(_table).where(_table.c.uuid == uuid).with_for_update()
    ).first()
    if row is None:
        raise errors.NotFound(f"Chassis {uuid} could not be found.")
    return Chassis(*row)


def update(db: Database, uuid: str, changes_to: Callable[[Chassis], Json]) -> Chassis:
    def write(connection: sa.Connection) -> Chassis:
        if changes := changes_to(_locked(connection, uuid)):
            statement = _table.update().where(_table.c.uuid == uuid)
            connection.execute(statement, {**changes, "updated_at": utcnow()})
        return _locked(connection, uuid)

    return db.write(write)


def delete(db: Database, uuid: str) -> None:
    def write(connection: sa.Connection) -> None:
        _locked(connection, uuid)
        connection.execute(_table.delete().where(_table.c.uuid == uuid))

    try:
        db.write(write)
    except ConstraintBroken:
        raise errors.Invalid(f"Chassis {uuid} still has nodes.") from None
