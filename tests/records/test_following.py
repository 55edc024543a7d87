"""A follower of the history sees every entry, or is told that it cannot."""

import contextlib
import datetime
import json
import subprocess
import sys

import pytest

from ironic_vif.db import schema
from tests.manual.test_examples import EXAMPLES
from tests.records import stored
from tests.support import processes
from tests.support.cli import Cli
from tests.support.http import eventually
from tests.support.vifs import ASYNC, refusal

LOST = (410, "cursor_lost")
DATABASES = [
    "sqlite",
    pytest.param("mariadb", marks=pytest.mark.servers),
    pytest.param("postgresql", marks=pytest.mark.servers),
]


def cursor(service):
    return service.api.get("/v1/history?sort_dir=desc&limit=1").ok()["cursor"]


def busy_node(service):
    node = service.lab.node(network_interface="noop")
    service.lab.set_target(node, "tenant")
    return node


@contextlib.contextmanager
def running(tmp_path, *argv):
    """Gives a function that reads what the program has printed on each stream."""
    out, err = tmp_path / "out", tmp_path / "err"
    with (
        out.open("w") as stdout,
        err.open("w") as stderr,
        subprocess.Popen(argv, stdout=stdout, stderr=stderr) as process,
    ):
        try:
            yield lambda: (out.read_text(), err.read_text())
        finally:
            process.kill()


@pytest.mark.parametrize("stopped", [True, False], ids=["stopped", "running"])
@pytest.mark.parametrize("database", DATABASES)
def test_after_a_restore_no_cursor_is_reused_and_a_lost_one_is_refused(
    start_service, database, stopped
):
    service = start_service(neutron=False, database=database)
    busy_node(service)
    kept, backup = cursor(service), stored.dump(service)
    busy_node(service)
    lost = cursor(service)

    if stopped:
        service.stop()
    stored.restore(service, backup)
    service.start()

    assert refusal(service.api.get(f"/v1/history?after={lost}&timeout=60")) == LOST
    later = [busy_node(service) for _ in range(3)]
    assert refusal(service.api.get(f"/v1/history?after={lost}")) == LOST
    entries = service.lab.history(after=kept)
    assert [each["node_uuid"] for each in entries[::2]] == later
    assert all(lost < each["cursor"] < 2**53 for each in entries)


def test_a_follower_is_told_of_entries_that_were_pruned_before_it_came(start_service):
    service = start_service(neutron=False)
    busy_node(service)
    behind, old = cursor(service), busy_node(service)
    level = cursor(service)
    stored.execute(
        service, schema.history.update().values(created_at=datetime.datetime(2000, 1, 1))
    )
    new = busy_node(service)

    eventually(lambda: service.lab.history(node=old) == [])

    assert refusal(service.api.get(f"/v1/history?after={behind}")) == LOST
    assert [each["node_uuid"] for each in service.lab.history(after=level)] == [new, new]


def test_the_command_resumes_from_a_cursor_and_goes_on_after_a_restore(start_service, tmp_path):
    service = start_service({"api": {"max_limit": 3}}, neutron=False)
    cli, _ = Cli(service.url), busy_node(service)
    start, nodes = str(cursor(service)), [busy_node(service)]
    # On a server this numbers the entries. Otherwise they would come again after the restore.
    cursor(service)
    backup = stored.dump(service)
    nodes.append(busy_node(service))
    lost = str(cursor(service))
    assert [each["node"] for each in cli.rows("history", "--after", start)][::2] == nodes
    words = ["--url", service.url, "history", "--follow", "--after", start, "-f", "json"]

    with running(tmp_path, processes.command("ironic-vif"), *words) as printed:
        eventually(lambda: printed()[0].count("\n") == 4)
        service.stop()
        stored.restore(service, backup)
        nodes.append(busy_node(service.start()))
        eventually(lambda: printed()[0].count("\n") >= 6)

    out, err = printed()
    assert [json.loads(line)["node_uuid"] for line in out.splitlines()][::2] == nodes
    assert err.count(f"the cursor {lost} was lost in a restore") == 1
    done = cli("history", "--after", lost)
    assert (done.returncode, "read the present state again" in done.stderr) == (1, True)


def test_the_example_controller_goes_on_after_a_restore(start_service, tmp_path):
    service = start_service(neutron=False)
    lab = service.lab
    node = lab.live_node(network_interface="standalone")
    backup = stored.dump(service)

    with running(
        tmp_path, sys.executable, EXAMPLES / "switch_controller.py", service.url
    ) as printed:
        lab.attach(node, "lost", vlan=41).ok()
        service.stop()
        stored.restore(service, backup)
        service.start()
        lab.set_target(node, "tenant", wait=False)
        lab.attach(node, "later", ASYNC, vlan=42).ok()
        eventually(lambda: lab.vif_state("later") == "active")

    assert "410" in printed()[1]
