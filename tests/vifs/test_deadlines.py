"""An attach that was answered with an error is never attached afterwards."""

import time

import pytest

from tests.support.http import eventually
from tests.support.lab import fresh_name, link
from tests.support.vifs import actions, event, post_events, refusal


@pytest.mark.slow
def test_a_new_target_cannot_revive_an_attach_that_has_timed_out(start_service, background):
    service = start_service({"conductor": {"bind_timeout": 10}, "neutron": {"timeout": 60}})
    lab, neutron = service.lab, service.neutron
    node, vif = lab.node(), lab.vif()
    lab.port(node, local_link_connection=link(port_id="late:600"))
    lab.set_target(node, "tenant")
    attach = background(lab.attach, node, vif)
    eventually(lambda: lab.vif_state(vif) == "binding")
    # So late that the deadline which the move would give lies beyond the attach's answer.
    time.sleep(8)
    slow_read = neutron.hold("GET", f"/ports/{vif}")
    move = background(lab.set_target, node, "none")
    slow_read.wait()

    assert refusal(attach.result()) == (504, "binding_timed_out")
    slow_read.release()

    assert move.result()["vifs"] == []
    lab.assert_unbound(vif)
    assert "attach" not in actions(lab, vif=vif)


def test_an_attach_behind_a_late_service_port_is_undone_at_its_deadline(start_service):
    service = start_service({"conductor": {"bind_timeout": 1.5}}, neutron=False)
    lab, vif = service.lab, fresh_name("vif")
    node = lab.node(network_interface="standalone")
    lab.port(node)
    lab.set_target(node, "provisioning", wait=False)
    (service_port,) = lab.node_network(node)["service_ports"]
    post_events(service.api, event(service_port["id"]))
    lab.set_target(node, "tenant", wait=False)

    for _ in ("the first try", "a retry"):
        assert refusal(lab.attach(node, vif)) == (504, "binding_timed_out")
        assert lab.vif_state(vif) is None

    post_events(service.api, event(service_port["id"], "unbind_port", "DOWN"))
    network = lab.node_network(node)
    assert (network["state"], network["vifs"]) == ("ready", [])
