"""What each request costs, in SQL reads, SQL writes and Neutron calls. A change is a decision."""

import pytest

from tests.cost import counting


@pytest.fixture
def counted(start_service):
    options = {"DEFAULT": counting.LOG_STATEMENTS, "conductor": {"sweep_interval": 0}}
    service = start_service(options, mode="embedded", database="sqlite")
    service.neutron.configure(events=False)
    return service


def test_attach_list_and_detach(counted):
    lab, costs = counted.lab, {}
    # The first round also discovers Neutron, and reads the network.
    for interface, target in [("flat", "none"), ("flat", "none"), ("neutron", "tenant")]:
        node, vif = lab.node(network_interface=interface), lab.vif()
        lab.port(node)
        lab.set_target(node, target)
        costs[interface] = [
            counting.cost(counted, lab.attach, node, vif),
            counting.cost(counted, lab.api.get, f"/v1/nodes/{node}/vifs"),
            counting.cost(counted, lab.detach, node, vif),
        ]

    assert costs["flat"] == [(4, 6, 2), (1, 0, 0), (1, 6, 2)]
    # How often a waiter looks at the store depends on when it is woken.
    assert [cost[1:] for cost in costs["neutron"]] == [(9, 3), (0, 0), (12, 4)]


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
