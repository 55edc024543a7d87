"""Connections and transactions that behave alike on SQLite, MariaDB and PostgreSQL."""

import contextlib
import os
import threading
import time
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

import sqlalchemy as sa
from oslo_db import exception as db_exception
from oslo_db import options
from oslo_db.sqlalchemy import engines
from oslo_log import log

from ironic_vif.conf import CONF
from ironic_vif.model import errors

LOG = log.getLogger(__name__)
T = TypeVar("T")

options.set_defaults(CONF, max_pool_size=32, max_overflow=32, pool_timeout=10)

CONNECT_SECONDS = 3
STATEMENT_SECONDS = 10
# The server ends a transaction that a paused process left open, which frees its row locks.
IDLE_TRANSACTION_SECONDS = 5
DEADLOCK_TRIES = 5
CLOCK_REFRESH_SECONDS = 30
# At SQLite's default of 1,000, each batch of nodes would be followed by a checkpoint.
WAL_PAGES = 8000

_CLOCKS = {
    "sqlite": "((julianday('now') - 2440587.5) * 86400.0)",
    "mysql": "UNIX_TIMESTAMP(SYSDATE(6))",
    "mariadb": "UNIX_TIMESTAMP(SYSDATE(6))",
    "postgresql": "EXTRACT(EPOCH FROM clock_timestamp())",
}
_FAILURES = (db_exception.DBError, sa.exc.DBAPIError, sa.exc.TimeoutError)


class ConstraintBroken(Exception):
    """A unique or foreign key refused a write. Drivers do not agree on saying which."""


def configured_url() -> sa.URL:
    if not CONF.database.connection:
        os.makedirs(CONF.state_path, mode=0o700, exist_ok=True)
        return sa.URL.create("sqlite", database=os.path.join(CONF.state_path, "ironic-vif.sqlite"))
    return sa.make_url(CONF.database.connection)


class Database:
    def __init__(self, url: sa.URL | None = None, *, patient: bool = False) -> None:
        """A patient database puts no time limit on statements, as migrations need."""
        url = url or configured_url()
        self.dialect = url.get_backend_name()
        if self.dialect not in _CLOCKS:
            raise ValueError(f"[database] connection names {self.dialect}, which is not supported")
        if self.dialect == "sqlite" and url.database in (None, "", ":memory:"):
            raise ValueError("[database] connection must name a file when it uses SQLite")
        self._patient = patient
        self.engine: sa.Engine = engines.create_engine(
            url,
            connection_parameters=CONF.database.connection_parameters,
            connection_recycle_time=CONF.database.connection_recycle_time,
            mysql_sql_mode=CONF.database.mysql_sql_mode,
            mysql_wsrep_sync_wait=CONF.database.mysql_wsrep_sync_wait,
            sqlite_fk=True,
            thread_checkin=False,
            max_retries=0,
            _engine_target=self._create_engine,
        )
        self.clock_sql = sa.literal_column(_CLOCKS[self.dialect], sa.Double)
        self._clock_offset = 0.0
        self._clock_read_at = -float("inf")
        # SQLite has one writer; queueing here is quicker and fairer than its busy handler.
        self._writer = threading.Lock() if self.dialect == "sqlite" else contextlib.nullcontext()

    def _create_engine(self, url: sa.URL, **arguments: Any) -> tuple[sa.Engine, sa.Engine]:
        arguments.update(
            pool_size=CONF.database.max_pool_size,
            max_overflow=CONF.database.max_overflow,
            pool_timeout=CONF.database.pool_timeout,
            pool_use_lifo=True,
            hide_parameters=True,
            # Only write() opens a transaction, so a read costs one round trip.
            isolation_level="AUTOCOMMIT",
            skip_autocommit_rollback=True,
        )
        connect = arguments["connect_args"]
        if self.dialect == "sqlite":
            arguments.update(poolclass=sa.QueuePool, pool_pre_ping=False, pool_recycle=-1)
            connect.update(check_same_thread=False, timeout=STATEMENT_SECONDS)
        elif self.dialect == "postgresql":
            connect.update(connect_timeout=CONNECT_SECONDS)
            if not self._patient:
                connect.update(tcp_user_timeout=STATEMENT_SECONDS * 1000, keepalives_idle=5)
        else:
            connect.update(charset="utf8mb4", connect_timeout=CONNECT_SECONDS)
            if not self._patient:
                connect.update(read_timeout=STATEMENT_SECONDS, write_timeout=STATEMENT_SECONDS)
        engine = sa.create_engine(url, **arguments)
        sa.event.listen(engine, "connect", self._prepare_connection)
        return engine, engine

    def _prepare_connection(self, connection: Any, record: Any) -> None:
        if self.dialect == "sqlite":
            statements = [
                "PRAGMA journal_mode = WAL",
                "PRAGMA synchronous = FULL",
                f"PRAGMA wal_autocheckpoint = {WAL_PAGES}",
            ]
        elif self._patient:
            statements = []
        elif self.dialect == "postgresql":
            statements = [
                f"SET idle_in_transaction_session_timeout = '{IDLE_TRANSACTION_SECONDS}s'",
                f"SET statement_timeout = '{STATEMENT_SECONDS}s'",
            ]
        else:
            statements = [
                "SET time_zone = '+00:00'",
                "SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED",
            ]
            if "MariaDB" in connection.get_server_info():
                statements.append(f"SET idle_transaction_timeout = {IDLE_TRANSACTION_SECONDS}")
        cursor = connection.cursor()
        for statement in statements:
            cursor.execute(statement)
        cursor.close()

    def _connect(self) -> sa.Connection:
        connection = self.engine.connect()
        # Stops oslo.db from opening a SQLite transaction of its own.
        connection.info["in_transaction"] = True
        return connection

    @contextlib.contextmanager
    def read(self) -> Iterator[sa.Connection]:
        """A connection on which each statement sees the latest commits."""
        try:
            with self._connect() as connection:
                yield connection
        except _FAILURES as failure:
            raise _unavailable(failure) from None

    def write(self, work: Callable[[sa.Connection], T]) -> T:
        """Run work in one transaction, again after a deadlock. It must make no outside call."""
        tries = 1
        while True:
            try:
                with self._writer, self._connect() as connection:
                    return self._transact(connection, work)
            except (
                db_exception.DBDuplicateEntry,
                db_exception.DBReferenceError,
                sa.exc.IntegrityError,
            ):
                raise ConstraintBroken from None
            except _FAILURES as failure:
                if isinstance(failure.__cause__, sa.exc.IntegrityError):
                    raise ConstraintBroken from None
                if not isinstance(failure, db_exception.DBDeadlock) or tries == DEADLOCK_TRIES:
                    raise _unavailable(failure) from None
                tries += 1

    def _transact(self, connection: sa.Connection, work: Callable[[sa.Connection], T]) -> T:
        connection.exec_driver_sql("BEGIN IMMEDIATE" if self.dialect == "sqlite" else "BEGIN")
        try:
            result = work(connection)
        except BaseException:
            try:
                connection.exec_driver_sql("ROLLBACK")
            except (*_FAILURES, sa.exc.InvalidRequestError):
                connection.invalidate()
            raise
        try:
            connection.exec_driver_sql("COMMIT")
        except db_exception.DBDeadlock:
            raise
        except _FAILURES as failure:
            connection.invalidate()
            LOG.warning("A commit was not confirmed: %s", _describe(failure))
            raise errors.OutcomeUnknown(
                "The database failed while the change was being stored."
            ) from None
        return result

    def now(self) -> float:
        """The database's time. Leases and deadlines use it, so hosts' clocks need not agree."""
        if time.monotonic() - self._clock_read_at > CLOCK_REFRESH_SECONDS:
            self._read_clock()
        return time.monotonic() + self._clock_offset

    def _read_clock(self) -> None:
        known = self._clock_read_at > -float("inf")
        try:
            with self.read() as connection:
                before = time.monotonic()
                seconds = float(connection.execute(sa.select(self.clock_sql)).scalar_one())
                after = time.monotonic()
        except errors.DatabaseUnavailable:
            if not known:
                raise
            self._clock_read_at = time.monotonic()
            return
        # The true offset lies between these; a slow reading must not spoil a good one.
        lowest, highest = seconds - after, seconds - before
        self._clock_offset = min(max(self._clock_offset, lowest), highest) if known else lowest
        self._clock_read_at = after

    def close(self) -> None:
        self.engine.dispose()


def _describe(failure: Exception) -> str:
    return f"{type(failure).__name__}: {str(failure).partition(chr(10))[0]}"


def _unavailable(failure: Exception) -> errors.DatabaseUnavailable:
    LOG.warning("The database failed: %s", _describe(failure))
    return errors.DatabaseUnavailable("The database is not available.")
