"""Switch nodes in a rack of their own, judged by the fake switch."""

import json

from tests.support.cli import Cli
from tests.support.fake_switch import SWITCH_OPTIONS
from tests.support.http import eventually, query
from tests.support.lab import fresh_name
from tests.support.processes import merge_config
from tests.support.switch_nodes import node_on

ALLOWED = "10,100-299,999"
# After a crash, nothing is written to a switch for longer than its timeout.
SHORT_TIMEOUT = {"timeout": 4}


def config(switch, **options):
    quick = {"switch": {"check_interval": 0.2}, "conductor": {"poll_interval": 0.2}}
    return merge_config(SWITCH_OPTIONS, quick, switch.section(allowed_vlans=ALLOWED, **options))


def put(lab, node, headers=None, dry_run=None, **body):
    return lab.api.put(query(f"/v1/nodes/{node}/network", dry_run=dry_run), body, headers=headers)


def give(lab, node, **body):
    """Assert that the node gets ready, and return its network."""
    assert (reply := put(lab, node, **body)).status == 202, reply.text
    network = lab.node_network(node, wait="ready")
    assert network["state"] == "ready", network
    return network


def vif(vlan, **keys):
    return {"id": fresh_name("vif"), "vlan": vlan, **keys}


class Rack:
    def __init__(self, lab, switch):
        self.lab, self.switch, self.name = lab, switch, fresh_name("rack")
        self.cli = Cli(lab.api.url)
        # By the name of each node.
        self.ports = {}

    def add(self, count=1, nics=1, **fields):
        """Returns the names of the new nodes, once their switch ports have been read."""
        names = [f"{self.name}-{len(self.ports) + number}" for number in range(count)]
        for name in names:
            ports = self.ports[name] = [self.switch.add_port() for _ in range(nics)]
            mine = {"name": name, "extra": {"rack": self.name}, "target": "none"}
            node_on(self.lab, self.switch, *ports, **mine, **fields)
        eventually(lambda: ports[-1] in self._read_ports())
        return names

    def _read_ports(self):
        ports = self.lab.api.get(f"/v1/switches/{self.switch.name}").ok()["ports"]
        return {each["port_id"] for each in ports if each["seen"]}

    def file(self, **group):
        selector = {} if group.keys() & {"nodes", "lessee"} else {"rack": self.name}
        return json.dumps({"groups": [{**selector, **group}]}, indent=1)

    def apply(self, *flags, status=0, **group):
        done = self.cli("apply", "-", "-f", "json", *flags, input=self.file(**group))
        assert done.returncode == status, done.stdout + done.stderr
        return json.loads(done.stdout)

    def lease(self, lessee, vlan):
        for node in self.ports:
            give(self.lab, node, lessee=lessee, target="tenant", vifs=[vif(vlan)])

    def wire(self, node):
        return [self.switch.vlans(port) for port in self.ports[node]]

    def rows(self):
        found = self.lab.api.get(query("/v1/fleet", rack=self.name, detail=True)).ok()["nodes"]
        return {row["name"]: row for row in found}
