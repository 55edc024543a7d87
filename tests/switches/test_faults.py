"""Switches that are slow, out, deaf or forgetful, and conductors that pause."""

import pytest

from tests.support.fake_switch import CLOSED
from tests.support.http import eventually
from tests.support.switch_nodes import attach, bonded_node, findings, link, nic_of, node_on, repair
from tests.support.vifs import ASYNC, conditions, record, refusal


def test_what_queues_behind_a_write_is_one_batch_and_delays_no_other_switch(own_switches):
    service, slow, other = own_switches({}, {})
    lab = service.lab
    ports = [slow.add_port() for _ in range(12)]
    nodes = [node_on(lab, slow, port) for port in ports]
    slow.open.clear()
    for node in nodes:
        lab.attach(node, node, ASYNC, vlan=100).ok()
    attach(lab, node_on(lab, other, other.add_port()), 100)
    assert {lab.vif_state(node) for node in nodes} == {"binding"}
    assert "has not confirmed" in record(lab.api, nodes[0])["reason"]
    slow.refused = [ports[5]]

    slow.open.set()

    wanted = [None if port == ports[5] else "active" for port in ports]
    eventually(lambda: [lab.vif_state(node) for node in nodes] == wanted)
    assert sum(len(write["ports"]) for write in slow.writes[:2]) >= len(ports)
    assert [slow.vlans(port)[0] for port in ports] == [100 if each else None for each in wanted]


def test_a_switch_that_is_out(own_switches):
    service, switch = own_switches({})
    lab, ports = service.lab, [switch.add_port(vlan=1) for _ in range(4)]
    new, leaving, moving, resting = (node_on(lab, switch, port) for port in ports)
    vifs = {node: attach(lab, node, 100) for node in (leaving, moving, resting)}

    switch.down = True

    assert refusal(lab.attach(new, "new", vlan=100)) == (503, "switch_unavailable")
    eventually(lambda: lab.vif_state("new") is None)
    assert refusal(lab.detach(leaving, vifs[leaving])) == (503, "detach_pending")
    lab.set_target(moving, "cleaning", wait=False)
    eventually(lambda: "cannot be reached" in (lab.node_network(moving)["reason"] or ""))
    eventually(lambda: conditions(record(lab.api, vifs[resting]))["switch"] is None)
    assert lab.vif_state(vifs[resting]) == "active"
    assert [each["kind"] for each in findings(lab, resting)] == ["switch_unreachable"]
    assert lab.api.get("/v1/switches").ok()["switches"][0]["reachable"] is False
    assert f'ironic_vif_switch_up{{switch="{switch.name}"}} 0.0' in lab.api.get("/metrics").text

    switch.down = False

    assert lab.node_network(moving, wait="ready")["state"] == "ready"
    eventually(lambda: lab.vifs(leaving) == [])
    eventually(lambda: conditions(record(lab.api, vifs[resting]))["switch"])
    assert [switch.vlans(port)[0] for port in ports] == [1, None, 11, 100]


def test_a_write_that_changes_nothing_is_not_believed(own_switches):
    service, switch = own_switches({})
    lab, port = service.lab, switch.add_port()
    node = node_on(lab, switch, port)
    switch.deaf = [port]

    reply = lab.attach(node, "web", vlan=100)

    assert refusal(reply) == (502, "binding_failed")
    assert "has no untagged VLAN, not VLAN 100" in reply.error["faultstring"]
    switch.deaf = []
    vif = attach(lab, node, 100)
    switch.deaf = [port]
    assert "still has VLAN 100" in lab.detach(node, vif).error["faultstring"]
    assert lab.vifs(node) == [vif]
    switch.deaf = []
    eventually(lambda: lab.vifs(node) == [])
    assert switch.vlans(port) == CLOSED


def test_a_write_that_lands_after_its_time_is_undone(own_switches):
    service, switch = own_switches({"timeout": 0.5})
    lab, port = service.lab, switch.add_port()
    node = node_on(lab, switch, port)
    switch.open.clear()
    assert refusal(lab.attach(node, "late", vlan=100)) == (503, "switch_unavailable")
    eventually(lambda: lab.vif_state("late") is None or switch.writes[1:])
    switch.open.set()

    eventually(lambda: lab.vif_state("late") is None and switch.writes[1:])
    eventually(lambda: switch.vlans(port) == CLOSED and findings(lab, node) == [])


def test_nothing_is_confirmed_while_a_write_that_was_cut_off_may_land(own_switches):
    service, switch = own_switches({"timeout": 2})
    lab, port = service.lab, switch.add_port()
    node = node_on(lab, switch, port)
    switch.drop_after = 0

    assert refusal(lab.attach(node, "cut", vlan=100)) == (503, "switch_unavailable")

    eventually(
        lambda: "no longer land" in (lab.api.get("/v1/switches").ok()["switches"][0]["reason"])
    )
    switch.set(port, 100)
    assert lab.vif_state("cut") == "detaching"
    eventually(lambda: lab.vif_state("cut") is None)
    assert switch.vlans(port) == CLOSED


def test_a_switch_that_lost_its_configuration(own_switches):
    service, switch = own_switches({})
    lab, ports = service.lab, [switch.add_port(), switch.add_port()]
    node = node_on(lab, switch, *ports)
    vifs = [attach(lab, node, 100), attach(lab, node, 200, tagged=True)]

    switch.reboot_empty()

    eventually(lambda: [lab.vif_state(vif) for vif in vifs] == ["error"] * 2)
    drifted = f'ironic_vif_switch_drifted_ports{{switch="{switch.name}"}} 1.0'
    assert drifted in lab.api.get("/metrics").text
    assert repair(lab, node) == ["repaired"] * 3
    assert [switch.vlans(port) for port in (*ports, "up1")] == [
        (100, {200}),
        CLOSED,
        (None, {7, 8, 100, 200}),
    ]
    assert lab.node_network(node)["state"] == "ready"


def test_a_nic_that_is_seen_on_another_port(own_switches):
    service, switch = own_switches({})
    lab, given, real = service.lab, switch.add_port(), switch.add_port()
    node = node_on(lab, switch, given)
    vif, mac = attach(lab, node, 100), lab.api.get(nic_of(lab, node)).ok()["address"]
    switch.learnt = {mac: "up1"}
    assert findings(lab, node) == []

    switch.learnt = {mac: real}

    [finding] = findings(lab, node)
    assert (finding["kind"], finding["repair"]) == ("miscabled", None)
    assert f"is seen on {switch.name} port {real}" in finding["detail"]
    assert lab.vif_state(vif) == "active"
    switch.learnt = {mac: given}
    assert findings(lab, node) == []


def test_a_bond_is_recabled_while_another_vif_comes(own_switches):
    service, switch = own_switches({}, config={"conductor": {"change_timeout": 1}})
    lab, (old, kept, new) = service.lab, [switch.add_port() for _ in range(3)]
    node = bonded_node(lab, switch, [old, kept])
    attach(lab, node, 100)
    switch.open.clear()
    lab.attach(node_on(lab, switch, switch.add_port()), "ahead", ASYNC, vlan=300).ok()
    eventually(lambda: switch.writes[1:])
    cable = link(switch, new)
    change = [{"op": "add", "path": "/local_link_connection", "value": cable}]
    lab.api.patch(nic_of(lab, node), change).ok()
    lab.attach(node, "tag", ASYNC, vlan=200, tagged=True).ok()

    switch.open.set()

    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert [switch.vlans(port) for port in (old, kept, new)] == [CLOSED, (100, {200}), (100, {200})]
    assert (switch.bond_of(old), switch.bond_of(kept)) == (None, switch.bond_of(new))


@pytest.mark.servers
def test_a_paused_writer_is_replaced_and_its_late_write_undone(own_switches):
    service, switch = own_switches(
        {"timeout": 2},
        config={"conductor": {"lease_timeout": 2}, "DEFAULT": {"rpc_call_timeout": 2}},
        mode="split",
        database="postgresql",
        conductors=2,
    )
    lab, port = service.lab, switch.add_port()
    first, second = service.conductors
    second.stop()
    node = node_on(lab, switch, port, target="none")
    vif = attach(lab, node, 100)
    eventually(lambda: lab.api.get("/v1/switches").ok()["switches"][0]["reachable"])
    held, switch.open = switch.open, type(switch.open)()
    switch.open.clear()
    lab.set_target(node, "tenant", wait=False)
    eventually(lambda: switch.writes)
    # The first write stays on its way, while later ones get through.
    switch.open, held = held, switch.open
    first.pause()
    second.start()

    eventually(lambda: lab.vif_state(vif) == "active")
    eventually(lambda: lab.detach(node, vif).status in (204, 400))
    assert switch.vlans(port) == CLOSED
    held.set()
    eventually(lambda: switch.vlans(port) == (100, set()))
    first.resume()

    eventually(lambda: switch.vlans(port) == CLOSED)
