"""Whether a SQLite database is a later state of the one in a backup.

Released databases carry no mark of their identity, so this goes by their records, and reads
only the columns that every release has.
"""

import sqlite3
from collections.abc import Iterator
from datetime import datetime
from typing import Any, NamedTuple

from ironic_vif.model.states import Action

# That release kept no history of a NIC's deletion.
_FIRST_SCHEMA = "0001"


class Backup(NamedTuple):
    # By UUID and time of enrolment, since an import can give a UUID to a new record.
    generations: dict[tuple[str, str], int]
    chassis: set[tuple[str, str]]
    # The node of each port.
    ports: dict[str, str]
    # The UUID and the time of the newest history entry.
    newest: tuple[str, str] | None


def read(backup: sqlite3.Connection, schema: str) -> Backup:
    ports = [] if schema == _FIRST_SCHEMA else backup.execute("SELECT uuid, node_uuid FROM ports")
    newest = backup.execute("SELECT uuid, created_at FROM history ORDER BY id DESC LIMIT 1")
    return Backup(_generations(backup), _chassis(backup), dict(ports), newest.fetchone())


def _generations(database: sqlite3.Connection) -> dict[tuple[str, str], int]:
    rows = database.execute("SELECT uuid, created_at, generation FROM nodes")
    return {(uuid, enrolled): generation for uuid, enrolled, generation in rows}


def _chassis(database: sqlite3.Connection) -> set[tuple[str, str]]:
    return set(database.execute("SELECT uuid, created_at FROM chassis"))


def objection(backup: Backup, database: sqlite3.Connection, kept_since: datetime) -> str | None:
    """What the backup is, if it has something that the database never had or has lost."""

    def found(statement: str, *values: str) -> Iterator[Any]:
        return (value for (value,) in database.execute(statement, values))

    def told_of(column: str, action: str) -> set[str]:
        return set(found(f"SELECT {column} FROM history WHERE action = ?", action))

    if not (backup.generations or backup.chassis or backup.newest):
        return None
    generations = _generations(database)
    deleted = told_of("node_uuid", Action.NODE_DELETED)
    uuid, time = backup.newest or ("", max((key[1] for key in backup.generations), default=""))
    has_newest = any(found("SELECT 1 FROM history WHERE uuid = ?", uuid))
    missing = {node for node, _ in backup.generations.keys() - generations.keys()}
    if not (
        has_newest
        or backup.generations.keys() & generations.keys()
        or backup.chassis & _chassis(database)
        or (missing and missing <= deleted and not backup.newest)
    ):
        return "a backup of another database"
    ports = set(found("SELECT uuid FROM ports")) | told_of("port_uuid", Action.INVENTORY)
    lacks_records = (
        missing - deleted
        or (backup.newest and not has_newest)
        or any(port not in ports and node not in deleted for port, node in backup.ports.items())
    )
    oldest = next(found("SELECT created_at FROM history ORDER BY id LIMIT 1"), "")
    # Then the history may no longer tell of a deletion.
    pruned = time < min(oldest, str(kept_since))
    behind = any(generations.get(key, then) < then for key, then in backup.generations.items())
    return "newer than the database" if behind or (lacks_records and not pruned) else None
