"""The client on switch nodes, judged by the switch."""

import json

from tests.support.cli import Cli
from tests.support.switch_nodes import node_on


def test_apply_gives_changes_and_drains(lab, switch):
    ports, cli = [switch.add_port() for _ in range(2)], Cli(lab.api.url)
    nodes = [node_on(lab, switch, port, target="none") for port in ports]

    def apply(untagged, *tagged, target="tenant"):
        vifs = [{"vlan": vlan, "tagged": True} for vlan in tagged]
        vifs += [{"vlan": untagged}] if untagged else []
        file = json.dumps({"groups": [{"nodes": nodes, "target": target, "vifs": vifs}]})
        (result,) = set(cli.ok("apply", "-", "-f", "value", "-c", "result", input=file).split())
        (vlans,) = {(native, *sorted(more)) for native, more in map(switch.vlans, ports)}
        return result, vlans

    assert apply(100, 200) == ("changed", (100, 200))
    assert apply(100, 200) == ("unchanged", (100, 200))
    assert apply(200, 100, 201) == ("changed", (200, 100, 201))
    assert apply(None, target="none") == ("changed", (None,))

    cli.ok("move", nodes[0], "tenant")
    cli.ok("attach", nodes[0], "--vlan", "110")
    cli.ok("attach", nodes[0], "--vlan", "111", "--tagged")
    assert switch.vlans(ports[0]) == (110, {111})
    assert cli.ok("list", nodes[0], "-f", "value", "-c", "vlans") == "110\n111 tagged\n"
