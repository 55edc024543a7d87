"""What each request costs, in SQL reads, SQL writes and Neutron calls. A change is a decision."""

import pytest

from tests.cost import counting
from tests.support.http import eventually


@pytest.fixture
def counted(start_service):
    options = {"DEFAULT": counting.LOG_STATEMENTS, "conductor": {"sweep_interval": 0}}
    service = start_service(options, mode="embedded", database="sqlite")
    service.neutron.configure(events=False)
    return service


def test_attach_list_and_detach(counted):
    lab, costs = counted.lab, {}
    # The first round also discovers Neutron.
    for interface, target in [("flat", "none"), ("flat", "none"), ("neutron", "tenant")]:
        node, vif = lab.node(network_interface=interface), lab.vif()
        lab.port(node)
        lab.set_target(node, target)
        costs[interface] = [
            counting.cost(counted, lab.attach, node, vif),
            counting.cost(counted, lab.api.get, f"/v1/nodes/{node}/vifs"),
            counting.cost(counted, lab.detach, node, vif),
        ]

    assert costs["flat"] == [(4, 6, 3), (1, 0, 0), (1, 6, 2)]
    # How often a waiter looks at the store depends on when it is woken.
    assert [cost[1:] for cost in costs["neutron"]] == [(9, 4), (0, 0), (12, 4)]


def test_reads_cost_the_same_in_any_fleet(counted):
    lab = counted.lab
    for size in (1, 20):
        for _ in range(size):
            node, vif = lab.node(), lab.vif()
            port = lab.api.get(f"/v1/ports/{lab.port(node)}").ok()
            lab.attach(node, vif).ok()
        expected = {
            f"/v1/ports?address={port['address']}": 1,
            f"/v1/vifs/{vif}": 1,
            "/v1/vifs": 1,
            "/v1/ports/detail": 2,
            "/v1/nodes/detail": 2,
            f"/v1/nodes/{node}/network": 2,
        }

        costs = {path: counting.cost(counted, lab.api.get, path) for path in expected}

        assert costs == {path: (reads, 0, 0) for path, reads in expected.items()}


@pytest.mark.parametrize(("fault", "status"), [({}, 204), ({"status": 500}, 503)])
def test_a_crowd_shares_a_read_of_its_network(lab, neutron, background, fault, status):
    pairs = [(lab.node(), lab.vif()) for _ in range(8)]
    for node, _ in pairs:
        lab.port(node)
    read = neutron.hold("GET", "/networks/", times=None, **fault)
    attaches = [background(lab.attach, *pair) for pair in pairs]
    eventually(lambda: all(neutron.calls("GET", vif) for _, vif in pairs))
    read.release()

    assert [attach.result().status for attach in attaches] == [status] * len(pairs)
    assert len(neutron.calls("GET", "/networks/")) < len(pairs)
    neutron.clear_faults()
    for node, vif in pairs:
        assert lab.attach(node, vif).status == (409 if status == 204 else 204)
        assert lab.neutron_port(vif)["binding:host_id"] == node
