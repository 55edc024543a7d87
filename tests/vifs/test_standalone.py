"""Without Neutron, events are the truth."""

import pytest

from tests.support.http import eventually
from tests.support.lab import fresh_name
from tests.support.vifs import ASYNC, event, post_events, record, refusal


@pytest.fixture
def node(live):
    return live(network_interface="standalone")


@pytest.fixture
def active(lab, api, node):
    vif = fresh_name("vif")
    lab.attach(node, vif, ASYNC).ok()
    post_events(api, event(vif))
    assert lab.vif_state(vif) == "active"
    return vif


def test_events_end_the_attach_and_the_detach(lab, api, node, background):
    vif = fresh_name("vif")
    attach = background(lab.attach, node, vif, vlan=7)
    eventually(lambda: lab.vif_state(vif) == "binding")
    assert (lab.vifs(node), record(api, vif)["vif"]["vlan"]) == ([], 7)
    post_events(api, event(vif))
    assert attach.result().status == 204
    detach = background(lab.detach, node, vif)
    eventually(lambda: lab.vif_state(vif) == "detaching")
    post_events(api, event(vif))
    assert lab.vifs(node) == [vif]
    post_events(api, event(vif, "unbind_port", "DOWN"))
    assert (detach.result().status, lab.vifs(node)) == (204, [])


def test_tagged_vifs_share_the_untagged_ones_nic_and_have_events_of_their_own(
    lab, api, node, active
):
    lab.port(node)
    first, second = fresh_name("vif"), fresh_name("vif")
    for vif, vlan in ((first, 200), (second, 201)):
        lab.attach(node, vif, ASYNC, vlan=vlan, tagged=True).ok()
    post_events(api, event(first), event(second))
    assert len({record(api, vif)["port_uuid"] for vif in (active, first, second)}) == 1
    assert lab.attach(node, fresh_name(), tagged=True).status == 400

    lab.detach(node, first, ASYNC).ok()
    post_events(api, event(first, "unbind_port", "DOWN"))

    assert [lab.vif_state(vif) for vif in (active, first, second)] == ["active", None, "active"]


def test_a_vifs_addresses_can_be_found_and_odd_ones_are_kept(lab, api):
    node, vif = lab.node(network_interface="standalone"), fresh_name()
    lab.port(node), lab.port(node)

    lab.attach(node, vif, addresses=["198.51.100.217/24"]).ok()
    lab.attach(node, fresh_name(), addresses="ask the controller").ok()

    found = api.get("/v1/fleet?find=198.51.100.217").ok()["nodes"]
    assert [each["uuid"] for each in found] == [node]


def test_an_error_event_fails_the_attach(lab, api, node, background):
    vif = fresh_name("vif")
    attach = background(lab.attach, node, vif)
    eventually(lambda: lab.vif_state(vif) == "binding")
    post_events(api, event(vif, status="ERROR"))
    assert (refusal(attach.result()), lab.vif_state(vif)) == ((502, "binding_failed"), None)


def test_unasked_events_show_as_drift_or_deletion(lab, api, node, active):
    post_events(api, event(active, "unbind_port", "DOWN"))
    assert (lab.vif_state(active), lab.node_network(node)["state"]) == ("error", "failed")
    post_events(api, event(active, "delete_port", "DELETED"))
    assert (lab.vifs(node), lab.node_network(node)["state"]) == ([], "ready")


def test_a_service_port_appears_only_when_the_tenant_is_gone(lab, api, node, active):
    lab.set_target(node, "cleaning", wait=False)
    assert (lab.vif_state(active), lab.node_network(node)["service_ports"]) == ("unbinding", [])
    post_events(api, event(active, "unbind_port", "DOWN"))
    (temporary,) = lab.node_network(node)["service_ports"]
    assert (temporary["purpose"], temporary["state"]) == ("cleaning", "binding")
    post_events(api, event(temporary["id"]))
    assert lab.node_network(node)["state"] == "ready"


def test_the_vifs_physical_network_picks_the_nic(lab, api):
    node, vif = lab.node(network_interface="standalone"), fresh_name("vif")
    lab.port(node)
    storage = lab.port(node, physical_network="storage")
    assert refusal(lab.attach(node, vif, physical_network=7)) == (400, "invalid")
    lab.attach(node, vif, physical_network="storage").ok()
    assert record(api, vif)["port_uuid"] == storage


def test_waiting_can_be_turned_off_and_standalone_is_the_default(start_service):
    lab = start_service({"standalone": {"wait_for_events": False}}, neutron=False).lab
    node = lab.node(network_interface=None)
    lab.port(node)
    lab.set_target(node, "tenant")
    lab.attach(node, "blue").ok()
    assert lab.vif_state("blue") == "active"
    lab.set_target(node, "provisioning")
    assert lab.detach(node, "blue").status == 204
