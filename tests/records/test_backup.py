"""A backup gives way only to a later state of the same database."""

import contextlib
import datetime
import shutil
import sqlite3

import alembic.command
import pytest
import sqlalchemy as sa

from ironic_vif.db import migration, schema
from tests.compat import test_released_database as released
from tests.faults.test_sqlite_file import dbsync, refused
from tests.records import stored
from tests.support.cli import Cli
from tests.support.http import eventually
from tests.support.service import sqlite_file
from tests.support.vifs import patch


@pytest.fixture
def service(start_service):
    return start_service(
        {"standalone": {"wait_for_events": False}}, database="sqlite", mode="embedded"
    )


def back_up(service, file):
    done = dbsync(service, "backup", file)
    assert done.returncode == 0, done.stderr


def restore(service, file):
    service.stop()
    dbsync(service, "restore", file).check_returncode()
    service.start()


def assert_kept(service, file, what):
    before = file.read_bytes()
    said = refused(service, "backup", file)
    assert (what in said, f"restore {file}" in said, "move the file away" in said) == (True,) * 3
    assert file.read_bytes() == before


def test_a_new_database_does_not_replace_the_backup_of_a_lost_one(service, tmp_path):
    backup, cli = tmp_path / "backup", Cli(service.url)
    service.lab.port(service.lab.node())
    exported = cli.ok("export")
    back_up(service, backup)
    service.stop()
    sqlite_file(service).unlink()
    service.start()

    assert_kept(service, backup, "another database")
    service.lab.live_node()
    assert_kept(service, backup, "another database")
    cli.ok("import", "-", input=exported)
    assert_kept(service, backup, "another database")
    restore(service, backup)
    back_up(service, backup)


@pytest.mark.parametrize("lost", ["node", "port", "field", "entry"])
@pytest.mark.slow
def test_an_older_state_does_not_replace_a_newer_one(service, tmp_path, lost):
    lab, older, newer = service.lab, tmp_path / "older", tmp_path / "newer"
    node = lab.node()

    def describe(text):
        patch(lab.api, f"/v1/nodes/{node}", description=text).ok()

    back_up(service, older)
    {
        "node": lab.node,
        "port": lambda: lab.port(node),
        "field": lambda: describe("lost"),
        "entry": lambda: lab.set_target(node, "tenant"),
    }[lost]()
    back_up(service, newer)
    restore(service, older)
    for number in range(0 if lost == "field" else 5):
        describe(str(number))

    assert_kept(service, newer, "newer than the database")
    back_up(service, older)


def test_deleting_and_pruning_are_no_loss(service, tmp_path):
    lab, backup, stale = service.lab, tmp_path / "backup", tmp_path / "stale"
    first = lab.node()
    back_up(service, backup)
    lab.api.delete(f"/v1/nodes/{first}").ok()
    second, third = lab.node(), lab.node()
    port = lab.port(second)
    back_up(service, backup)
    shutil.copy(backup, stale)
    lab.api.delete(f"/v1/ports/{port}").ok()
    lab.api.delete(f"/v1/nodes/{third}").ok()
    back_up(service, backup)

    stored.execute(
        service, schema.history.update().values(created_at=datetime.datetime(2000, 1, 1))
    )
    with contextlib.closing(sqlite3.connect(stale)) as connection, connection:
        connection.execute("UPDATE history SET created_at = '2000-01-01 00:00:00.000000'")
    lab.set_target(second, "tenant")
    eventually(lambda: not lab.history(node=third))
    back_up(service, stale)


@pytest.mark.parametrize("revision", ["0001", "0007"])
@pytest.mark.slow
def test_the_backup_of_a_release(service, tmp_path, revision):
    released.load(backup := tmp_path / "backup", released.MINUTE)
    with sa.create_engine(f"sqlite:///{backup}", poolclass=sa.NullPool).begin() as connection:
        alembic.command.upgrade(migration.alembic_config(connection), revision)
    service.lab.live_node()

    assert_kept(service, backup, "another database")
    restore(service, backup)
    service.lab.live_node()
    back_up(service, backup)
