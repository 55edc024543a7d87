"""Neutron commits a write before its switch has taken it, and the switch may lag or refuse."""

import re

import pytest

from tests.support.fake_neutron import FakeNeutron
from tests.support.http import eventually
from tests.support.lab import Lab
from tests.support.processes import merge_config
from tests.support.service import DEPLOYMENT, Service, neutron_config
from tests.support.vifs import ASYNC, IMPATIENT, record, refusal

SLOW = {"neutron": {"switch_timeout": 0.5, "late_write_timeout": 6}}


@pytest.fixture(scope="module")
def service():
    with FakeNeutron() as fake:
        config = merge_config(neutron_config(fake.url), IMPATIENT, SLOW)
        with Service(config, **DEPLOYMENT) as running:
            running.neutron = fake
            yield running


@pytest.fixture
def lab(service):
    service.neutron.reset(notify=service.url)
    return Lab(service.api, service.neutron)


@pytest.fixture
def wired(lab):
    """A node, its link, and a VIF that is active there."""
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()
    return node, lab.links(node)[0], vif


def assert_carries(lab, link, vif):
    assert lab.neutron.switch.carries(link).untagged == lab.neutron_port(vif)["network_id"]


def test_a_slow_unplug_is_awaited_before_the_next_plug(lab, wired):
    node, link, vif = wired
    unplug = lab.neutron.switch.hold(link, "unplug")

    reply = lab.detach(node, vif)

    assert refusal(reply) == (503, "detach_pending")
    assert "still clearing" in reply.error["faultstring"]
    assert lab.neutron_port(vif)["binding:vif_type"] == "unbound"
    assert lab.vifs(node) == [vif]
    unplug.release()
    eventually(lambda: lab.vifs(node) == [])
    lab.attach(node, vif).ok()
    assert [action for action, _ in lab.neutron.switch.commands(link)] == ["plug", "unplug", "plug"]
    assert_carries(lab, link, vif)


def test_a_slow_plug_is_awaited_before_its_unplug(lab):
    node, vif = lab.live_node(), lab.vif()
    [link] = lab.links(node)
    plug = lab.neutron.switch.hold(link, "plug")
    lab.attach(node, vif, ASYNC).ok()
    eventually(lambda: "still configuring" in (record(lab.api, vif)["reason"] or ""))

    lab.detach(node, vif, ASYNC).ok()

    lab.neutron.reset_calls()
    eventually(lambda: len(lab.neutron.calls("GET", vif)) >= 3)
    assert (lab.vif_state(vif), lab.neutron.writes(vif)) == ("detaching", [])
    plug.release()
    eventually(lambda: lab.vif_state(vif) is None)
    assert [action for action, _ in lab.neutron.switch.commands(link)] == ["plug", "unplug"]


def test_after_a_lost_reply_nothing_is_bound_on_that_switch_port_for_a_while(lab, wired):
    node, link, vif = wired
    unplug = lab.neutron.switch.hold(link, "unplug")
    lab.neutron.fail("PUT", vif, proxy_timeout=0.1)
    lab.detach(node, vif, ASYNC).ok()
    eventually(lambda: "may be on it until" in (record(lab.api, vif)["reason"] or ""))
    assert (lab.neutron_port(vif)["binding:vif_type"], lab.vifs(node)) == ("unbound", [vif])
    # The hold is on the switch port, so it also stops another node there, however it spells that.
    other, later, elsewhere = lab.node(), lab.vif(), lab.vif()
    respelt = {
        "switch_id": link["switch_id"],
        "port_id": link["port_id"].replace("eth", "Ethernet"),
    }
    lab.port(other, local_link_connection=respelt)
    lab.set_target(other, "tenant")

    lab.attach(other, later, ASYNC).ok()

    eventually(lambda: "was lost" in (record(lab.api, later)["reason"] or ""))
    assert lab.neutron_port(later)["binding:vif_type"] == "unbound"
    lab.attach(lab.live_node(), elsewhere).ok()
    unplug.release()
    assert lab.node_network(other, wait="ready")["state"] == "ready"
    assert_carries(lab, respelt, later)


def test_an_unplug_does_not_overtake_a_plug_whose_reply_was_lost(lab):
    node, vif = lab.live_node(), lab.vif()
    [link] = lab.links(node)
    plug = lab.neutron.switch.hold(link, "plug")
    lab.neutron.fail("PUT", vif, proxy_timeout=0.1)
    lab.attach(node, vif, ASYNC).ok()
    eventually(lambda: lab.neutron_port(vif)["binding:host_id"])
    lab.detach(node, vif, ASYNC).ok()
    lab.neutron.reset_calls()
    eventually(lambda: len(lab.neutron.calls("GET", vif)) >= 3)
    assert (lab.vif_state(vif), lab.neutron.writes(vif)) == ("detaching", [])

    plug.release()

    eventually(lambda: lab.vif_state(vif) is None)
    assert [action for action, _ in lab.neutron.switch.commands(link)] == ["plug", "unplug"]


def test_a_refusal_by_the_switch_is_a_502_with_neutrons_words(lab):
    node, vif = lab.live_node(), lab.vif()
    [link] = lab.links(node)
    lab.neutron.switch.refuse(link)

    reply = lab.attach(node, vif)

    assert refusal(reply) == (502, "binding_failed")
    assert "Neutron answered 500" in reply.error["faultstring"]
    eventually(lambda: lab.vif_state(vif) is None)
    lab.assert_unbound(vif)
    lab.attach(node, vif).ok()
    assert_carries(lab, link, vif)


def test_a_refusal_fails_a_move_at_once_and_is_logged(lab, service):
    node = lab.live_node()
    lab.neutron.switch.refuse(lab.links(node)[0])

    lab.set_target(node, "cleaning", wait=False)

    network = lab.node_network(node, wait="ready")
    assert (network["state"], "Neutron answered 500" in network["reason"]) == ("failed", True)
    assert lab.neutron_ports(host=node) == []
    assert re.search(rf"WARNING .*{node}.*Failed to connect to Netmiko", service.log())


def test_asking_again_for_a_vif_that_cannot_bind_takes_no_other_off(lab):
    node, healthy, broken = lab.live_node("eth0", "eth1"), lab.vif(), lab.vif()
    for vif in (healthy, broken):
        lab.attach(node, vif).ok()
    first, second = lab.links(node)
    lab.neutron.switch.refuse(second, times=None)
    lab.neutron.api.put(f"/v2.0/ports/{broken}", {"port": {"binding:host_id": ""}}).ok()
    eventually(lambda: lab.vif_state(broken) == "error")

    lab.set_target(node, "tenant", wait=False)

    network = lab.node_network(node, wait="ready")
    assert (network["state"], "Neutron answered 500" in network["reason"]) == ("failed", True)
    assert lab.vif_state(healthy) == "active"
    assert lab.neutron.switch.commands(first) == [("plug", healthy)]


def test_a_500_that_changed_nothing_is_a_503(lab):
    node, vif = lab.live_node(), lab.vif()
    lab.neutron.fail("PUT", vif, status=500)

    assert refusal(lab.attach(node, vif)) == (503, "neutron_unavailable")

    eventually(lambda: lab.vif_state(vif) is None)
    lab.assert_unbound(vif)


def test_an_attach_that_times_out_leaves_nothing_in_the_profile(lab):
    node, vif = lab.live_node(), lab.vif()
    late = lab.neutron.hold("PUT", vif)

    assert lab.attach(node, vif).status == 504

    eventually(lambda: lab.vif_state(vif) is None)
    assert late.release() == [412]
    lab.assert_unbound(vif)
