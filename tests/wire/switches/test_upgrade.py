"""A database and switches that the last release left are upgraded under running traffic."""

import contextlib

import pytest

from tests.compat import release
from tests.support import servers
from tests.support.fake_switch import CLOSED, IDLE_VLAN
from tests.support.http import eventually
from tests.support.service import deployed
from tests.support.switch_nodes import attach, node_on
from tests.support.wire.fabric import DRIVERS, Fabric, gateway
from tests.support.wire.pinging import pinging
from tests.support.wire.servers import Server
from tests.support.wire.switches import BRIDGE, Switch


def tagging_server(switch, port, server, vlan):
    """Open vSwitch stands in for the server's 802.1Q."""
    switch.cable(port, server, "eth0")
    switch.ovs.vsctl("add-port", BRIDGE, port, f"tag={IDLE_VLAN}")
    server.ovs.vsctl("add-port", BRIDGE, "eth0")
    server.run("ip", "address", "add", f"10.{vlan}.0.9/24", "dev", server.add_vlan(vlan))


@pytest.mark.parametrize("driver", DRIVERS)
def test_ports_are_closed_and_no_packet_is_lost(driver, tmp_path):
    with contextlib.ExitStack() as stack:
        keep = stack.enter_context
        fabric = keep(Fabric(driver))
        leaf = fabric.leaves[0]
        config = {**fabric.config, "database": {"connection": keep(servers.database("sqlite"))}}
        options = {"neutron": False, "mode": "embedded", "database": "sqlite"}
        live, idle, cleaned = (keep(Server(leaf, f"p{number}")) for number in (1, 2, 3))
        tagger = keep(Switch("server"))
        tagging_server(leaf, "p4", tagger, 200)
        for number, server in enumerate((idle, tagger), 1):
            server.run("ip", "address", "add", f"192.0.2.{number}/24", "dev", "eth0")
        live.add_address("10.100.0.9/24")
        cleaned.add_address("10.11.0.9/24")
        with deployed(config, env=release.old_code(tmp_path), **options) as old:
            nodes = [node_on(old.lab, leaf, f"p{number}") for number in (1, 2, 3, 4)]
            old.lab.detach(nodes[1], attach(old.lab, nodes[1], 100)).ok()
            old.lab.set_target(nodes[2], "cleaning")
            attach(old.lab, nodes[0], 100)
            attach(old.lab, nodes[3], 200, tagged=True)
            assert idle.pings("192.0.2.2")
            last = old.api.get("/v1/history").ok()["cursor"]
            for server, vlan in ((live, 100), (cleaned, 11), (tagger, 200)):
                keep(pinging(server, gateway(vlan)))
            old.stop()

        lab = keep(deployed(config, **options)).lab

        wanted = [(100, set()), CLOSED, (11, set()), (None, {200})]
        eventually(lambda: [leaf.vlans(f"p{number}") for number in (1, 2, 3, 4)] == wanted)
        assert leaf.is_isolated("p3")
        assert not idle.pings("192.0.2.2", 1)
        assert lab.api.get("/v1/audit").ok()["findings"] == []
        assert [lab.node_network(node)["state"] for node in nodes] == ["ready"] * 4
        assert [each for each in lab.history(after=last) if each["action"] == "vif_state"] == []
