"""A trunk's subports come with their parent."""

import pytest

from tests.support.http import eventually
from tests.support.vifs import ASYNC, conditions, event, post_events, record, refusal


@pytest.fixture
def trunk(lab):
    parent, subport = lab.vif(), lab.vif(network_id=lab.network())
    return lab.trunk(parent, {200: subport}), parent, subport


def test_a_subport_shows_with_its_parent_and_is_found_by_its_id(lab, neutron, trunk):
    _, parent, subport = trunk
    node = lab.live_node()

    lab.attach(node, parent).ok()

    shown = record(lab.api, parent)
    assert [(each["id"], each["vlan"]) for each in shown["subports"]] == [(subport, 200)]
    assert conditions(shown)["trunk"] is True
    expected = {"parent": parent, "node_uuid": node, "vlan": 200, "tagged": True, "state": "active"}
    assert record(lab.api, subport).items() >= expected.items()
    assert list(neutron.switch.carries(lab.links(node)[0]).tagged) == [200]
    lab.detach(node, parent).ok()
    assert lab.vif_state(subport) is None


def test_a_bind_waits_for_a_subport_and_its_event_wakes_it(start_service):
    lab = start_service({"neutron": {"subport_wait": 600}}).lab
    lab.neutron.configure(subport_delay=None)
    node, parent, subport = lab.live_node(), lab.vif(), lab.vif(network_id=lab.network())
    lab.trunk(parent, {200: subport})
    lab.attach(node, parent, ASYNC).ok()
    eventually(lambda: subport in (record(lab.api, parent)["reason"] or ""))
    assert record(lab.api, parent)["state"] == "binding"

    lab.neutron.force(subport, status="ACTIVE")
    post_events(lab.api, event(subport))

    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert conditions(record(lab.api, parent))["trunk"] is True


def test_a_driver_that_never_reports_subports_does_not_fail_the_attach(start_service):
    lab = start_service({"neutron": {"subport_wait": 0.2}}).lab
    lab.neutron.configure(subport_delay=None)
    parent = lab.vif()
    lab.trunk(parent, {200: lab.vif(network_id=lab.network())})

    lab.attach(lab.live_node(), parent).ok()

    assert conditions(record(lab.api, parent))["trunk"] is None


def test_a_subport_that_is_added_to_a_live_trunk_is_no_drift(lab, trunk):
    trunk, parent, _ = trunk
    node, added = lab.live_node(), lab.vif(network_id=lab.network())
    lab.attach(node, parent).ok()

    lab.add_subports(trunk, {300: added}).ok()
    post_events(lab.api, event(parent))

    eventually(lambda: lab.vif_state(added) == "active")
    assert lab.node_network(node)["state"] == "ready"
    assert lab.api.get(f"/v1/audit?node={node}").ok()["findings"] == []


@pytest.mark.parametrize("ovn", [False, True])
def test_a_subport_is_no_vif_of_its_own(lab, neutron, ovn):
    neutron.configure(ovn=ovn)
    parent, subport = lab.vif(), lab.vif(network_id=lab.network())
    lab.trunk(parent, {200: subport})

    reply = lab.attach(lab.live_node(), subport)

    assert refusal(reply) == (400, "vif_is_subport")
    assert parent in reply.error["faultstring"]
    assert neutron.writes(subport) == []


def test_a_subport_that_joins_a_live_trunk_with_its_parents_vlan_is_told_of(lab):
    parent = lab.vif(network_id=lab.network(**{"provider:segmentation_id": 200}))
    trunk = lab.trunk(parent)
    lab.attach(lab.live_node(), parent).ok()

    lab.add_subports(trunk, {200: lab.vif()}).ok()
    post_events(lab.api, event(parent))

    eventually(lambda: conditions(record(lab.api, parent))["trunk"] is False)


@pytest.mark.parametrize("target", ["none", "tenant"])
@pytest.mark.parametrize("whole", [False, True])
def test_a_subport_with_its_parents_vlan_is_refused(lab, neutron, target, whole):
    node, subport = lab.live_node(), lab.vif()
    lab.set_target(node, target)
    parent = lab.vif(network_id=lab.network(**{"provider:segmentation_id": 200}))
    lab.trunk(parent, {200: subport})

    if whole:
        reply = lab.api.put(f"/v1/nodes/{node}/network", {"vifs": [{"id": parent}]})
    else:
        reply = lab.attach(node, parent)

    assert refusal(reply) == (400, "invalid")
    assert f"Subport {subport} is tagged with VLAN 200" in reply.error["faultstring"]
    assert (lab.vifs(node), neutron.writes(parent)) == ([], [])


def test_a_move_fails_for_a_subport_that_has_since_got_its_parents_vlan(lab):
    node, parent = lab.node(), lab.vif(network_id=lab.network(**{"provider:segmentation_id": 200}))
    lab.port(node)
    lab.attach(node, parent).ok()
    trunk = lab.trunk(parent, {200: (subport := lab.vif())})

    lab.set_target(node, "tenant", wait=False)

    network = lab.node_network(node, wait="ready")
    assert (network["state"], "Give it another tag" in network["reason"]) == ("failed", True)
    lab.remove_subports(trunk, subport).ok()
    lab.set_target(node, "tenant")


def test_an_attach_is_undone_if_the_overlay_gets_the_vlan_of_a_subport(lab):
    network = lab.overlay()
    first, parent = lab.vif(network_id=network), lab.vif(network_id=network)
    lab.attach(lab.live_node(), first).ok()
    lab.trunk(parent, {record(lab.api, first)["vlan"]: lab.vif()})

    assert refusal(lab.attach(lab.live_node(), parent)) == (400, "invalid")
    lab.assert_unbound(parent)
