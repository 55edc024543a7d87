"""The client's view of switches."""

from tests.support.cli import Cli
from tests.support.switch_nodes import attach, node_on


def test_list_and_show(lab, switch, switch_service):
    cli, port = Cli(switch_service.url), switch.add_port()
    node = node_on(lab, switch, port, name=f"on-{port}")
    attach(lab, node, 100)
    attach(lab, node, 200, tagged=True)

    [listed] = cli.rows("switch", "list")
    lines = cli.ok("switch", "show", switch.name, "-f", "value").splitlines()

    assert (listed["name"], listed["reachable"]) == (switch.name, True)
    [line] = [each for each in lines if each.startswith(port)]
    assert f"on-{port}" in line
    assert line.count("100, tagged 200") == 2
