import contextlib

import pytest
import sqlalchemy as sa

from ironic_vif.db import schema, snapshot
from ironic_vif.db.engine import Database
from ironic_vif.model.records import Node


@pytest.fixture
def db(tmp_path):
    """A store with the nodes a, b and c."""
    url = sa.URL.create("sqlite", database=str(tmp_path / "store.sqlite"))
    with contextlib.closing(Database(url)) as database:
        schema.metadata.create_all(database.engine)
        snapshot.save(database, [snapshot.Snapshot.of_new(database, Node(name=n)) for n in "abc"])
        yield database
