"""What the store needs of each kind of database."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

import sqlalchemy as sa

T = TypeVar("T")

STATEMENT_SECONDS = 10


class Backend(Protocol):
    engine: sa.Engine
    # SQL for the present time, in seconds since 1970.
    clock: str
    # It runs in this process: rows are read as they are asked for, and there is one writer.
    embedded: bool
    # Held while the rows of a short statement are fetched.
    fetching: AbstractContextManager[object]

    def reading(self) -> sa.Connection:
        """A connection on which each statement sees the latest commits."""

    def writing(self) -> AbstractContextManager[sa.Connection]:
        """A connection in a transaction, which is rolled back unless the caller commits it."""

    def writer(self, store: Callable[[Sequence[T]], None]) -> Callable[[T], None]:
        """A function that stores one item, alone or in one call of `store` with others."""

    def explain(self, failure: BaseException) -> str | None:
        """The cause of a driver's error, if it is known and means that nothing was stored."""

    def trouble(self) -> str | None:
        """What recent use has shown to be wrong, although a small read may still succeed."""

    def close(self) -> None: ...
