"""A node that something else manages: we watch, and write nothing."""

import pytest

from tests.support.http import eventually
from tests.support.vifs import mac_of, refusal


@pytest.fixture
def foreign(lab, api):
    """An observed node whose VIF its manager has bound."""
    node, cable = lab.node(), lab.link()
    port = lab.port(node, local_link_connection=cable)
    binding = {
        "binding:host_id": node,
        "binding:vnic_type": "baremetal",
        "binding:profile": {"local_link_information": [cable]},
    }
    vif = lab.vif(mac_address=mac_of(api, port), **binding)
    body = {"managed": False, "target": "tenant", "vifs": [{"id": vif, "port_uuid": port}]}
    api.put(f"/v1/nodes/{node}/network", body).ok()
    assert lab.node_network(node, wait="ready")["state"] == "ready"
    return node, port, vif


def test_states_follow_neutron_and_nothing_is_written(lab, api, neutron, foreign):
    node, _, vif = foreign
    assert (lab.vifs(node), lab.vif_state(vif)) == ([vif], "active")
    assert refusal(lab.detach(node, vif)) == (403, "node_observed")
    assert refusal(lab.attach(node, lab.vif())) == (403, "node_observed")
    unbind = {"binding:host_id": "", "binding:profile": {}}
    neutron.api.put(f"/v2.0/ports/{vif}", {"port": unbind}).ok()
    eventually(lambda: lab.vif_state(vif) == "attached")
    assert neutron.writes(vif) == []


def test_deleting_an_observed_node_leaves_its_port_bound(lab, api, neutron, foreign):
    node, _, vif = foreign
    api.put(f"/v1/nodes/{node}/network", {"target": "none"}).ok()
    api.delete(f"/v1/nodes/{node}").ok()
    assert (lab.neutron_port(vif)["status"], neutron.writes(vif)) == ("ACTIVE", [])


def test_hand_over_and_back_write_nothing(lab, api, neutron, foreign):
    node, _, vif = foreign
    for managed in (True, False, True):
        api.put(f"/v1/nodes/{node}/network", {"managed": managed, "target": "tenant"}).ok()
        network = lab.node_network(node, wait="ready")
        assert (network["state"], network["managed"]) == ("ready", managed)
    assert neutron.writes(vif) == []


def test_after_hand_over_a_detach_undoes_the_managers_attach(lab, api, foreign):
    node, port, vif = foreign
    api.put(f"/v1/nodes/{node}/network", {"managed": True}).ok()
    lab.detach(node, vif).ok()
    lab.assert_unbound(vif)
    assert lab.neutron_port(vif)["mac_address"] != mac_of(api, port)


def test_a_vif_follows_its_manager_to_another_observed_node(lab, api, foreign):
    node, _, vif = foreign
    other = lab.node()
    body = {"managed": False, "vifs": [{"id": vif, "port_uuid": lab.port(other)}]}
    api.put(f"/v1/nodes/{other}/network", body).ok()
    assert (lab.vifs(node), lab.vifs(other)) == ([], [vif])
