"""Bound a page in bytes, without reading the rows that do not fit."""

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from ironic_vif.conf import CONF
from ironic_vif.db import schema
from ironic_vif.db.columns import JsonText
from ironic_vif.db.engine import Database

R = TypeVar("R")


class CutShort(list[R]):
    """A page after which more may follow, even if it is below its limit."""


@functools.cache
def size_of(table: sa.Table) -> sa.ColumnElement[int]:
    """Of a row's free-form columns. The others are short, so the page's limit bounds them."""
    lengths = (
        sa.func.coalesce(sa.func.length(column), sa.literal_column("0"))
        for column in table.c
        if isinstance(column.type, sa.Text | JsonText)
    )
    size: sa.ColumnElement[int] = functools.reduce(operator.add, lengths)
    return size.cast(sa.Integer).label("size")


def split(rows: Sequence[Any], limit: int) -> Iterator[Sequence[Any]]:
    """Divide rows that have a `size`, so that the records of each part fill one page at most."""
    most, start, size = CONF.api.max_page_size, 0, 0
    for end, row in enumerate(rows, 1):
        size += row.size
        if size >= most or end in (start + limit, len(rows)):
            yield rows[start:end]
            start, size = end, 0


def fitting(
    db: Database, connection: sa.Connection, kind: type[R], statement: Any, limit: int
) -> list[R]:
    """The statement's first records, up to the one that fills the page, and so at least one."""
    size, left, rows = size_of(schema.TABLE_OF[kind]), CONF.api.max_page_size, limit
    if limit > 1 and not db.embedded:
        # A server's driver holds all of an answer in memory, so ask for the sizes first.
        sizes = connection.scalars(statement.with_only_columns(size).limit(limit)).all()
        totals = enumerate(itertools.accumulate(sizes), 1)
        rows = next((count for count, total in totals if total >= left), limit)
    records = []
    with connection.execute(statement.add_columns(size).limit(rows)) as result:
        for *values, used in result:
            records.append(kind(*values))
            if (left := left - used) <= 0:
                break
    # If the rows have shrunk since their sizes were read, space is left although more follow.
    return CutShort(records) if records and (left <= 0 or rows < limit) else records
