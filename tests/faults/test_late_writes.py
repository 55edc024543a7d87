"""A write to Neutron that lands after we have given up on it changes nothing."""

import concurrent.futures

import pytest

from tests.api.fake_keystone import FakeKeystone
from tests.support.http import eventually
from tests.support.vifs import refusal

IMPATIENT = {"conductor": {"poll_interval": 0.2}, "neutron": {"timeout": 0.5}}


@pytest.mark.parametrize("target", ["none", "tenant"])
def test_a_bind_that_lands_after_its_attach_failed(start_service, target):
    service = start_service(IMPATIENT)
    lab = service.lab
    node, vif = lab.node(), lab.vif()
    lab.port(node)
    lab.set_target(node, target)
    late = service.neutron.hold("PUT", vif)

    assert refusal(lab.attach(node, vif)) == (504, "binding_timed_out")
    eventually(lambda: lab.vif_state(vif) is None)

    assert late.release() == [412]
    lab.assert_unbound(vif)


def test_a_create_that_lands_after_the_node_has_left(start_service):
    service = start_service(IMPATIENT)
    lab = service.lab
    node = lab.node()
    lab.port(node)
    late = service.neutron.hold("POST", "/ports", times=None)
    lab.set_target(node, "cleaning", wait=False)
    late.wait()
    lab.set_target(node, "none")

    assert 201 in late.release()

    assert lab.neutron_ports(host=node) == []
    eventually(lambda: lab.neutron_ports(device_id=node) == [])


def test_a_create_that_was_answered_is_not_watched_for(start_service):
    # Watching would outlast the request below.
    service = start_service({"neutron": {"timeout": 600}, "conductor": {"unbind_wait": 10}})
    lab = service.lab
    node = lab.node()
    lab.port(node)
    create = service.neutron.hold("POST", "/ports")
    with concurrent.futures.ThreadPoolExecutor() as pool:
        pool.submit(lab.set_target, node, "cleaning", wait=False)
        create.wait()
        lab.set_target(node, "none", wait=False)
        assert create.release() == [201]

    assert lab.api.delete(f"/v1/nodes/{node}").status == 204

    assert lab.neutron_ports(device_id=node) == []


def test_a_token_that_neutron_no_longer_takes_is_renewed(start_service):
    with FakeKeystone() as keystone:
        login = keystone.config()["keystone_authtoken"]
        del login["www_authenticate_uri"], login["http_request_max_retries"]
        service = start_service({"neutron": login})
        lab = service.lab
        node, vif = lab.node(), lab.vif()
        lab.port(node)
        lab.attach(node, vif).ok()
        before = keystone.issued
        service.neutron.fail("PUT", vif, status=401)

        lab.detach(node, vif).ok()

        assert keystone.issued == before + 1
        lab.assert_unbound(vif)
