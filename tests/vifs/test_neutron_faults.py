"""Neutron refuses, fails, loses replies and events, and lands requests late."""

import pytest

from tests.support.fake_neutron import FakeNeutron
from tests.support.http import eventually
from tests.support.lab import Lab
from tests.support.processes import merge_config
from tests.support.service import DEPLOYMENT, Service, neutron_config
from tests.support.vifs import IMPATIENT, actions, event, post_events, record, refusal


def test_a_refused_binding_is_502_undone_and_can_be_retried(lab, neutron, live):
    node, vif = live("eth9"), lab.vif()
    neutron.configure(refused_ports=["eth9"])
    reply = lab.attach(node, vif)
    assert refusal(reply) == (502, "binding_failed")
    assert "sw1 port eth9" in reply.error["faultstring"]
    assert lab.vifs(node) == []
    lab.assert_unbound(vif)
    neutron.configure(refused_ports=[])
    assert lab.attach(node, vif).status == 204


def test_a_failed_hot_plug_undoes_only_that_vif(lab, live):
    node, good, bad = live("eth0", "fail"), lab.vif(), lab.vif()
    lab.attach(node, good).ok()
    assert lab.attach(node, bad).status == 502
    assert (lab.vifs(node), lab.neutron_port(good)["status"]) == ([good], "ACTIVE")
    assert lab.node_network(node)["state"] == "ready"


def test_a_failed_detach_is_503_and_goes_on_by_itself(lab, neutron, live):
    node, vif, other = live(), lab.vif(), lab.vif()
    lab.attach(node, vif).ok()
    neutron.fail("PUT", vif, status=500, times=None)
    reply = lab.detach(node, vif)
    assert refusal(reply) == (503, "detach_pending")
    assert reply.headers["Retry-After"]
    assert lab.vifs(node) == [vif]
    assert lab.attach(node, vif).status == lab.attach(node, other).status == 503
    neutron.clear_faults()
    eventually(lambda: lab.vifs(node) == [])
    lab.assert_unbound(vif)
    assert lab.attach(node, other).status == 204


def test_an_attach_during_an_outage_is_503_and_changes_nothing(lab, neutron, live):
    node, vif = live(), lab.vif()
    with neutron.outage():
        assert refusal(lab.attach(node, vif)) == (503, "neutron_unavailable")
    lab.assert_unbound(vif)


def test_a_404_that_is_not_neutrons_word_frees_nothing(lab, neutron, live):
    node, vif = live(), lab.vif()
    lab.attach(node, vif).ok()
    neutron.fail("GET", vif, status=404, times=None)
    assert lab.detach(node, vif).status == 503
    assert lab.vifs(node) == [vif]


@pytest.mark.parametrize(
    ("interface", "fault", "times"),
    # With a switch to clear, a detach whose reply is dropped must wait: see test_slow_switch.py.
    [("neutron", {"status": 502}, 2), ("neutron", {"drop": True}, 1), ("flat", {"drop": True}, 2)],
)
def test_a_lost_reply_is_read_back(lab, neutron, interface, fault, times):
    node, vif = lab.live_node(network_interface=interface), lab.vif()
    neutron.fail("PUT", vif, apply=True, times=times, **fault)
    assert lab.attach(node, vif).status == 204
    assert (len(neutron.writes(vif)), lab.vif_state(vif)) == (1, "active")
    assert lab.detach(node, vif).status == 204
    lab.assert_unbound(vif)


def test_a_rival_write_between_read_and_put_is_survived(lab, neutron, live, background):
    node, vif = live(), lab.vif()
    held = neutron.hold("PUT", vif)
    attach = background(lab.attach, node, vif)
    held.wait()
    neutron.api.put(f"/v2.0/ports/{vif}", {"port": {"name": "renamed"}}).ok()
    assert held.release() == [412]
    assert attach.result().status == 204
    assert lab.neutron_port(vif)["status"] == "ACTIVE"


def test_a_deleted_port_frees_its_nic_and_history_says_why(lab, neutron, live):
    node, vif = live(), lab.vif()
    # Or the read for the bind's own event could be the one that finds the port gone.
    neutron.configure(events=False)
    lab.attach(node, vif).ok()
    neutron.configure(events=True)
    neutron.api.delete(f"/v2.0/ports/{vif}").ok()
    eventually(lambda: lab.vifs(node) == [])
    reasons = {entry["action"]: entry["reason"] for entry in lab.history(vif=vif)}
    assert "deleted in Neutron" in reasons["detach"]
    assert reasons["event"] == "network.delete_port"
    assert refusal(lab.detach(node, vif)) == (400, "vif_not_attached")
    assert lab.attach(node, lab.vif()).status == 204


def test_detach_of_a_deleted_port_succeeds_while_its_record_is_held(lab, neutron, live):
    neutron.configure(events=False)
    node, vif = live(), lab.vif()
    lab.attach(node, vif).ok()
    neutron.configure(notify=None)
    neutron.api.delete(f"/v2.0/ports/{vif}").ok()
    assert lab.detach(node, vif).status == 204


def test_an_event_that_agrees_with_the_record_still_leads_to_a_read(start_service):
    service = start_service({"conductor": {"sweep_interval": 0}})
    service.neutron.configure(events=False)
    lab = service.lab
    node, vif = lab.live_node(), lab.vif()
    lab.attach(node, vif).ok()
    service.neutron.force(vif, status="DOWN")

    post_events(service.api, event(vif))

    eventually(lambda: lab.vif_state(vif) == "error")
    assert [each["reason"] for each in lab.history(vif=vif, action="event")] == [
        "network.bind_port"
    ]


def test_false_events_change_nothing(lab, api, neutron, live, background):
    node, active, slow = live("eth0", "late:600"), lab.vif(), lab.vif()
    lab.attach(node, active).ok()
    attach = background(lab.attach, node, slow)
    eventually(lambda: lab.neutron_port(slow)["binding:vif_type"] == "other")
    before = actions(lab, vif=active)
    for lie in (event(slow), event(active, "unbind_port"), event(active, "delete_port")):
        neutron.reset_calls()
        post_events(api, lie, lie)
        eventually(lambda lie=lie: neutron.calls("GET", lie["port_id"]))
    assert not attach.done()
    lab.detach(node, slow).ok()
    assert attach.result().status == 400
    assert (lab.vif_state(active), actions(lab, vif=active)) == ("active", before)


def test_drift_is_reported_and_only_a_new_target_binds_again(lab, api, neutron, live):
    node, vif = live(), lab.vif()
    lab.attach(node, vif).ok()
    neutron.reset_calls()
    unbind = {"binding:host_id": "", "binding:profile": {}}
    neutron.api.put(f"/v2.0/ports/{vif}", {"port": unbind}).ok()
    eventually(lambda: lab.vif_state(vif) == "error")
    assert "no host" in record(api, vif)["reason"]
    assert (lab.node_network(node)["state"], neutron.writes(vif)) == ("failed", [])
    lab.set_target(node, "tenant")
    assert (lab.vif_state(vif), lab.neutron_port(vif)["status"]) == ("active", "ACTIVE")


@pytest.fixture(scope="module")
def deaf_service():
    with FakeNeutron() as fake:
        patience = {"conductor": {"bind_timeout": 6}}
        config = merge_config(merge_config(neutron_config(fake.url), IMPATIENT), patience)
        with Service(config, **DEPLOYMENT) as running:
            yield Lab(running.api, fake)


class TestWithShortTimeoutsAndNoEvents:
    @pytest.fixture
    def lab(self, deaf_service):
        deaf_service.neutron.reset()
        return deaf_service

    def test_polling_completes_the_wait(self, lab, live):
        node, vif = live("late:0.3"), lab.vif()
        assert lab.attach(node, vif).status == 204
        assert lab.neutron.events()["delivered"] == 0

    def test_the_sweep_finds_deletion_and_drift_and_recovery(self, lab, live):
        node, gone, down = live("eth0", "eth1"), lab.vif(), lab.vif()
        lab.attach(node, gone).ok()
        lab.attach(node, down).ok()
        lab.neutron.api.delete(f"/v2.0/ports/{gone}").ok()
        lab.neutron.force(down, status="DOWN")
        eventually(lambda: (lab.vifs(node), lab.vif_state(down)) == ([down], "error"))
        lab.neutron.force(down, status="ACTIVE")
        eventually(lambda: lab.node_network(node)["state"] == "ready")

    def test_a_put_that_timed_out_is_refused_when_it_lands(self, lab, live):
        node, vif = live(), lab.vif()
        held = lab.neutron.hold("PUT", vif)
        assert refusal(lab.attach(node, vif)) == (504, "binding_timed_out")
        assert held.release() == [412]
        lab.assert_unbound(vif)

    def test_a_bind_that_never_ends_is_undone(self, lab, live, background):
        plugged, moved = live("late:600"), lab.node()
        lab.port(moved, local_link_connection=lab.link(port_id="late:600"))
        hot, cold = lab.vif(), lab.vif()
        lab.attach(moved, cold).ok()
        lab.set_target(moved, "tenant", wait=False)
        assert refusal(lab.attach(plugged, hot)) == (504, "binding_timed_out")
        lab.assert_unbound(hot)
        network = lab.node_network(moved, wait="ready")
        assert (network["state"], lab.vifs(moved)) == ("failed", [cold])
        assert "in time" in network["reason"]
        assert lab.neutron_port(cold)["binding:vif_type"] == "unbound"

    def test_a_create_that_lands_late_is_removed(self, lab):
        node = lab.node()
        lab.port(node)
        held = lab.neutron.hold("POST", body=node, times=None)
        lab.set_target(node, "cleaning", wait=False)
        held.wait()
        lab.set_target(node, "none")
        assert 201 in held.release()
        assert lab.neutron_ports(host=node) == []
        eventually(lambda: lab.neutron_ports(device_id=node) == [])


def test_a_neutron_that_is_out_at_first_use_is_found_later(start_service):
    service = start_service(IMPATIENT)
    lab = service.lab
    node, vif = lab.node(), lab.vif()
    lab.port(node)
    with service.neutron.outage():
        assert refusal(lab.attach(node, vif)) == (503, "neutron_unavailable")
    service.neutron.fail(status=503, times=None)
    assert refusal(lab.attach(node, vif)) == (503, "neutron_unavailable")
    service.neutron.clear_faults()
    assert lab.attach(node, vif).status == 204
