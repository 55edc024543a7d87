"""What a project's member is told of other projects' nodes and ports."""

import pytest

from ironic_vif.audit import cabling, checks
from ironic_vif.db.audit import Cable
from ironic_vif.db.snapshot import Snapshot
from ironic_vif.model.records import Node, Port
from ironic_vif.network.interfaces.neutron.conditions import Expect
from ironic_vif.neutron.port import NeutronPort

MAC = "52:54:00:00:00:01"
NODE = Node()


@pytest.mark.parametrize(
    "marks", [{}, {"binding:host_id": NODE.uuid}, {"name": "ironic-vif-1", "device_id": NODE.uuid}]
)
def test_a_foreign_port_has_no_id_and_no_repair(marks):
    fields = {"id": "theirs", "project_id": "b", "network_id": "n", "mac_address": MAC}
    port = NeutronPort.parse({**fields, "status": "DOWN", "revision_number": 1, **marks})
    node = Snapshot.of_new(None, NODE)
    node.ports.append(Port(address=MAC))
    evidence = checks.Evidence(node, True, Expect.ACTIVE, {}, [port], frozenset(), 0)
    [hidden] = checks.examine(evidence, "a")
    assert "theirs" not in str(hidden.as_json())
    assert hidden.repair is None
    for project in ("b", None):
        [shown] = checks.examine(evidence, project)
        assert shown.vif == "theirs"
        assert shown.repair


def test_a_foreign_nic_on_the_same_switch_port_is_not_named():
    link = {"switch_id": "0a:00:00:00:00:01", "port_id": "1"}
    cables = [Cable("ours", MAC, link), Cable("theirs", "52:54:00:00:00:02", link)]
    [finding] = cabling.shared_switch_ports(cables, {"ours"}, "a")
    assert "a NIC of another node" in finding.detail
    assert "theirs" not in finding.detail
    assert ":02" not in finding.detail
