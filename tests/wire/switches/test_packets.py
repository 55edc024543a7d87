"""When a switch node is ready, packets flow on its VLANs and on no others."""

import concurrent.futures
import threading

import pytest

from tests.support.fake_switch import CLOSED, IDLE_VLAN, SERVICE_VLANS
from tests.support.http import eventually
from tests.support.lab import fresh_name
from tests.support.switch_nodes import attach, bonded_node, findings, link, nic_of, node_on
from tests.support.vifs import patch, refusal
from tests.support.wire.bonded_servers import BondedServer
from tests.support.wire.fabric import SERVED_VLANS, gateway
from tests.support.wire.switches import BRIDGE

CHANGES = 200


def enrol(lab, server, **fields):
    return node_on(lab, server.switch, server.switch_port, **fields)


def assert_reaches_only(server, untagged=None, tagged=()):
    wanted = {(vlan, gateway(vlan)) for vlan in tagged}
    if untagged:
        wanted.add((None, gateway(untagged)))
        assert server.lease().address.startswith(f"10.{untagged}.0.")
    found = server.reached([gateway(vlan) for vlan in SERVED_VLANS], SERVED_VLANS, len(wanted))
    assert found == wanted


@pytest.mark.ci
def test_one_vlan_across_two_switches_isolation_and_a_detach(lab, fabric, new_server):
    servers = [new_server(fabric.leaves[leaf]) for leaf in (0, 1, 0)]
    nodes = [enrol(lab, server) for server in servers]
    for number, server in enumerate(servers, 1):
        server.add_address(f"192.0.2.{number}/24")
    first = servers[0]
    assert not first.pings("192.0.2.2", 1)

    vifs = [attach(lab, node, vlan) for node, vlan in zip(nodes, (150, 150, 151), strict=True)]

    assert first.pings("192.0.2.2")
    assert not first.pings("192.0.2.3", 1)

    lab.detach(nodes[1], vifs[1]).ok()

    assert not first.pings("192.0.2.2", 1)


@pytest.mark.ci
def test_each_target(lab, switch, new_server):
    server = new_server(switch)
    node = enrol(lab, server, target="none")
    attach(lab, node, 100)
    attach(lab, node, 200, tagged=True)

    for target, vlans in (
        ("provisioning", [SERVICE_VLANS["provisioning"]]),
        ("tenant", [100, [200]]),
        ("cleaning", [SERVICE_VLANS["cleaning"]]),
        ("none", []),
    ):
        lab.set_target(node, target)
        assert_reaches_only(server, *vlans)


@pytest.mark.ci
def test_recabling(lab, fabric, new_server):
    old, new = map(new_server, fabric.leaves)
    node = enrol(lab, old)
    attach(lab, node, 100)
    assert_reaches_only(old, 100)

    patch(lab.api, nic_of(lab, node), local_link_connection=link(new.switch, new.switch_port)).ok()

    assert lab.node_network(node, wait="ready")["state"] == "ready"
    assert_reaches_only(new, 100)
    assert_reaches_only(old)


@pytest.mark.ci
def test_a_server_boots_on_one_member_and_runs_on_the_bond(lab, switch):
    members = sorted(fresh_name("p")[:12] for _ in range(2))
    with BondedServer(switch, members) as server:
        properties = {} if switch.makes_bonds else {"switch_bond": switch.add_bond(members)[0]}
        node = bonded_node(lab, switch, members, properties=properties)
        lab.set_target(node, "provisioning")
        # A bond that stays waits for LACP in vain, and then picks for itself a member to use.
        if not switch.makes_bonds:
            server.run("ip", "link", "set", "eth1", "down")
        server.run("ip", "address", "add", "10.10.0.9/24", "dev", "eth0")
        eventually(lambda: server.pings(gateway(SERVICE_VLANS["provisioning"])))
        server.run("ip", "address", "flush", "dev", "eth0")
        server.run("ip", "link", "set", "eth1", "up")
        attach(lab, node, 100)
        tagged = attach(lab, node, 200, tagged=True)

        lab.set_target(node, "tenant")

        server.bond()
        server.add_address("10.100.0.9/24")
        server.add_address("10.200.0.9/24", vlan=200)
        eventually(server.has_lacp)
        for nic in server.NICS:
            server.run("ip", "link", "set", nic, "down")
            assert server.pings(gateway(100))
            assert server.pings(gateway(200))
            server.run("ip", "link", "set", nic, "up")
            eventually(server.has_lacp)

        lab.detach(node, tagged).ok()

        assert not server.pings(gateway(200), 1)
        assert server.pings(gateway(100))


def test_a_static_bond_takes_broadcasts_from_every_member(lab, switch, new_server):
    if not switch.makes_bonds:
        pytest.skip("The operator makes the bond.")
    # Each stands for one NIC of the server.
    nics = [new_server(switch), new_server(switch)]

    attach(lab, bonded_node(lab, switch, [n.switch_port for n in nics], mode="balance-xor"), 100)

    done = threading.Event()
    attach(lab, enrol(lab, listener := new_server(switch)), 100)
    with concurrent.futures.ThreadPoolExecutor(4) as pool:
        heard = [pool.submit(listener.count_frames, nic.mac, done) for nic in nics]
        for nic in nics:
            pool.submit(nic.broadcast, done)
        done.wait(1)
        done.set()
    assert all(each.result() for each in heard)


@pytest.mark.parametrize("fault", ["another bridge", "fail_mode"])
def test_no_vif_is_active_where_its_bridge_passes_no_packet(lab, switch, new_server, fault):
    server = new_server(switch)
    node, port = enrol(lab, server), server.switch_port
    vif = attach(lab, node, 100)
    assert_reaches_only(server, 100)

    switch.ovs.add_bridge("br1")
    try:
        if fault == "another bridge":
            switch.ovs.vsctl("del-port", port, "--", "add-port", "br1", port, "tag=100")
        else:
            switch.ovs.vsctl("set-fail-mode", BRIDGE, "secure")
        eventually(lambda: not server.reached([gateway(100)], []))
        eventually(lambda: lab.vif_state(vif) == "error")
        lab.detach(node, vif).ok()
        assert switch.vlans(port) == CLOSED
        reply = lab.attach(node, fresh_name("vif"), vlan=100)
        assert refusal(reply) == (502, "binding_failed")
        assert "is on the bridge" in reply.error["faultstring"]
    finally:
        switch.ovs.vsctl("del-br", "br1", "--", "del-fail-mode", BRIDGE)


def test_no_frame_of_another_vlan_is_heard_while_a_port_changes(lab, switch, new_server):
    listener, stranger = new_server(switch), new_server(switch)
    node = enrol(lab, listener)
    attach(lab, enrol(lab, stranger), 160)
    done = threading.Event()

    def heard_while(changes):
        done.clear()
        with concurrent.futures.ThreadPoolExecutor(2) as pool:
            pool.submit(stranger.broadcast, done)
            heard = pool.submit(listener.count_frames, stranger.mac, done)
            try:
                changes()
            finally:
                done.set()
        return heard.result()

    def attach_and_detach():
        for _ in range(CHANGES // 4):
            for vif in (attach(lab, node, 100), attach(lab, node, 200, tagged=True)):
                lab.detach(node, vif).ok()

    def clear_and_set():
        switch.set(listener.switch_port, None)
        done.wait(0.5)
        switch.set(listener.switch_port, IDLE_VLAN)

    assert heard_while(attach_and_detach) == 0
    assert heard_while(clear_and_set) > 0


def test_a_nic_that_speaks_on_another_port_is_found(lab, switch, new_server):
    server, given = new_server(switch), switch.add_port()
    node = lab.node(network_interface="switch")
    lab.port(node, address=server.mac, local_link_connection=link(switch, given))
    assert findings(lab, node) == []

    server.reached([gateway(100)], [])

    if switch.makes_bonds:
        # Open vSwitch keeps its MAC table out of the database.
        assert findings(lab, node) == []
    else:
        [finding] = findings(lab, node)
        assert f"is seen on {switch.name} port {server.switch_port}" in finding["detail"]
