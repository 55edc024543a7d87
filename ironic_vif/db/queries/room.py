"""Bound a page in bytes, without reading the rows that do not fit."""

import functools
import itertools
import operator
from collections.abc import Iterator, Sequence
from typing import Any, TypeVar

import sqlalchemy as sa

from ironic_vif.conf import CONF
from ironic_vif.db.columns import JsonText
from ironic_vif.db.engine import Database

R = TypeVar("R")


class CutShort(list[R]):
    """A page that ran out of room, so more may follow although it is below its limit."""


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


def in_pages(rows: Sequence[Any], limit: int) -> Iterator[Sequence[Any]]:
    """Divide rows that have a `size`, so that the records of each part fill one page at most."""
    most, start, size = CONF.api.max_page_size, 0, 0
    for end, row in enumerate(rows, 1):
        size += row.size
        if size >= most or end in (start + limit, len(rows)):
            yield rows[start:end]
            start, size = end, 0


class Room:
    """What is left of one page. It takes rows until they exceed it, and so at least one."""

    def __init__(self, db: Database, table: sa.Table) -> None:
        self._db = db
        self._size = size_of(table)
        self._left: int = CONF.api.max_page_size

    @property
    def used_up(self) -> bool:
        return self._left <= 0

    def spend(self, size: int) -> None:
        self._left -= size

    def take(self, connection: sa.Connection, statement: Any, limit: int) -> Iterator[Any]:
        """A page that lacks rows for want of room is always `used_up`."""
        asked = limit
        if limit > 1 and not self._db.embedded:
            # A server's driver holds all of an answer in memory, so ask for the sizes first.
            sizes = connection.execute(statement.with_only_columns(self._size).limit(limit))
            totals = enumerate(itertools.accumulate(sizes.scalars().all()), 1)
            limit = next((count for count, total in totals if total >= self._left), limit)
        with connection.execute(statement.add_columns(self._size).limit(limit)) as rows:
            for row in rows:
                self.spend(row[-1])
                yield row[:-1]
                if self.used_up:
                    return
        if limit < asked:
            # The rows have shrunk since their sizes were read.
            self._left = 0

    def page(self, records: list[R]) -> list[R]:
        return CutShort(records) if self.used_up and records else records
