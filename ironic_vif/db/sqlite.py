"""SQLite, which has one writer at a time: its engine, its transactions and group commit."""

import contextlib
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from typing import Any, Generic, TypeVar

import sqlalchemy as sa
from oslo_db.sqlalchemy import engines

from ironic_vif.conf import CONF
from ironic_vif.db.backend import STATEMENT_SECONDS
from ironic_vif.model import errors

T = TypeVar("T")

# At SQLite's default of 1,000, each batch of nodes would be followed by a checkpoint.
WAL_PAGES = 8000


class SQLite:
    clock = "((julianday('now') - 2440587.5) * 86400.0)"

    def __init__(self, url: sa.URL) -> None:
        if url.database in (None, "", ":memory:"):
            raise ValueError("[database] connection must name a file when it uses SQLite")
        self.engine: sa.Engine = engines.create_engine(
            url,
            connection_parameters=CONF.database.connection_parameters,
            connection_debug=CONF.database.connection_debug,
            # SQLite would copy the comment of an ADD COLUMN into the table's definition.
            connection_trace=False,
            sqlite_fk=True,
            thread_checkin=False,
            max_retries=0,
            # Private, but the only way to have a pool: oslo.db would open the file for each use.
            _engine_target=_pooled_engine,
        )
        # Queueing here is quicker and fairer than SQLite's busy handler.
        self._one_writer = threading.Lock()

    def reading(self) -> sa.Connection:
        connection = self.engine.connect()
        # Stops oslo.db's own BEGIN, after which a write fails at once if another came between.
        connection.info["in_transaction"] = True
        return connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._one_writer, self.reading() as connection:
            connection.exec_driver_sql("BEGIN IMMEDIATE")
            yield connection

    def writer(self, store: Callable[[Sequence[T]], None]) -> Callable[[T], None]:
        return GroupCommit(store)

    def close(self) -> None:
        self.engine.dispose()


def _pooled_engine(url: sa.URL, **arguments: Any) -> tuple[sa.Engine, sa.Engine]:
    arguments.update(
        poolclass=sa.QueuePool,
        pool_size=CONF.database.max_pool_size,
        max_overflow=CONF.database.max_overflow,
        pool_timeout=CONF.database.pool_timeout,
        pool_use_lifo=True,
        pool_pre_ping=False,
        pool_recycle=-1,
        hide_parameters=True,
    )
    arguments["connect_args"].update(check_same_thread=False, timeout=STATEMENT_SECONDS)
    engine = sa.create_engine(url, **arguments)
    sa.event.listen(engine, "connect", _prepare_connection)
    return engine, engine


def _prepare_connection(connection: Any, record: Any) -> None:
    for setting in (
        "journal_mode = WAL",
        "synchronous = FULL",
        f"wal_autocheckpoint = {WAL_PAGES}",
    ):
        connection.execute(f"PRAGMA {setting}").close()


class GroupCommit(Generic[T]):
    """Writes that queue for the writer share its next transaction, and its sync to disk."""

    def __init__(self, store: Callable[[Sequence[T]], None]) -> None:
        """`store` writes all of its items, or raises and writes none, or raises OutcomeUnknown."""
        self._store = store
        self._queued: deque[tuple[T, Future[None]]] = deque()
        # Those whose item is stored pass through it too, one by one. Woken at once, they would
        # fight the next writer for the interpreter, which costs all that the grouping gains.
        self._turn = threading.Lock()

    def __call__(self, item: T) -> None:
        """Return once the item is stored, or raise what storing it alone would."""
        outcome: Future[None] = Future()
        self._queued.append((item, outcome))
        with self._turn:
            if not outcome.done():
                self._write([self._queued.popleft() for _ in range(len(self._queued))])
        outcome.result(timeout=0)

    def _write(self, group: list[tuple[T, Future[None]]]) -> None:
        try:
            self._store([item for item, _ in group])
        except Exception as failure:
            for item, outcome in group:
                if len(group) == 1 or isinstance(failure, errors.Unavailable):
                    outcome.set_exception(failure)
                else:
                    # One write's fault must not become the others'.
                    self._write([(item, outcome)])
        else:
            for _, outcome in group:
                outcome.set_result(None)
