"""The dhcp condition is true only where Neutron holds a port back for its DHCP agent."""

import contextlib

import pytest

from tests.support.http import eventually
from tests.support.vifs import ASYNC, record
from tests.support.wire.machine import Machine


@contextlib.contextmanager
def paused(process):
    process.pause()
    try:
        yield
    finally:
        process.resume()


def condition(lab, vif, kind):
    [found] = [each for each in record(lab.api, vif)["conditions"] if each["type"] == kind]
    return found


def test_a_service_port_waits_for_the_agent_and_is_vouched_for(lab, neutron, machine):
    with paused(neutron.dhcp_agent):
        lab.set_target(machine.node, "provisioning", wait=False)
        [port] = eventually(lambda: lab.neutron_ports(host=machine.node))
        eventually(lambda: "holds ACTIVE back" in condition(lab, port["id"], "dhcp")["reason"])
        assert lab.vif_state(port["id"]) == "binding"
        assert condition(lab, port["id"], "dhcp")["status"] is None

    assert lab.node_network(machine.node, wait="ready")["state"] == "ready"
    assert machine.server.lease().address == machine.address()
    assert condition(lab, port["id"], "dhcp")["status"] is True


@pytest.mark.parametrize(
    ("device_owner", "reason"),
    [("", "no device_owner"), ("compute:nova", "not changed since its creation")],
    ids=["unowned", "owned"],
)
def test_a_tenants_port_is_not_vouched_for(lab, neutron, machine, device_owner, reason):
    vif = lab.vif(network_id=neutron.networks["blue"], device_owner=device_owner)
    lab.attach(machine.node, vif).ok()

    lab.set_target(machine.node, "tenant")

    found = condition(lab, vif, "dhcp")
    assert (found["status"], reason in found["reason"]) == (None, True), found
    assert lab.neutron_port(vif)["device_owner"] == device_owner


def test_a_late_agent_is_given_time_to_learn_the_new_mac_address(lab_with, neutron):
    lab = lab_with({"neutron": {"dhcp_settle_time": 20}})
    machine = Machine(lab, neutron.servers[0], neutron.served)
    lab.set_target(machine.node, "tenant")
    vif = lab.vif(network_id=neutron.networks["blue"])

    with paused(neutron.dhcp_agent):
        lab.attach(machine.node, vif, ASYNC).ok()
        eventually(lambda: condition(lab, vif, "port_active")["status"])
        waiting = record(lab.api, vif)
        assert (waiting["state"], "DHCP agent" in waiting["reason"]) == ("binding", True), waiting

    assert lab.node_network(machine.node, wait="ready")["state"] == "ready"
    assert machine.server.lease().address == machine.address()
    machine.remove()


def test_nothing_waits_on_a_network_with_no_dhcp(lab_with, neutron):
    lab = lab_with({"neutron": {"dhcp_settle_time": 3600}})
    network = lab.network()
    lab.subnet(network, enable_dhcp=False)
    node, vif = lab.live_node(), lab.vif(network_id=network)

    lab.attach(node, vif).ok()

    assert condition(lab, vif, "dhcp")["status"] is None
