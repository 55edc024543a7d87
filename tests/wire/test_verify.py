"""Neutron configures the switch through NGS, and the service reads it back with mode = verify."""

import pytest

from tests.support.http import eventually
from tests.support.switch_nodes import findings
from tests.support.vifs import conditions, record, refusal
from tests.support.wire.machine import Machine
from tests.support.wire.switches import BRIDGE, IDLE_VLAN

pytestmark = pytest.mark.ci


@pytest.fixture
def leaf(neutron):
    return neutron.servers[0].switch


@pytest.fixture(params=["generic-switch", "ovsdb"])
def lab(lab_with, leaf, request):
    quick = {"switch": {"check_interval": 1}, "neutron": {"dhcp_settle_time": 0}}
    return lab_with({**leaf.section(request.param, mode="verify"), **quick})


@pytest.fixture
def vif(lab, neutron):
    return lab.vif(network_id=neutron.networks["blue"])


@pytest.fixture
def spare_port(leaf):
    """A switch port with no server on it."""
    internal = ("--", "set", "interface", "spare", "type=internal")
    leaf.ovs.vsctl("add-port", BRIDGE, "spare", f"tag={IDLE_VLAN}", *internal)
    yield "spare"
    leaf.ovs.vsctl("del-port", "spare")


def mistyped(lab, neutron, switch_port):
    machine = Machine(lab, neutron.servers[0], neutron.served, port_id=switch_port)
    lab.set_target(machine.node, "tenant")
    return machine


def test_a_port_that_the_switch_lacks_is_never_active(lab, neutron, vif):
    machine = mistyped(lab, neutron, "p404")

    reply = lab.attach(machine.node, vif)

    assert refusal(reply) == (502, "binding_failed")
    assert "as bound, but it is not. Switch leaf1 has no port p404" in reply.error["faultstring"]
    eventually(lambda: lab.vif_state(vif) is None)
    states = {each["state"] for each in lab.history(vif=vif)}
    assert ("binding" in states, "active" in states) == (True, False)
    lab.assert_unbound(vif)

    lab.set_target(machine.node, "cleaning", wait=False)
    network = lab.node_network(machine.node, wait="ready")
    assert (network["state"], "has no port p404" in network["reason"]) == ("failed", True)
    machine.assert_reaches_only(None)
    machine.remove()


@pytest.mark.parametrize("lab", ["generic-switch"], indirect=True)
def test_another_port_that_exists_is_found_out_by_the_mac_table(lab, neutron, vif, spare_port):
    machine = mistyped(lab, neutron, spare_port)
    machine.assert_reaches_only(None)

    lab.attach(machine.node, vif).ok()

    [finding] = [each for each in findings(lab, machine.node) if each["kind"] == "miscabled"]
    assert f"is seen on leaf1 port {machine.server.switch_port}" in finding["detail"]
    assert lab.vif_state(vif) == "active"
    machine.remove()


def test_a_failed_unplug_keeps_the_nic_until_the_vlan_is_gone(lab, leaf, machine, vif):
    lab.set_target(machine.node, "tenant")
    lab.attach(machine.node, vif).ok()
    assert conditions(record(lab.api, vif))["switch"] is True
    machine.assert_reaches_only("blue")

    with leaf.refusing_logins():
        reply = lab.detach(machine.node, vif)

    assert refusal(reply) == (503, "detach_pending")
    assert f"still has VLAN {machine.networks['blue'].vlan}" in reply.error["faultstring"]
    assert lab.neutron_port(vif)["binding:vif_type"] == "unbound"
    machine.assert_reaches_only("blue")
    assert lab.vifs(machine.node) == [vif]

    leaf.ovs.vsctl("set", "port", machine.server.switch_port, f"tag={IDLE_VLAN}")
    eventually(lambda: lab.vifs(machine.node) == [], 90)
    machine.assert_reaches_only(None)
