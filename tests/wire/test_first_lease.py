"""How many first DHCP requests are answered. With ``-s`` it prints the counts.

``IRONIC_VIF_WIRE_MOVES`` sets the number of tries, which all the servers share.
``IRONIC_VIF_WIRE_SETTLE_TIME`` sets ``[neutron] dhcp_settle_time``.
"""

import concurrent.futures
import os

import pytest

from tests.support.http import eventually
from tests.support.wire.machine import Machine

MOVES = int(os.environ.get("IRONIC_VIF_WIRE_MOVES", "4"))


@pytest.fixture
def lab(lab_with):
    settle_time = os.environ.get("IRONIC_VIF_WIRE_SETTLE_TIME")
    return lab_with({"neutron": {"dhcp_settle_time": settle_time}})


def count_answers(lab, neutron, title, move):
    """``move(machine, number)`` returns at the moment that a machine is ready.

    Each machine must get its port's address, if only by asking again.
    """
    machines = [Machine(lab, server, neutron.served) for server in neutron.servers]

    def run(first):
        machine, answered = machines[first], 0
        try:
            for number, _ in enumerate(range(first, MOVES, len(machines))):
                move(machine, number)
                lease = machine.server.lease()
                answered += bool(lease)
                assert (lease or eventually(machine.server.lease, 60)).address == machine.address()
        finally:
            machine.remove()
        return answered

    with concurrent.futures.ThreadPoolExecutor(len(machines)) as pool:
        answered = sum(pool.map(run, range(len(machines))))
    print(f"\n{title}: {answered} of {MOVES} first requests got the port's address")
    return answered


@pytest.mark.ci
def test_on_service_networks(lab, neutron):
    def move(machine, number):
        lab.set_target(machine.node, ("provisioning", "cleaning")[number % 2])

    assert count_answers(lab, neutron, "Service networks", move) == MOVES


@pytest.mark.parametrize("device_owner", ["compute:nova", ""], ids=["owned", "unowned"])
def test_on_a_port_made_just_before_its_attach(lab, neutron, device_owner):
    def move(machine, number):
        lab.set_target(machine.node, "tenant")
        machine.delete_vifs()
        vif = lab.vif(network_id=neutron.networks["blue"], device_owner=device_owner)
        lab.attach(machine.node, vif).ok()

    # Neutron promises nothing for the first request here, so its share is only a figure.
    count_answers(lab, neutron, f"Tenant VIFs with the device_owner {device_owner!r}", move)
