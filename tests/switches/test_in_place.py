"""A change that needs no unbind interrupts nothing, and writes only what it must."""

import pytest

from tests.support.fake_switch import CLOSED, UPLINK
from tests.support.http import eventually
from tests.support.switch_nodes import attach, bonded_node, link, nic_of, node_on, repair
from tests.support.vifs import patch, record


def states(lab, vif):
    return [each["state"] for each in lab.history(vif=vif) if each["state"]]


def members_of(lab, node):
    ports = lab.api.get(f"/v1/nodes/{node}/ports").ok()["ports"]
    return [f"/v1/ports/{each['uuid']}" for each in ports]


def test_an_edit_that_changes_nothing_on_the_wire(lab, switch):
    members = [switch.add_port(), switch.add_port()]
    node = bonded_node(lab, switch, members)
    vif = attach(lab, node, 100)
    [group] = lab.api.get(f"/v1/nodes/{node}/portgroups").ok()["portgroups"]
    before, writes = states(lab, vif), len(switch.writes)
    respelt = {"switch_info": switch.name.upper(), "switch_id": "0a:1b:2c:3d:4e:5f"}

    patch(lab.api, f"/v1/portgroups/{group['uuid']}", properties={"miimon": 100}).ok()
    patch(lab.api, f"/v1/portgroups/{group['uuid']}", mode="4").ok()
    cable = {**link(switch, members[0]), **respelt}
    patch(lab.api, nic_of(lab, node), local_link_connection=cable).ok()

    assert (states(lab, vif), len(switch.writes)) == (before, writes)
    assert cable in record(lab.api, vif)["links"]


@pytest.mark.parametrize("mode", ["802.3ad", "active-backup"])
def test_one_cable_of_a_bond_is_moved(lab, switch, mode):
    kept, old, new = (switch.add_port() for _ in range(3))
    node = bonded_node(lab, switch, [kept, old], mode=mode)
    vifs = [attach(lab, node, 100), attach(lab, node, 200, tagged=True)]
    writes = len(switch.writes)

    patch(lab.api, members_of(lab, node)[1], local_link_connection=link(switch, new)).ok()

    assert [switch.vlans(each) for each in (kept, old, new)] == [(100, {200}), CLOSED, (100, {200})]
    assert (switch.bond_of(old), switch.bond_of(new)) == (None, switch.bond_of(kept))
    for write in switch.writes[writes:]:
        state = write["ports"].get(kept, {"native": 100, "tagged": "200"})
        assert (state["native"], state["tagged"]) == (100, "200")
    for vif in vifs:
        assert states(lab, vif)[-3:] == ["active", "binding", "active"]
    # The port that it has left is free for another node.
    attach(lab, node_on(lab, switch, old), 101)
    assert switch.vlans(old) == (101, set())


def test_a_bond_that_changes_its_mode_is_made_anew(lab, switch):
    members = [switch.add_port(), switch.add_port()]
    node = bonded_node(lab, switch, members)
    attach(lab, node, 100)
    [group] = lab.api.get(f"/v1/nodes/{node}/portgroups").ok()["portgroups"]

    patch(lab.api, f"/v1/portgroups/{group['uuid']}", mode="balance-xor").ok()

    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert [switch.ports[each].bond.aggregation for each in members] == ["static"] * 2


def test_a_port_gets_the_largest_mtu_of_its_vifs(lab, switch):
    port = switch.add_port()
    node = node_on(lab, switch, port)
    vifs = [{"id": f"{port}-a", "vlan": 100}, {"id": f"{port}-b", "vlan": 200, "tagged": True}]

    def declare(*mtus):
        body = {"vifs": [{**vif, "mtu": mtu} for vif, mtu in zip(vifs, mtus, strict=True)]}
        lab.api.put(f"/v1/nodes/{node}/network", body).ok()
        assert lab.node_network(node, wait="ready")["state"] == "ready"
        shown = lab.api.get(f"/v1/switches/{switch.name}").ok()["ports"]
        return next(each["mtu"] for each in shown if each["port_id"] == port)

    assert declare(1500, 4000) == switch.mtus[port] == 4000
    assert declare(1500, 9000) == switch.mtus[port] == 9000
    assert "unbinding" not in states(lab, vifs[1]["id"])


def test_a_vlan_that_was_taken_off_an_uplink_comes_back_only_by_a_repair(own_switches):
    service, switch = own_switches({})
    lab, theirs = service.lab, switch.vlans(UPLINK)[1]
    node = node_on(lab, switch, switch.add_port())
    vif = attach(lab, node, 100)
    switch.set(UPLINK, None, theirs)
    eventually(lambda: lab.vif_state(vif) == "error")

    attach(lab, node_on(lab, switch, switch.add_port()), 101)
    attach(lab, node, 200, tagged=True)

    assert switch.vlans(UPLINK)[1] == theirs | {101, 200}
    assert repair(lab, node) == ["repaired"]
    assert switch.vlans(UPLINK)[1] == theirs | {100, 101, 200}
