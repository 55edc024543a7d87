"""The embedded database is one file: backed up, restored, damaged, filled and locked."""

import contextlib
import resource
import shutil
import sqlite3

import pytest

from tests.support import processes
from tests.support.http import eventually
from tests.support.service import sqlite_file
from tests.support.vifs import refusal

UNAVAILABLE = (503, "database_unavailable")


@pytest.fixture
def service(start_service):
    config = {"conductor": {"sweep_interval": 0}}
    return start_service(config, database="sqlite", mode="embedded", new_file=True)


def dbsync(service, *words):
    command = processes.command("ironic-vif-dbsync")
    return processes.attempt(command, "--config-file", service.config_file, *words)


def refused(service, *words):
    done = dbsync(service, *words)
    assert (done.returncode, "Traceback" in done.stderr) == (1, False), done.stderr
    return done.stderr


def nodes(service):
    return [node["uuid"] for node in service.api.get("/v1/nodes").ok()["nodes"]]


def health(service):
    reply = service.api.get("/healthcheck", headers={"Accept": "text/plain"})
    return reply.status, reply.text


def damage(path):
    """Overwrite the first page of the nodes' table."""
    with contextlib.closing(sqlite3.connect(path)) as connection:
        query = "SELECT rootpage, page_size FROM sqlite_master, pragma_page_size WHERE name='nodes'"
        page, size = connection.execute(query).fetchone()
    with path.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(b"\xff" * size)


def test_a_first_start_makes_a_private_file_and_says_where_it_serves(service):
    modes = {each.stat().st_mode & 0o777 for each in sqlite_file(service).parent.glob("*.sqlite*")}

    assert modes == {0o600}
    assert f"Serving on {service.url}," in service.log()


def test_a_clean_stop_leaves_one_file_that_a_copy_can_replace(service, tmp_path):
    path, first = sqlite_file(service), service.lab.node()
    dbsync(service, "backup", tmp_path / "copy").check_returncode()
    for _ in range(20):
        service.lab.node()

    service.stop()

    assert list(path.parent.iterdir()) == [path]
    shutil.copyfile(tmp_path / "copy", path)
    assert nodes(service.start()) == [first]


def test_a_restore_after_a_crash_keeps_what_it_replaces(service, tmp_path):
    lab, backup = service.lab, tmp_path / "what? a 100% backup"
    dbsync(service, "backup", backup).check_returncode()
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()
    dbsync(service, "backup", backup).check_returncode()
    later = lab.node()

    assert "is in use" in refused(service, "restore", backup)
    assert nodes(service) == [node, later]
    service.kill()
    dbsync(service, "restore", backup).check_returncode()

    assert (nodes(service.start()), lab.vif_state(vif)) == ([node], "active")
    assert (backup.stat().st_mode & 0o777, list(tmp_path.iterdir())) == (0o600, [backup])
    service.stop()
    (replaced,) = sqlite_file(service).parent.glob("*.replaced-*[0-9]")
    dbsync(service, "restore", replaced).check_returncode()
    assert nodes(service.start()) == [node, later]


def test_a_wrong_file_is_refused_and_nothing_is_lost(service, tmp_path):
    path, node = sqlite_file(service), service.lab.node()
    text, empty, damaged, newer = (tmp_path / name for name in ("a", "b", "c", "d"))
    text.write_text("Some notes.\n" * 100)
    empty.touch()
    for each in (damaged, newer):
        dbsync(service, "backup", each).check_returncode()
    damage(damaged)
    with contextlib.closing(sqlite3.connect(newer)) as connection, connection:
        connection.execute("UPDATE alembic_version SET version_num = '9999'")
    service.stop()

    for verb, file, cause in (
        ("restore", tmp_path / "absent", "There is no file"),
        ("restore", text, "not a database"),
        ("restore", empty, "holds no database"),
        ("restore", damaged, "is corrupt"),
        ("restore", newer, "newer than this release"),
        ("restore", path, "the database itself"),
        ("backup", path, "the database itself"),
        ("backup", text, "is no earlier backup"),
        ("backup", tmp_path / "absent" / "copy", "There is no directory"),
    ):
        assert cause in refused(service, verb, file)

    assert text.read_text() == "Some notes.\n" * 100
    assert list(path.parent.iterdir()) == [path]
    assert nodes(service.start()) == [node]


def test_a_corrupt_database_is_refused_by_name_and_can_be_restored(service, tmp_path):
    path, node = sqlite_file(service), service.lab.node()
    dbsync(service, "backup", tmp_path / "copy").check_returncode()
    service.stop()
    damage(path)

    with pytest.raises(RuntimeError, match=f"The database {path} is corrupt: .* restore FILE"):
        service.start()
    assert "is corrupt" in refused(service, "backup", tmp_path / "copy")

    dbsync(service, "restore", tmp_path / "copy").check_returncode()
    assert nodes(service.start()) == [node]


def test_an_empty_file_is_logged_as_a_new_database(service):
    notice = f"{sqlite_file(service)} is empty, so this is a new database"
    assert service.restart().log().count(notice) == 1
    service.stop()
    sqlite_file(service).write_bytes(b"")

    assert service.start().log().count(notice) == 2


@contextlib.contextmanager
def file_size_limit(service):
    """To SQLite this is a disk with no room, and it needs no root."""
    (process,) = service.apis[0].family()
    limit = sqlite_file(service).with_name("test.sqlite-wal").stat().st_size + 2**19
    process.rlimit(resource.RLIMIT_FSIZE, (limit, resource.RLIM_INFINITY))
    yield
    process.rlimit(resource.RLIMIT_FSIZE, (resource.RLIM_INFINITY,) * 2)


def test_on_a_full_disk_writes_name_the_cause_and_reads_work(service):
    lab, api = service.lab, service.api
    node, vif, second = lab.live_node("eth0", "eth1"), lab.vif(), lab.vif()
    lab.attach(node, vif).ok()

    with file_size_limit(service):
        while (reply := api.post("/v1/chassis", {})).status == 201:
            pass

        for each in (reply, lab.attach(node, second), lab.detach(node, vif)):
            assert refusal(each) == UNAVAILABLE
            assert "full" in each.error["faultstring"]
        assert health(service) == (503, reply.error["faultstring"])
        assert [entry["vif"] for entry in lab.history(action="attach")] == [vif]
        assert lab.vifs(node) == [vif]

    eventually(lambda: health(service) == (200, "OK"))
    lab.attach(node, second).ok()


@pytest.mark.slow
def test_behind_another_writer_changes_give_up_together_and_events_are_kept(service, background):
    lab, api = service.lab, service.api
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()
    others = [(lab.live_node(), lab.vif()) for _ in range(3)]
    # If each waited its own ten seconds, the later ones would run into this.
    api.close()
    api.timeout = 19

    with contextlib.closing(sqlite3.connect(sqlite_file(service))) as rival:
        rival.execute("BEGIN IMMEDIATE")
        changes = [background(lab.attach, *each) for each in others]
        changes += [background(api.post, "/v1/chassis", {}) for _ in range(3)]
        service.neutron.api.delete(f"/v2.0/ports/{vif}").ok()

        assert [entry["vif"] for entry in lab.history(action="attach")] == [vif]
        assert not any(change.done() for change in changes)
        for change in changes:
            assert refusal(change.result()) == UNAVAILABLE
            assert "write lock" in change.result().error["faultstring"]
        assert health(service)[0] == 503
        assert lab.vifs(node) == [vif]

    # The sweep is off, so only the event can have told of this.
    eventually(lambda: lab.vifs(node) == [])
    assert health(service) == (200, "OK")
