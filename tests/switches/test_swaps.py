"""Two nodes that swap cables are never on each other's network."""

from tests.support.http import eventually
from tests.support.lab import Lab
from tests.support.lab import link as any_link
from tests.support.switch_nodes import attach, link, nic_of, node_on
from tests.support.vifs import ASYNC, event, patch, post_events, record, refusal


def swap(lab, nodes):
    nics = [lab.api.get(nic_of(lab, node)).ok() for node in nodes]
    links = [nic["local_link_connection"] for nic in reversed(nics)]
    entries = [
        {"uuid": node, "ports": [{"address": nic["address"], "local_link_connection": cable}]}
        for node, nic, cable in zip(nodes, nics, links, strict=True)
    ]
    return lab.api.post("/v1/inventory?interrupt=true", {"nodes": entries})


def test_on_a_switch_that_the_service_drives(lab, switch):
    ports = [switch.add_port(), switch.add_port()]
    nodes = [node_on(lab, switch, port) for port in ports]
    for node, vlan in zip(nodes, (100, 101), strict=True):
        attach(lab, node, vlan)
    alone = patch(lab.api, nic_of(lab, nodes[0]), local_link_connection=link(switch, ports[1]))
    assert refusal(alone) == (400, "switch_port_in_use")
    writes = len(switch.writes)

    swap(lab, nodes).ok()

    eventually(lambda: [switch.vlans(port)[0] for port in ports] == [101, 100])
    assert [lab.node_network(node, wait="ready")["state"] for node in nodes] == ["ready"] * 2
    for port, vlan in zip(ports, (101, 100), strict=True):
        changes = (write["ports"].get(port) for write in switch.writes[writes:])
        assert [each["native"] for each in changes if each] == [None, vlan]


def test_an_import_may_not_take_the_port_of_a_node_that_keeps_it(lab, switch):
    ports = [switch.add_port(), switch.add_port()]
    nodes = [node_on(lab, switch, port) for port in ports]
    for node in nodes:
        attach(lab, node, 100)
    nic = lab.api.get(nic_of(lab, nodes[0])).ok()
    moved = {"address": nic["address"], "local_link_connection": link(switch, ports[1])}
    entries = [{"uuid": nodes[0], "ports": [moved]}, {"uuid": nodes[1]}]

    reply = lab.api.post("/v1/inventory?interrupt=true", {"nodes": entries})

    assert "is in use by another node" in reply.error["faultstring"]
    assert [switch.vlans(port)[0] for port in ports] == [100, 100]


def test_through_a_controller(lab):
    nodes = [lab.live_node(network_interface="standalone") for _ in range(2)]
    for node in nodes:
        lab.attach(node, node, ASYNC, vlan=100).ok()
        post_events(lab.api, event(node))
    first, second = nodes

    swap(lab, nodes).ok()
    eventually(lambda: [lab.vif_state(node) for node in nodes] == ["unbinding"] * 2)
    post_events(lab.api, event(first, "unbind_port"))

    eventually(lambda: "has not left" in (record(lab.api, first)["reason"] or ""))
    assert lab.vif_state(first) == "attached"
    post_events(lab.api, event(second, "unbind_port"))
    eventually(lambda: [lab.vif_state(node) for node in nodes] == ["binding"] * 2)


def test_through_neutron(service, neutron):
    lab = Lab(service.api, neutron)
    cables, vifs, nodes = [any_link(), any_link()], [lab.vif(), lab.vif()], []
    for cable, vif in zip(cables, vifs, strict=True):
        nodes.append(node := lab.node())
        lab.port(node, local_link_connection=cable)
        lab.set_target(node, "tenant")
        lab.attach(node, vif).ok()
    alone = patch(lab.api, nic_of(lab, nodes[0]), local_link_connection=cables[1])
    assert refusal(alone) == (400, "switch_port_in_use")
    slow_unplug = neutron.switch.hold(cables[1], "unplug")

    swap(lab, nodes).ok()

    eventually(lambda: "has not left" in (record(lab.api, vifs[0])["reason"] or ""))
    assert lab.neutron_port(vifs[0])["binding:profile"] == {}
    slow_unplug.release()
    assert [lab.node_network(node, wait="ready")["state"] for node in nodes] == ["ready"] * 2
    bound = [lab.neutron_port(vif)["binding:profile"]["local_link_information"] for vif in vifs]
    assert bound == [[cables[1]], [cables[0]]]
