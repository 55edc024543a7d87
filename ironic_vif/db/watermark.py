"""A file that says how new the database has been, by which a restore is recognised.

MariaDB and PostgreSQL are restored with their own tools, so nothing in the database can tell.
"""

import fcntl
import hashlib
import os
import pathlib
from typing import IO

from ironic_vif.conf import CONF
from ironic_vif.db import cluster
from ironic_vif.db.engine import Database, configured_url

NEWER_THAN_ANY = float("inf")


def path() -> pathlib.Path:
    url = configured_url()
    place = repr((url.get_backend_name(), url.host, url.port, url.database)).encode()
    os.makedirs(CONF.state_path, mode=0o700, exist_ok=True)
    return pathlib.Path(CONF.state_path, f"watermark-{hashlib.sha256(place).hexdigest()[:16]}")


def write(stored_at: float) -> None:
    """Raises OSError."""
    file = path()
    # Conductors on one machine share the file, and none may read half of it.
    new = file.with_name(f"{file.name}.{os.getpid()}")
    new.write_text(repr(stored_at))
    new.replace(file)


def lock(host: str) -> IO[bytes]:
    """Held until it is closed. Raises BlockingIOError if a process of this host name has it."""
    name = f"{path().name}-{hashlib.sha256(host.encode()).hexdigest()[:8]}.lock"
    file = path().with_name(name).open("ab")
    try:
        fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError:
        file.close()
        raise
    return file


def is_ahead_of(db: Database) -> bool:
    try:
        mark = float(path().read_text())
    except (OSError, ValueError):
        return False
    return mark > max((each.stored_at or 0 for each in cluster.conductors(db)), default=0)
