"""A node tours the networks of a real Neutron, and is never on two."""

import concurrent.futures
import contextlib
import json
import threading

import pytest

from tests.support.fake_neutron.binding import is_bound
from tests.support.http import eventually

TOUR = ("provisioning", "tenant", "provisioning", "tenant", "cleaning", "none")
QUICK_RECOVERY = {"conductor": {"lease_timeout": 2, "poll_interval": 1}}


@pytest.fixture(scope="module")
def service(deploy):
    with deploy(QUICK_RECOVERY) as running:
        yield running


@contextlib.contextmanager
def watching(lab, node):
    """Yield a set that gathers each combination of networks the node is seen on."""
    seen, done = set(), threading.Event()

    def watch():
        while not done.wait(0.1):
            ports = lab.neutron_ports(host=node)
            seen.add(frozenset(port["network_id"] for port in ports if is_bound(port)))

    with concurrent.futures.ThreadPoolExecutor() as pool:
        watcher = pool.submit(watch)
        try:
            yield seen
        finally:
            done.set()
        watcher.result()


class Tour:
    """A node with a NIC, a bond and a VIF on each."""

    def __init__(self, lab, neutron, switch):
        self.lab = lab
        self.node = node = lab.node()
        bond = lab.group(node, mode="802.3ad")
        for number, group in enumerate([None, bond, bond]):
            link = lab.link(port_id=f"{switch}:{number}")
            lab.port(node, portgroup_uuid=group, local_link_connection=link)
        self.networks = {**neutron.networks, "tenant": lab.network()}
        self.vifs = sorted(lab.vif(network_id=self.networks["tenant"]) for _ in range(2))
        for vif in self.vifs:
            lab.attach(node, vif).ok()
        neutron.wait_for_agent(node)

    def run(self, move):
        with watching(self.lab, self.node) as seen:
            for target in TOUR:
                move(target)
                self._assert_on(target)
        assert {len(networks) for networks in seen} == {0, 1}

    def is_binding(self, target):
        ports = self.lab.neutron_ports(host=self.node, network_id=self.networks[target])
        return any(port["binding:profile"].get("local_link_information") for port in ports)

    def _facts(self, network):
        return json.dumps([network, self.lab.neutron_ports(host=self.node)], indent=1)

    def _assert_on(self, target):
        lab = self.lab
        network = lab.node_network(self.node, wait="ready")
        assert (network["target"], network["state"]) == (target, "ready"), self._facts(network)
        bound = [port for port in lab.neutron_ports(host=self.node) if is_bound(port)]
        assert {(port["network_id"], port["status"]) for port in bound} == (
            set() if target == "none" else {(self.networks[target], "ACTIVE")}
        )
        if target == "tenant":
            assert sorted(port["id"] for port in bound) == self.vifs
        assert sorted(lab.vifs(self.node)) == self.vifs
        temporary = lab.neutron_ports(
            network_id=[self.networks["provisioning"], self.networks["cleaning"]]
        )
        assert [port for port in temporary if port not in bound] == []


def test_with_events(lab, neutron):
    tour = Tour(lab, neutron, "late:0.3")
    tour.run(lambda target: lab.set_target(tour.node, target, wait=False))


def test_with_every_event_lost(lab, neutron, relay):
    tour = Tour(lab, neutron, "late:0.3")
    with relay.losing_events():
        tour.run(lambda target: lab.set_target(tour.node, target, wait=False))


def test_with_a_kill_in_each_move(service, lab, neutron):
    tour = Tour(lab, neutron, "slow:0.5")
    # A kill loses the reply to an unbind, and the move waits until that can no longer land.
    service.restart({"neutron": {"switch_timeout": 10, "late_write_timeout": 10}})

    def move_and_die(target):
        lab.set_target(tour.node, target, wait=False)
        # Leaving the last network is quick, so that move dies at its start.
        if target != "none":
            eventually(lambda: tour.is_binding(target))
        service.kill()
        service.start()

    tour.run(move_and_die)
