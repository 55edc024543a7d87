"""A file that says how new the database has been, by which a restore is recognised.

MariaDB and PostgreSQL are restored with their own tools, so nothing in the database can tell.
"""

import hashlib
import os
import pathlib

from ironic_vif.conf import CONF
from ironic_vif.db import cluster
from ironic_vif.db.engine import Database, configured_url

NEWER_THAN_ANY = float("inf")


def path() -> pathlib.Path:
    url = configured_url()
    place = repr((url.get_backend_name(), url.host, url.port, url.database)).encode()
    return pathlib.Path(CONF.state_path, f"watermark-{hashlib.sha256(place).hexdigest()[:16]}")


def write(stored_at: float) -> None:
    """Raises OSError."""
    file = path()
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    # Conductors on one machine share the file, and none may read half of it.
    new = file.with_name(f"{file.name}.{os.getpid()}")
    new.write_text(repr(stored_at))
    new.replace(file)


def is_ahead_of(db: Database) -> bool:
    try:
        mark = float(path().read_text())
    except (OSError, ValueError):
        return False
    return mark > max((each.stored_at or 0 for each in cluster.conductors(db)), default=0)
