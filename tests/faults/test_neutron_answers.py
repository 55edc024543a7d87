"""An answer that is not Neutron's own, such as a proxy's, is never taken at its word."""

import pytest

from tests.support.http import eventually
from tests.support.vifs import refusal


def test_an_outage_gives_the_same_answer_before_and_after_the_first_contact(start_service):
    lab = start_service({"conductor": {"sweep_interval": 0}}).lab
    lab.node()

    def answers():
        statuses = []
        for status in (404, 401, 500, 200):
            lab.neutron.fail("GET", status=status, times=None)
            statuses.append(lab.api.get("/v1/audit").status)
            lab.neutron.clear_faults()
        return statuses

    assert answers() == [502, 503, 503, 503]
    lab.api.get("/v1/audit").ok()
    assert answers() == [502, 503, 503, 503]


def test_an_empty_network_is_not_taken_for_one_that_binds_anywhere(lab):
    node, vif = lab.live_node(), lab.vif()
    lab.neutron.fail("GET", "/networks/", status=200)

    assert refusal(lab.attach(node, vif)) == (503, "neutron_unavailable")
    lab.assert_unbound(vif)


def test_a_bind_whose_answer_says_nothing_is_read_back(lab):
    node, vif = lab.live_node(), lab.vif()
    lab.neutron.fail("PUT", vif, status=200, apply=True)

    lab.attach(node, vif).ok()

    port = lab.neutron_port(vif)
    assert (port["binding:host_id"], port["status"]) == (node, "ACTIVE")


def test_a_create_whose_answer_says_nothing_makes_one_port(lab):
    node = lab.live_node()
    lab.neutron.fail("POST", "/ports", status=201, apply=True)

    lab.set_target(node, "provisioning")

    assert [port["status"] for port in lab.neutron_ports(device_id=node)] == ["ACTIVE"]


@pytest.mark.parametrize("status", [300, 404])
def test_a_port_is_deleted_only_on_neutrons_word(lab, status):
    node = lab.live_node()
    lab.set_target(node, "provisioning")
    lab.neutron.fail("DELETE", status=status)

    lab.set_target(node, "none", wait=False)

    eventually(lambda: lab.node_network(node)["state"] == "ready")
    assert lab.neutron_ports(device_id=node) == []
