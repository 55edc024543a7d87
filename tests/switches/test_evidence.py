"""What the service takes as proof: no missing port, and nothing that a tenant's server sends."""

from ironic_vif.model.switches import PortState
from tests.support.fake_switch import CLOSED, UPLINK
from tests.support.http import eventually
from tests.support.switch_nodes import attach, findings, nic_of, node_on
from tests.support.vifs import conditions, record, refusal


def two_live_nodes(own_switches):
    service, switch = own_switches({})
    lab, ports = service.lab, [switch.add_port(), switch.add_port()]
    nodes = [node_on(lab, switch, port) for port in ports]
    vifs = [attach(lab, node, vlan) for node, vlan in zip(nodes, (100, 101), strict=True)]
    macs = [lab.api.get(nic_of(lab, node)).ok()["address"] for node in nodes]
    return lab, switch, ports, nodes, vifs, macs


def test_a_forged_address_is_a_finding_on_the_senders_node_alone(own_switches):
    lab, switch, ports, (victim, sender), vifs, macs = two_live_nodes(own_switches)
    switch.set(to_a_switch := switch.add_port(), None, {100, 101})

    switch.learnt = {macs[0]: ports[1]}
    [finding] = lab.api.get("/v1/audit").ok()["findings"]
    assert (finding["kind"], finding["node_uuid"]) == ("miscabled", sender)
    assert macs[0] in finding["detail"]

    switch.learnt = {macs[0]: to_a_switch}
    assert findings(lab, victim) == []
    assert "error" not in [each["state"] for vif in vifs for each in lab.history(vif=vif)]


def test_swapped_cables_are_found_on_both_nodes(own_switches):
    lab, switch, ports, nodes, _, macs = two_live_nodes(own_switches)

    switch.learnt = dict(zip(macs, reversed(ports), strict=True))

    assert [[each["kind"] for each in findings(lab, node)] for node in nodes] == [["miscabled"]] * 2


def test_a_detach_waits_for_a_port_that_is_missing_from_the_reading(own_switches):
    lab, switch, ports, nodes, vifs, _ = two_live_nodes(own_switches)
    forget = f"/v1/switches/{switch.name}/forget"
    assert lab.api.post(forget, {"port_id": ports[0]}).status == 409
    hidden = [switch.ports.pop(port) for port in ports]
    eventually(lambda: [lab.vif_state(vif) for vif in vifs] == ["error"] * 2)
    assert "Detach it" in lab.api.post(forget, {"port_id": ports[1]}).error["faultstring"]

    for node, vif, port in zip(nodes, vifs, ports, strict=True):
        reply = lab.detach(node, vif)
        assert refusal(reply) == (503, "detach_pending")
        assert f"switch forget {switch.name} {port}" in reply.error["faultstring"]

    switch.ports[ports[0]] = hidden[0]
    eventually(lambda: lab.vifs(nodes[0]) == [])
    assert (switch.vlans(ports[0]), lab.vifs(nodes[1])) == (CLOSED, vifs[1:])

    lab.api.post(forget, {"port_id": ports[1]}).ok()
    eventually(lambda: lab.vifs(nodes[1]) == [])


def test_the_untagged_vlan_of_a_trunk_uplink_goes_to_no_server(own_switches):
    service, switch = own_switches({})
    lab, ports = service.lab, [switch.add_port(), switch.add_port()]
    live, new = (node_on(lab, switch, port) for port in ports)
    vif = attach(lab, live, 100)

    switch.ports[UPLINK] = PortState(100, is_trunk=True)

    assert "with a second tag" in lab.attach(new, "hopper", vlan=100).error["faultstring"]
    assert "with a second tag" in findings(lab, live)[0]["detail"]
    eventually(lambda: conditions(record(lab.api, vif))["isolated"] is False)
    switch.ports[UPLINK] = PortState(11, frozenset({100}), is_trunk=True)
    lab.set_target(new, "cleaning", wait=False)
    assert "with a second tag" in lab.node_network(new, wait="failed")["reason"]
    assert switch.vlans(ports[1]) == CLOSED


def test_no_port_gets_a_vlan_while_an_uplink_is_missing(own_switches):
    service, switch = own_switches({"uplinks": "up7"})
    node = node_on(service.lab, switch, UPLINK)

    reply = service.lab.attach(node, "vif", vlan=100)

    assert "has no port up7" in reply.error["faultstring"]
    assert switch.writes == []
