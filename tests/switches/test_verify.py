"""Neutron nodes on a switch that is only read. The test plays the part of Neutron's driver."""

import pytest

from tests.support.fake_switch import IDLE_VLAN
from tests.support.http import eventually
from tests.support.switch_nodes import findings, node_on
from tests.support.vifs import ASYNC, conditions, record, refusal

VLAN = 123


@pytest.fixture
def site(own_switches):
    config = {"neutron": {"late_write_timeout": 300}}
    service, switch = own_switches({"mode": "verify"}, config=config, neutron=True)
    network = service.lab.network(**{"provider:segmentation_id": VLAN})
    yield service.lab, switch, service.lab.vif(network_id=network)
    assert switch.writes == []


def test_active_needs_the_vlan_and_an_unbind_needs_it_gone(site):
    lab, switch, vif = site
    port = switch.add_port(IDLE_VLAN)
    node = node_on(lab, switch, port, network_interface="neutron")

    lab.attach(node, vif, ASYNC).ok()

    eventually(lambda: f"not VLAN {VLAN}" in (record(lab.api, vif)["reason"] or ""))
    assert (lab.neutron_port(vif)["status"], lab.vif_state(vif)) == ("ACTIVE", "binding")
    switch.set(port, VLAN)
    eventually(lambda: lab.vif_state(vif) == "active")
    assert conditions(record(lab.api, vif))["switch"] is True

    switch.set(port, 5)
    eventually(lambda: lab.vif_state(vif) == "error")
    assert [each["kind"] for each in findings(lab, node)] == ["drift"]
    switch.set(port, VLAN)
    eventually(lambda: lab.vif_state(vif) == "active")

    reply = lab.detach(node, vif)
    assert refusal(reply) == (503, "detach_pending")
    assert f"still has VLAN {VLAN}" in reply.error["faultstring"]
    switch.set(port, IDLE_VLAN)
    eventually(lambda: lab.vifs(node) == [])
    lab.assert_unbound(vif)


def test_a_mistyped_port_fails_at_once(site):
    lab, switch, vif = site
    node = node_on(lab, switch, "p404", network_interface="neutron")

    reply = lab.attach(node, vif)

    assert refusal(reply) == (502, "binding_failed")
    assert "has no port p404" in reply.error["faultstring"]
    assert "active" not in [each["state"] for each in lab.history(vif=vif)]
    lab.assert_unbound(vif)


def test_a_port_that_is_seen_idle_ends_the_hold_after_a_lost_reply(site):
    lab, switch, vif = site
    port = switch.add_port(VLAN)
    node = node_on(lab, switch, port, network_interface="neutron")
    lab.attach(node, vif).ok()
    unplug = lab.neutron.switch.hold(lab.links(node)[0], "unplug")
    lab.neutron.fail("PUT", vif, proxy_timeout=0.1)
    lab.detach(node, vif, ASYNC).ok()
    eventually(lambda: "still has" in (record(lab.api, vif)["reason"] or ""))

    unplug.release()
    switch.set(port, IDLE_VLAN)

    eventually(lambda: lab.vifs(node) == [])
    lab.attach(node, vif, ASYNC).ok()
    eventually(lambda: lab.neutron_port(vif)["status"] == "ACTIVE")
