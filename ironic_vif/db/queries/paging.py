"""Pages of rows, in one order on every database. A page goes on from a marker, not an offset."""

from collections.abc import Sequence
from typing import Any, NamedTuple, TypeVar

import sqlalchemy as sa

from ironic_vif.db import schema
from ironic_vif.db.columns import JsonText
from ironic_vif.db.engine import Database
from ironic_vif.db.queries.conditions import Condition
from ironic_vif.db.queries.page_size import fitting
from ironic_vif.model import errors

R = TypeVar("R")

# MariaDB sorts long text by its beginning only, so all databases are told to.
_SORTED_CHARACTERS = 250


class Page(NamedTuple):
    limit: int
    # Names the last record of the page before.
    marker: str | None = None
    sort_key: str = "id"
    descending: bool = False


def can_sort_by(kind: type, field: str) -> bool:
    column = schema.TABLE_OF[kind].c.get(field)
    return column is not None and not isinstance(column.type, JsonText)


def read(
    db: Database,
    kind: type[R],
    visible: Sequence[Condition],
    filters: Sequence[Condition],
    page: Page,
) -> list[R]:
    """The marker may have left the filters since the last page, but it must be visible."""
    table = schema.TABLE_OF[kind]
    keys = _sort_keys(table, page.sort_key)
    order = [key.desc() if page.descending else key for key in keys]
    statement = sa.select(table).where(*visible, *filters).order_by(*order)
    with db.read() as connection:
        if page.marker:
            of_marker = sa.select(*keys).where(table.c.uuid == page.marker, *visible)
            if (values := connection.execute(of_marker).first()) is None:
                raise errors.NotFound(f"The marker {page.marker} could not be found.")
            statement = statement.where(_beyond(keys, values, page.descending))
        return fitting(db, connection, kind, statement, page.limit)


def _sort_keys(table: sa.Table, field: str) -> list[sa.ColumnElement[Any]]:
    """Nulls sort lowest, on which the databases would disagree, and the id breaks ties."""
    column = table.c[field]
    if column is table.c.id:
        return [column]
    keys: list[sa.ColumnElement[Any]] = [column, table.c.id]
    if isinstance(column.type, sa.Text):
        keys[0] = sa.func.substr(column, 1, _SORTED_CHARACTERS, type_=sa.String())
    return [sa.case((column.is_(None), 0), else_=1), *keys] if column.nullable else keys


def _beyond(
    keys: Sequence[sa.ColumnElement[Any]], values: Sequence[Any], descending: bool
) -> Condition:
    """The rows that sort after the one with these values."""
    # Beside a null, the key before it already tells the nulls from the rest.
    known = [(key, value) for key, value in zip(keys, values, strict=True) if value is not None]
    row = sa.tuple_(*(key for key, _ in known))
    marker = sa.tuple_(*(sa.literal(value, key.type) for key, value in known))
    return row < marker if descending else row > marker
