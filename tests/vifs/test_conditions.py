"""What a VIF and its node say about what holds, what is awaited, and what was lost."""

import pytest

from tests.support.http import eventually, query
from tests.support.vifs import ASYNC, conditions, event, patch, post_events, record, refusal


def test_an_active_vif_shows_its_network_and_what_is_known(lab):
    network = lab.network(name="blue", **{"provider:segmentation_id": 3017})
    lab.subnet(network)
    node, vif = lab.live_node(name=f"n-{network}"), lab.vif(network_id=network)

    lab.attach(node, vif).ok()

    shown, port = record(lab.api, vif), lab.neutron_port(vif)
    assert (shown["node_name"], shown["network"]) == (
        f"n-{network}",
        {"id": network, "name": "blue"},
    )
    assert (shown["vlan"], shown["tagged"], shown["subports"]) == (3017, False, [])
    assert (shown["mac_address"], shown["fixed_ips"]) == (port["mac_address"], port["fixed_ips"])
    assert conditions(shown).items() >= {"bound": True, "port_active": True, "dhcp": None}.items()


def test_a_bind_says_what_it_waits_for_and_recovers_with_no_unbind(lab, neutron):
    node, vif = lab.live_node(), lab.vif()
    neutron.configure(gateway=False)
    lab.attach(node, vif, ASYNC).ok()

    eventually(lambda: "gateway chassis" in (record(lab.api, vif)["reason"] or ""))
    assert conditions(record(lab.api, vif)).items() >= {"bound": True, "port_active": False}.items()
    assert "gateway chassis" in lab.node_network(node)["reason"]
    neutron.configure(gateway=True)
    assert lab.node_network(node, wait="ready")["state"] == "ready"

    neutron.configure(gateway=False)
    eventually(lambda: lab.vif_state(vif) == "error")
    assert "gateway chassis" in record(lab.api, vif)["reason"]
    neutron.configure(gateway=True)
    eventually(lambda: lab.vif_state(vif) == "active")
    assert neutron.switch.commands(lab.links(node)[0]) == [("plug", vif)]


def test_a_node_can_opt_out_of_waiting_for_active(lab, neutron):
    node, vif = lab.live_node(driver_info={"wait_for_active": False}), lab.vif()
    neutron.configure(gateway=False)

    lab.attach(node, vif).ok()

    shown = record(lab.api, vif)
    assert (shown["state"], conditions(shown)["port_active"]) == ("active", False)


def test_a_node_can_opt_out_of_failing_with_its_binding(lab):
    node, vif = lab.live_node("fail", driver_info={"fail_on_binding_failure": False}), lab.vif()

    lab.attach(node, vif).ok()

    shown = record(lab.api, vif)
    assert (shown["state"], conditions(shown)["bound"]) == ("active", False)


@pytest.mark.parametrize("ovn", [False, True])
def test_asking_again_with_a_disabled_port_takes_no_vif_off(lab, neutron, ovn):
    neutron.configure(ovn=ovn)
    node, healthy, disabled = lab.live_node("eth0", "eth1"), lab.vif(), lab.vif()
    for vif in (healthy, disabled):
        lab.attach(node, vif).ok()
    lab.disable(disabled)
    post_events(lab.api, event(disabled))
    eventually(lambda: lab.vif_state(disabled) == "error")
    neutron.reset_calls()

    lab.set_target(node, "tenant", wait=False)

    network = lab.node_network(node, wait="ready")
    assert (network["state"], "disabled" in network["reason"]) == ("failed", True)
    assert (lab.vif_state(healthy), neutron.writes()) == ("active", [])
    lab.enable(disabled)
    post_events(lab.api, event(disabled))
    eventually(lambda: lab.node_network(node)["state"] == "ready")
    assert neutron.writes() == []


def test_a_disabled_port_is_answered_at_once(lab, neutron):
    node, vif = lab.live_node(), lab.vif(admin_state_up=False)
    assert refusal(lab.attach(node, vif)) == (400, "vif_disabled")
    eventually(lambda: lab.vif_state(vif) is None)

    lab.set_target(node, "none")
    lab.attach(node, vif).ok()
    lab.set_target(node, "tenant", wait=False)

    network = lab.node_network(node, wait="ready")
    assert (network["state"], "disabled" in network["reason"]) == ("failed", True)
    assert neutron.switch.commands(lab.links(node)[0]) == []


@pytest.mark.parametrize("until", ["attach", "target"])
def test_a_vif_that_goes_unasked_is_lost_until_the_next_request(lab, neutron, until):
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()

    neutron.api.delete(f"/v2.0/ports/{vif}").ok()

    [lost] = eventually(lambda: lab.node_network(node)["lost_vifs"])
    assert (lost["id"], "deleted in Neutron" in lost["reason"]) == (vif, True)
    assert f"VIF {vif} was lost" in lab.node_network(node)["reason"]
    if until == "attach":
        lab.attach(node, lab.vif()).ok()
    else:
        lab.set_target(node, "tenant")
    assert lab.node_network(node).items() >= {"lost_vifs": [], "reason": None}.items()


def test_lost_vifs_are_counted(start_service):
    lab = start_service().lab
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()

    lab.neutron.api.delete(f"/v2.0/ports/{vif}").ok()

    eventually(lambda: "\nironic_vif_lost_vifs 1.0" in lab.api.get("/metrics").text)


def test_a_wait_can_name_the_target_and_a_number_of_vifs(lab, background):
    node, vif = lab.node(), lab.vif()
    lab.port(node)
    path = f"/v1/nodes/{node}/network"

    wait = background(lab.api.get, query(path, wait="ready", target="tenant", vifs=1, timeout=60))
    lab.set_target(node, "tenant")
    patch(lab.api, f"/v1/nodes/{node}", description="wakes the wait").ok()
    assert not wait.done()
    lab.attach(node, vif).ok()

    assert [each["state"] for each in wait.result().ok()["vifs"]] == ["active"]
    assert refusal(lab.api.get(query(path, target="tenant"))) == (400, "invalid")
