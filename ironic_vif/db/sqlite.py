"""SQLite, which has one writer at a time: its engine and its transactions."""

import contextlib
import sqlite3
import threading
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import sqlalchemy as sa
from oslo_db.sqlalchemy import engines
from sqlalchemy.dialects import plugins

from ironic_vif.conf import CONF
from ironic_vif.db import sqlite_files
from ironic_vif.db.backend import STATEMENT_SECONDS
from ironic_vif.model import errors

# At SQLite's default of 1,000, each batch of nodes would be followed by a checkpoint.
WAL_PAGES = 8000
# After one writer has waited in vain for another process, those behind it wait only this long.
BRIEF_WAIT_MILLISECONDS = 20
# A failure counts for this long, unless a write succeeds.
TROUBLE_SECONDS = 60
# On a full disk a small write may still fit, so it ends the trouble only after this long.
FULL_SECONDS = 5
CLOSE_SECONDS = 2

_LOCKED = "Another process holds the database's write lock."
_CORRUPT = f"The database is corrupt. {sqlite_files.RESTORE_ADVICE}"
_CAUSES = {
    sqlite3.SQLITE_BUSY: _LOCKED,
    sqlite3.SQLITE_CORRUPT: _CORRUPT,
    sqlite3.SQLITE_NOTADB: _CORRUPT,
    sqlite3.SQLITE_FULL: "The database's disk is full.",
    sqlite3.SQLITE_READONLY: "The database's file is read-only.",
    sqlite3.SQLITE_CANTOPEN: "The database's file cannot be opened.",
    **dict.fromkeys(
        (sqlite3.SQLITE_IOERR_WRITE, sqlite3.SQLITE_IOERR_SHMSIZE),
        "The database's disk refuses writes: it is full, over a quota, or broken.",
    ),
}


def file_of(url: sa.URL) -> Path:
    if not url.database or url.database == ":memory:":
        raise ValueError("[database] connection must name a file when it uses SQLite")
    return Path(url.database).resolve()


class SQLite:
    clock = "((julianday('now') - 2440587.5) * 86400.0)"
    embedded = True

    def __init__(self, url: sa.URL) -> None:
        if (path := file_of(url)).exists():
            try:
                sqlite_files.check(path)
            except sqlite_files.Corrupt as corrupt:
                raise ValueError(f"{corrupt} {sqlite_files.RESTORE_ADVICE}") from None
        else:
            # SQLite would let every user read it.
            path.touch(0o600)
        plugins.register("pooled", __name__, "Pooled")
        self.engine: sa.Engine = engines.create_engine(
            url.update_query_dict({"plugin": "pooled"}, append=True),
            connection_parameters=CONF.database.connection_parameters,
            connection_debug=CONF.database.connection_debug,
            # SQLite would copy the comment of an ADD COLUMN into the table's definition.
            connection_trace=False,
            sqlite_fk=True,
            thread_checkin=False,
            max_retries=0,
        )
        # Queueing here is quicker and fairer than SQLite's busy handler.
        self._one_writer = threading.Lock()
        self._trouble: str | None = None
        self._trouble_at = 0.0
        self._closed = False

    def reading(self) -> sa.Connection:
        if self._closed:
            raise errors.DatabaseUnavailable("The service is stopping.")
        connection = self.engine.connect()
        # Stops oslo.db's own BEGIN, after which a write fails at once if another came between.
        connection.info["in_transaction"] = True
        return connection

    @contextlib.contextmanager
    def writing(self) -> Iterator[sa.Connection]:
        with self._one_writer, self.reading() as connection:
            self._begin(connection)
            yield connection
        if self._trouble == _LOCKED or (self._trouble != _CORRUPT and self._ago() > FULL_SECONDS):
            self._trouble = None

    def _begin(self, connection: sa.Connection) -> None:
        run = connection.exec_driver_sql
        with contextlib.ExitStack() as afterwards:
            if self.trouble() == _LOCKED:
                usual = run("PRAGMA busy_timeout").scalar_one()
                afterwards.callback(lambda: run(f"PRAGMA busy_timeout = {usual}").close())
                run(f"PRAGMA busy_timeout = {BRIEF_WAIT_MILLISECONDS}").close()
            try:
                run("BEGIN IMMEDIATE")
            except sa.exc.OperationalError as failure:
                # Now, as the next writer is let in before this failure is reported.
                self.explain(failure.orig or failure)
                raise

    def explain(self, failure: BaseException) -> str | None:
        code = getattr(failure, "sqlite_errorcode", 0)
        cause = _CAUSES.get(code) or _CAUSES.get(code & 0xFF)
        if cause and self._trouble != _CORRUPT:
            self._trouble_at, self._trouble = time.monotonic(), cause
        return cause

    def trouble(self) -> str | None:
        return self._trouble if self._trouble == _CORRUPT or self._ago() < TROUBLE_SECONDS else None

    def _ago(self) -> float:
        return time.monotonic() - self._trouble_at

    def close(self) -> None:
        """SQLite folds its log into the file, and deletes it, when the last connection closes."""
        self._closed = True
        pool, give_up = self.engine.pool, time.monotonic() + CLOSE_SECONDS
        assert isinstance(pool, sa.QueuePool)
        while pool.checkedout() and time.monotonic() < give_up:
            time.sleep(0.01)
        self.engine.dispose()


class Pooled(sa.CreateEnginePlugin):
    """oslo.db would open the file for each use, which makes a request cost half as much again."""

    def __init__(self, url: sa.URL, kwargs: dict[str, Any]) -> None:
        kwargs.update(
            poolclass=sa.QueuePool,
            pool_size=CONF.database.max_pool_size,
            max_overflow=CONF.database.max_overflow,
            pool_timeout=CONF.database.pool_timeout,
            pool_use_lifo=True,
            pool_pre_ping=False,
            pool_recycle=-1,
            hide_parameters=True,
        )
        kwargs["connect_args"].update(check_same_thread=False, timeout=STATEMENT_SECONDS)

    def update_url(self, url: sa.URL) -> sa.URL:
        return url

    def engine_created(self, engine: sa.Engine) -> None:
        sa.event.listen(engine, "connect", _prepare_connection)


def _prepare_connection(connection: Any, record: Any) -> None:
    for setting in (
        "journal_mode = WAL",
        "synchronous = FULL",
        f"wal_autocheckpoint = {WAL_PAGES}",
    ):
        connection.execute(f"PRAGMA {setting}").close()
