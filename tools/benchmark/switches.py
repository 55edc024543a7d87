"""VLAN changes on one Open vSwitch switch, by this service and by Ironic's ironic-networking.

The switch is in a network namespace, so this needs root.
"""

import contextlib
import itertools
import json
from typing import NamedTuple

from tests.support.lab import Lab, fresh_mac
from tests.support.peers.ironic import IronicNetworking, adopt
from tests.support.service import Service
from tests.support.wire.switches import BRIDGE, IDLE_VLAN, Switch
from tools.benchmark import traffic
from tools.benchmark.figures import comparison, figure

PORTS = [f"p{number}" for number in range(1, 49)]
SWITCH_ID = fresh_mac()
SAMPLES = 15
REPEATS = 3
SLOW_COMMIT_SECONDS = 2


def _link(switch, port):
    return {"switch_id": SWITCH_ID, "switch_info": switch.name, "port_id": port}


def _tags(switch):
    listed = switch.ovs.vsctl("--format=json", "--columns=name,tag", "list", "port")
    return dict(json.loads(listed)["data"])


def _for_each(switch, ports, words):
    switch.ovs.vsctl(*(word for port in ports for word in ("--", *words(port))))


class OurSide:
    """A change is an attach, which is answered once the port has been read back."""

    # The tag of a closed port.
    IDLE_TAG = 4095

    def __init__(self, service, switch):
        self.service, self._nodes = service, {}
        lab = Lab(service.api)
        for port in PORTS:
            node = self._nodes[port] = lab.node(network_interface="switch")
            lab.port(node, local_link_connection=_link(switch, port))
            lab.set_target(node, "tenant")

    def request(self, port, vlan):
        vif = {"id": f"vif-{port}", "vlan": vlan}
        return traffic.request("POST", f"/v1/nodes/{self._nodes[port]}/vifs", vif)

    def park(self, ports):
        detaches = [traffic.detach(self._nodes[port], f"vif-{port}") for port in ports]
        traffic.all_ok(traffic.send(self.service.url, detaches, len(detaches)))


class IronicSide:
    """Ironic ignores VIFs here. A change is a new ``extra.switchport`` on an active node."""

    IDLE_TAG = IDLE_VLAN

    def __init__(self, service, switch):
        self.service, self._switch, self._nics = service, switch, {}
        lab = Lab(service.api)
        for port in PORTS:
            node = lab.node(network_interface="ironic-networking")
            self._nics[port] = lab.port(node, local_link_connection=_link(switch, port))
            adopt(service.api, node)

    def request(self, port, vlan):
        value = {"mode": "access", "native_vlan": vlan}
        change = {"op": "add", "path": "/extra/switchport", "value": value}
        return traffic.request("PATCH", f"/v1/ports/{self._nics[port]}", [change])

    def park(self, ports):
        _for_each(self._switch, ports, lambda port: ("set", "port", port, f"tag={IDLE_VLAN}"))


class Move(NamedTuple):
    ms: float
    commits: int


class Bench:
    def __init__(self, switch):
        self.switch = switch
        self._vlans = itertools.cycle(range(100, 300))

    def move(self, side, ports):
        """Move these ports from the idle VLAN at once, and check the switch after the answers."""
        vlan = next(self._vlans)
        requests = [side.request(port, vlan) for port in ports]
        before = self.switch.commits()
        answers = traffic.all_ok(traffic.send(side.service.url, requests, len(requests)))
        self._expect(ports, vlan)
        commits = self.switch.commits() - before
        side.park(ports)
        self._expect(ports, side.IDLE_TAG)
        return Move(1000 * traffic.seconds(answers), commits)

    def in_turn(self, sides, ports, rounds):
        """Each side's milliseconds, after a round to warm up."""
        moves = [[self.move(side, ports).ms for side in sides] for _ in range(1 + rounds)]
        return [list(times) for times in zip(*moves[1:], strict=True)]

    def _expect(self, ports, vlan):
        tags = _tags(self.switch)
        if wrong := {port: tags[port] for port in ports if tags[port] != vlan}:
            raise RuntimeError(f"These ports should be on VLAN {vlan}: {wrong}")


@contextlib.contextmanager
def _switch():
    with Switch("leaf1") as switch:
        _for_each(
            switch,
            PORTS,
            lambda port: (
                *("add-port", BRIDGE, port, f"tag={IDLE_VLAN}"),
                *("--", "set", "interface", port, "type=internal"),
            ),
        )
        yield switch


def _ours(switch, driver):
    # The sides share the ports, so each would take the others' changes for drift.
    return Service({**switch.section(driver), "switch": {"check_interval": 0}})


def switches(size):
    """VLAN changes on Open vSwitch, beside ironic-networking. Needs root."""
    with (
        _switch() as switch,
        _ours(switch, "generic-switch") as by_ssh,
        _ours(switch, "ovsdb") as by_ovsdb,
        IronicNetworking(switch.ssh, SWITCH_ID) as ironic,
    ):
        bench = Bench(switch)
        sides = OurSide(by_ssh, switch), OurSide(by_ovsdb, switch), IronicSide(ironic, switch)
        for name, ports, rounds in (
            ("one change", PORTS[:1], SAMPLES),
            (f"{len(PORTS)} ports at once", PORTS, REPEATS),
        ):
            ssh, ovsdb, theirs = bench.in_turn(sides, ports, size(rounds))
            yield comparison(f"{name} over SSH, ms", ssh, theirs, less_is_better=True)
            yield figure(f"{name} over OVSDB, ms", ovsdb)
        with switch.committing_in(SLOW_COMMIT_SECONDS):
            moves = [bench.move(sides[0], PORTS) for _ in range(size(REPEATS))]
        name = f"{len(PORTS)} ports at {SLOW_COMMIT_SECONDS} s a commit"
        yield figure(f"{name}, ms", [each.ms for each in moves])
        yield figure(f"{name}, most commits", max(each.commits for each in moves), at_most=3)
