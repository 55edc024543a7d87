"""The last release's example interface sets ``wired`` itself, and never calls ``task.bind``."""

import pytest

from tests.compat import release
from tests.support.http import eventually
from tests.support.processes import declare_entry_points

EXAMPLES = "doc/source/examples/plugins"
ENTRY_POINTS = {"ironic_vif.network_interfaces": {"spool": "spool_interface:SpoolInterface"}}


@pytest.fixture
def spooling(start_service, tmp_path):
    release.extract(tmp_path, [EXAMPLES])
    declare_entry_points(tmp_path, ENTRY_POINTS)
    env = {"PYTHONPATH": f"{tmp_path}:{tmp_path / EXAMPLES}"}
    return start_service({"conductor": {"poll_interval": 0.1}}, neutron=False, env=env)


def on_the_wire(service):
    return list(service.directory.glob("*.vif"))


def test_it_binds_and_unbinds(spooling):
    lab = spooling.lab
    node = lab.live_node(network_interface="spool")

    lab.attach(node, "red", vlan=7).ok()
    assert (lab.vif_state("red"), len(on_the_wire(spooling))) == ("active", 1)
    lab.set_target(node, "none")
    assert (lab.vif_state("red"), on_the_wire(spooling)) == ("attached", [])
    lab.set_target(node, "tenant")
    assert (lab.vif_state("red"), len(on_the_wire(spooling))) == ("active", 1)
    lab.detach(node, "red").ok()
    assert (lab.vif_state("red"), on_the_wire(spooling)) == (None, [])


def test_a_bind_that_fails_after_its_commit_is_unbound(spooling):
    lab = spooling.lab
    node = lab.live_node(network_interface="spool")
    lab.attach(node, "red", vlan=7).ok()
    [path] = on_the_wire(spooling)
    lab.set_target(node, "none")
    # The example can neither write nor unlink a directory.
    path.mkdir()

    lab.set_target(node, "tenant", wait=False)

    eventually(lambda: lab.vif_state("red") == "unbinding")
    path.rmdir()
    assert lab.node_network(node, wait="ready")["state"] == "failed"
    assert lab.vif_state("red") == "attached"
