"""What a server can reach at the moment that its node is ready."""

import pytest

from tests.support.http import eventually
from tests.support.vifs import record, refusal

pytestmark = pytest.mark.ci


def test_a_server_is_on_each_network_in_turn_and_on_no_other(lab, neutron, machine):
    lab.attach(machine.node, lab.vif(network_id=neutron.networks["blue"])).ok()
    machine.assert_reaches_only(None)

    options = [{"opt_name": "67", "opt_value": "ipxe.efi"}]
    lab.set_target(machine.node, "provisioning", dhcp_options=options)
    assert machine.first_lease() == (machine.address(), b"ipxe.efi")
    machine.assert_reaches_only("provisioning")

    for target, network in [("tenant", "blue"), ("cleaning", "cleaning")]:
        lab.set_target(machine.node, target)
        assert machine.first_lease() == (machine.address(), b"")
        machine.assert_reaches_only(network)

    lab.set_target(machine.node, "none")
    machine.assert_reaches_only(None)


def test_a_subport_carries_tagged_packets_until_the_server_leaves(lab, neutron, machine):
    blue, red = neutron.served["blue"], neutron.served["red"]
    parent = lab.vif(network_id=blue.id)
    subport = lab.vif(network_id=red.id, mac_address=machine.server.mac)
    lab.trunk(parent, {red.vlan: subport})
    lab.attach(machine.node, parent).ok()

    lab.set_target(machine.node, "tenant")

    lease = machine.server.lease(red.vlan)
    assert lease.address == lab.neutron_port(subport)["fixed_ips"][0]["ip_address"]
    machine.assert_reaches_only("blue", tagged=["red"])
    shown = record(lab.api, parent)["subports"]
    assert [(each["id"], each["vlan"]) for each in shown] == [(subport, red.vlan)]

    lab.set_target(machine.node, "cleaning")
    machine.assert_reaches_only("cleaning")


def test_a_disabled_port_takes_no_server_off_its_network(lab, neutron, machine):
    other_nic = lab.port(machine.node)
    healthy, disabled = (lab.vif(network_id=neutron.networks["blue"]) for _ in range(2))
    lab.attach(machine.node, disabled, port_uuid=other_nic).ok()
    lab.attach(machine.node, healthy).ok()
    lab.set_target(machine.node, "tenant")
    revision = lab.neutron_port(healthy)["revision_number"]

    lab.disable(disabled)
    lab.set_target(machine.node, "tenant", wait=False)

    eventually(lambda: "disabled" in (record(lab.api, disabled)["reason"] or ""))
    machine.assert_reaches_only("blue")
    lab.enable(disabled)
    lab.set_target(machine.node, "tenant")
    assert lab.neutron_port(healthy)["revision_number"] == revision
    assert [lab.vif_state(vif) for vif in (healthy, disabled)] == ["active", "active"]


def test_a_disabled_port_is_refused_before_the_switch_is_touched(lab, neutron, machine):
    lab.set_target(machine.node, "tenant")
    vif = lab.vif(network_id=neutron.networks["blue"], admin_state_up=False)

    assert refusal(lab.attach(machine.node, vif)) == (400, "vif_disabled")

    machine.assert_reaches_only(None)
