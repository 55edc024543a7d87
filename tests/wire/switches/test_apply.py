"""A wrong file, or one that changes only what a server is told, costs no packet."""

import json

import pytest

from tests.handover.wrong_files import wrong_vifs
from tests.support.cli import Cli
from tests.support.fake_switch import SERVICE_VLANS
from tests.support.switch_nodes import attach, node_on
from tests.support.wire.pinging import pinging

pytestmark = pytest.mark.ci


def test_no_packet_is_lost(lab, fabric, new_server):
    servers = [new_server(leaf) for leaf in fabric.leaves[:2]]
    node, other = (node_on(lab, each.switch, each.switch_port) for each in servers)
    for number, server in enumerate(servers, 1):
        server.add_address(f"192.0.2.{number}/24")
    attach(lab, node, 150)
    taken = attach(lab, other, 150)

    def apply(vifs):
        file = {"groups": [{"nodes": node, "target": "tenant", "vifs": vifs}]}
        return Cli(lab.api.url)("apply", "-", input=json.dumps(file))

    with pinging(servers[0], "192.0.2.2"):
        for vifs, cause in wrong_vifs(taken, SERVICE_VLANS["provisioning"]):
            done = apply(vifs)
            assert (done.returncode, cause in done.stderr) == (1, True), done.stderr
        assert apply([{"vlan": 150, "dns": ["192.0.2.53"]}]).returncode == 0

    assert lab.node_network(node)["vifs"][0]["vif"]["dns"] == ["192.0.2.53"]
    assert apply([{"vlan": 151}]).returncode == 0
    assert not servers[0].pings("192.0.2.2", 1)
