"""What each request costs, in SQL reads, SQL writes and Neutron calls. A change is a decision."""

import concurrent.futures

import pytest

from ironic_vif.conf import CONF
from tests.cost import counting
from tests.support.http import eventually
from tests.support.lab import fresh_mac


@pytest.fixture
def counted(start_service):
    options = {"DEFAULT": counting.LOG_STATEMENTS, "conductor": {"sweep_interval": 0}}
    service = start_service(options, mode="embedded", database="sqlite")
    service.neutron.configure(events=False)
    return service


def test_attach_list_and_detach(counted):
    lab, costs = counted.lab, {}
    # The first round also reads the network.
    for interface, target in [("flat", "none"), ("flat", "none"), ("neutron", "tenant")]:
        node, vif = lab.node(network_interface=interface), lab.vif()
        lab.port(node)
        lab.set_target(node, target)
        costs[interface] = [
            counting.cost(counted, lab.attach, node, vif),
            counting.cost(counted, lab.api.get, f"/v1/nodes/{node}/vifs"),
            counting.cost(counted, lab.detach, node, vif),
        ]

    assert costs["flat"] == [(4, 9, 2), (1, 0, 0), (1, 8, 2)]
    # How often a waiter looks at the store depends on when it is woken.
    # A port with no device may be a subport, which only the list of trunks tells.
    assert [cost[1:] for cost in costs["neutron"]] == [(15, 4), (0, 0), (15, 4)]


def test_a_site_with_no_dhcp_agent_is_asked_once_and_never_waited_for(start_service):
    service = start_service({"neutron": {"dhcp_settle_time": 3600}})
    lab = service.lab
    for _ in range(2):
        network = lab.network()
        lab.subnet(network)
        node, vif = lab.live_node(), lab.vif(network_id=network)
        lab.attach(node, vif).ok()
        assert lab.vif_state(vif) == "active"
        lab.set_target(node, "provisioning")

    assert sum("agents" in call.path for call in service.neutron.calls()) == 1


def test_a_crowd_that_races_for_the_slots_of_one_switch_writes_each_port_once(counted):
    lab, switch = counted.lab, fresh_mac()
    nodes = [lab.node() for _ in range(CONF.conductor.max_binds_per_switch)]
    for node in nodes:
        lab.port(node, local_link_connection=lab.link(switch_id=switch))
        lab.set_target(node, "tenant")
    vifs = [lab.vif() for _ in nodes]
    first_reads = counted.neutron.hold("GET", "/ports/", times=len(nodes))

    with concurrent.futures.ThreadPoolExecutor(len(nodes)) as pool:
        replies = pool.map(lab.attach, nodes, vifs)
        first_reads.wait(len(nodes))
        first_reads.release()

    assert {reply.status for reply in replies} == {204}
    assert len(counted.neutron.calls("PUT")) == len(nodes)


def test_events_about_many_observed_nodes_share_their_reads(counted):
    lab, vifs = counted.lab, []
    for _ in range(10):
        node = lab.node()
        vifs.append(lab.vif(**{"binding:host_id": node}))
        held = [{"id": vifs[-1], "port_uuid": lab.port(node)}]
        body = {"managed": False, "target": "tenant", "vifs": held}
        lab.api.put(f"/v1/nodes/{node}/network", body).ok()
        assert lab.node_network(node, wait="ready")["state"] == "ready"
        counted.neutron.force(vifs[-1], status="ERROR")
    event = {"event": "network.bind_port", "mac_address": fresh_mac(), "status": "ERROR"}
    before, calls = counted.log().count("FROM ports"), counted.neutron.call_count()

    lab.api.post("/v1/events", {"events": [{**event, "port_id": vif} for vif in vifs]}).ok()

    eventually(lambda: {lab.vif_state(vif) for vif in vifs} == {"error"})
    assert counted.log().count("FROM ports") - before == 1
    assert counted.neutron.call_count() - calls == 1


def test_reads_cost_the_same_in_any_fleet(counted):
    lab = counted.lab
    for size in (1, 20):
        for _ in range(size):
            node, vif = lab.node(), lab.vif()
            port = lab.api.get(f"/v1/ports/{lab.port(node)}").ok()
            lab.attach(node, vif).ok()
        expected = {
            f"/v1/ports?address={port['address']}": 1,
            f"/v1/vifs/{vif}": 2,
            "/v1/vifs": 2,
            "/v1/ports/detail": 2,
            "/v1/nodes/detail": 2,
            f"/v1/nodes/{node}/network": 2,
        }

        costs = {path: counting.cost(counted, lab.api.get, path) for path in expected}

        assert costs == {path: (reads, 0, 0) for path, reads in expected.items()}
