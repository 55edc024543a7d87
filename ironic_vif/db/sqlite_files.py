"""The file of a SQLite database: check it, back it up and restore it."""

import contextlib
import fcntl
import os
import sqlite3
import tempfile
from collections.abc import Callable, Iterator
from datetime import UTC, datetime, timedelta
from pathlib import Path

from ironic_vif.conf import CONF
from ironic_vif.db import earlier_backup
from ironic_vif.model.records import utcnow

RESTORE_ADVICE = "Restore a backup with `ironic-vif-dbsync restore FILE`."
# Beside the file while it is open, and after a crash. They belong to that file alone.
_COMPANIONS = ("-wal", "-shm", "-journal")


class Unusable(ValueError):
    pass


@contextlib.contextmanager
def _opened(path: Path) -> Iterator[sqlite3.Connection]:
    """It never creates the file."""
    try:
        connection = sqlite3.connect(f"{path.resolve().as_uri()}?mode=rw", uri=True)
        with contextlib.closing(connection):
            yield connection
    except sqlite3.OperationalError as failure:
        raise Unusable(f"The database {path} cannot be used: {failure}.") from None
    except (sqlite3.DatabaseError, UnicodeDecodeError) as failure:
        raise Corrupt(path, failure) from None


class Corrupt(Unusable):
    def __init__(self, path: Path, cause: object) -> None:
        super().__init__(f"The database {path} is corrupt: {' '.join(str(cause).split())}.")


def check(path: Path) -> None:
    # quick_check would pass an index that disagrees with its table, as a foreign log leaves it.
    with _opened(path) as connection:
        (verdict,) = connection.execute("PRAGMA integrity_check(1)").fetchone()
    if verdict != "ok":
        raise Corrupt(path, verdict)


def _schema(path: Path) -> str:
    if not path.is_file():
        raise Unusable(f"There is no file {path}.")
    with _opened(path) as connection:
        tables = {name for (name,) in connection.execute("SELECT name FROM sqlite_master")}
        if tables >= {"alembic_version", "attachments", "switch_slots"}:
            for (revision,) in connection.execute("SELECT version_num FROM alembic_version"):
                return str(revision)
    raise Unusable(f"{path} holds no database of ironic-vif.")


@contextlib.contextmanager
def _copied(source: Path, beside: Path) -> Iterator[Path]:
    """A whole copy of one moment, on disk, that only its owner can read."""
    if not beside.parent.is_dir():
        raise Unusable(f"There is no directory {beside.parent}.")
    if beside.exists() and source.samefile(beside):
        raise Unusable(f"{source} is the database itself.")
    check(source)
    with tempfile.TemporaryDirectory(dir=beside.parent, prefix=f".{beside.name}.") as directory:
        copy = Path(directory, "copy")
        copy.touch(0o600)
        with _opened(source) as connection:
            connection.execute("VACUUM INTO ?", [str(copy)])
        _sync(copy)
        yield copy
    _sync(beside.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


@contextlib.contextmanager
def _unused(path: Path) -> Iterator[None]:
    """Whoever has the database open holds a lock on some of its bytes."""
    with path.open("r+b") as file:
        try:
            fcntl.lockf(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except (BlockingIOError, PermissionError):
            raise Unusable(f"{path} is in use. Stop the service first.") from None
        yield


def back_up(database: Path, backup: Path) -> None:
    """It replaces an earlier backup of this database, and no other file."""
    _schema(database)
    with _copied(database, backup) as copy, contextlib.ExitStack() as stack:
        if backup.exists() and backup.stat().st_size:
            _refuse_loss(copy, backup)
            stack.enter_context(_unused(backup))
        copy.replace(backup)


def _refuse_loss(copy: Path, backup: Path) -> None:
    instead = "move the file away or give another name"
    try:
        with _opened(backup) as connection:
            held = earlier_backup.read(connection, _schema(backup))
    except Unusable:
        raise Unusable(f"{backup} exists, and is no earlier backup: {instead}.") from None
    days = CONF.conductor.history_days
    with _opened(copy) as connection:
        what = earlier_backup.objection(
            held, connection, utcnow() - timedelta(days) if days else datetime.min
        )
    if what:
        raise Unusable(
            f"{backup} is {what}, so it was kept and no backup was made. If the database was "
            f"lost, stop the service and run `ironic-vif-dbsync restore {backup}`. If the "
            f"database is right as it is, {instead}."
        )


def restore(database: Path, backup: Path, check_schema: Callable[[str], None]) -> Path | None:
    """Returns where the replaced database is kept, if there was one."""
    check_schema(_schema(backup))
    kept = Path(f"{database}.replaced-{datetime.now(UTC):%Y%m%dT%H%M%S.%f}")
    existed = database.exists()
    with (
        _copied(backup, database) as copy,
        _unused(database) if existed else contextlib.nullcontext(),
    ):
        # Root may run this for a service that has a user of its own.
        former = (database if existed else database.parent).stat()
        if os.geteuid() == 0:
            os.chown(copy, former.st_uid, former.st_gid)
        if existed:
            copy.chmod(former.st_mode)
        for suffix in ("", *_COMPANIONS):
            with contextlib.suppress(FileNotFoundError):
                os.rename(f"{database}{suffix}", f"{kept}{suffix}")
        copy.rename(database)
    return kept if existed else None
