"""networking-generic-switch's fake switch is slow, or refuses."""

from tests.support.http import eventually
from tests.support.lab import fresh_name
from tests.support.vifs import ASYNC


def verbs(neutron, switch_port):
    return [command.split()[0] for command in neutron.commands(switch_port)]


def test_a_slow_unplug_never_lands_after_the_next_plug(lab_with, neutron):
    lab = lab_with({"neutron": {"switch_timeout": 2, "late_write_timeout": 60}})
    switch_port = fresh_name("eth")
    node, vif = lab.live_node(switch_port), lab.vif()
    lab.attach(node, vif).ok()

    # The switch is quick again for the plug, which could therefore overtake the unplug.
    with neutron.switch_that(takes=10):
        lab.detach(node, vif, ASYNC).ok()
        eventually(neutron.switch_has_begun)
    eventually(lambda: lab.vif_state(vif) is None, 60)
    lab.attach(node, vif).ok()

    assert lab.node_network(node, wait="ready")["state"] == "ready"
    eventually(lambda: len(verbs(neutron, switch_port)) >= 3)
    assert verbs(neutron, switch_port) == ["plug", "delete", "plug"]


def test_a_slow_plug_never_lands_after_its_detach(lab_with, neutron):
    lab = lab_with({"neutron": {"switch_timeout": 2, "late_write_timeout": 60}})
    switch_port = fresh_name("eth")
    node, vif = lab.live_node(switch_port), lab.vif()

    with neutron.switch_that(takes=10):
        lab.attach(node, vif, ASYNC).ok()
        eventually(neutron.switch_has_begun)
    lab.detach(node, vif, ASYNC).ok()

    eventually(lambda: lab.vif_state(vif) is None and "plug" in verbs(neutron, switch_port), 60)
    assert verbs(neutron, switch_port) == ["plug", "delete"]


def test_a_refusal_is_a_502_with_neutrons_message(lab, neutron):
    node, vif = lab.live_node(fresh_name("eth")), lab.vif()

    # A time-out would be a 504, and only after longer than the client waits.
    with neutron.switch_that(refuses=True):
        reply = lab.attach(node, vif)

    assert reply.status == 502
    assert "500" in reply.error["faultstring"]
    assert "Failed to connect to Netmiko switch" in reply.error["faultstring"]
    eventually(lambda: lab.vif_state(vif) is None)
    lab.assert_unbound(vif)
    lab.attach(node, vif).ok()
