"""The switches that the service drives itself: their faults, and a node judged by them."""

import contextlib
import math
import time

from tests.support.fake_switch import (
    IDLE_VLAN,
    SERVICE_VLANS,
    SWITCH_OPTIONS,
    UPLINK,
    UPLINK_VLANS,
    FakeSwitch,
)
from tests.support.processes import merge_config

TIMEOUT = 4
# The service relies on no write landing later than one and a half times the timeout.
LONGEST_HANG = 1.3 * TIMEOUT
FACTORY_VLAN = 1
# How long the service may take to find a reboot: it may follow an outage and a change of writer.
REBOOT_NOTICE_SECONDS = 30


class FaultySwitch(FakeSwitch):
    """Each fault is a method that takes a source of chance, and returns when the fault is over."""

    def __init__(self):
        super().__init__()
        self.refused_at = self.rebooted_at = 0

    def hang(self, chance):
        self.open.clear()
        time.sleep(chance.uniform(TIMEOUT, LONGEST_HANG))
        self.open.set()
        # The writes that hung must land before another hang can hold them too.
        time.sleep(0.5)

    def refuse(self, chance):
        ports = [name for name in self.ports if name != UPLINK]
        self.refused_at = math.inf
        self.refused = chance.sample(ports, len(ports) // 2)
        time.sleep(chance.uniform(1, 3))
        self.refused, self.refused_at = (), time.time()

    def hang_up(self, chance):
        self.drop_after = chance.randint(0, 2)
        time.sleep(3)
        self.drop_after = None

    def go_out(self, chance):
        self.down = True
        time.sleep(chance.uniform(0.5, 5))
        self.down = False

    def reboot(self, chance):
        self.down, self.rebooted_at = True, math.inf
        self.reboot_empty()
        self.go_out(chance)
        self.rebooted_at = time.time()


class Switches:
    def __init__(self, members, timeout):
        self.members, self.env = members, members[0].env
        sections = (each.section(timeout=timeout) for each in members)
        self.config = merge_config(SWITCH_OPTIONS, *sections)

    def of(self, link):
        return next(each for each in self.members if each.name == link["switch_info"])

    def new_link(self, number):
        switch = self.members[number]
        return {"switch_info": switch.name, "port_id": switch.add_port()}

    def wait_until_reboots_are_known(self):
        last = max(each.rebooted_at for each in self.members)
        time.sleep(max(last + REBOOT_NOTICE_SECONDS - time.time(), 0))


@contextlib.contextmanager
def running(count, timeout=TIMEOUT):
    with contextlib.ExitStack() as stack:
        yield Switches([stack.enter_context(FaultySwitch()) for _ in range(count)], timeout)


class DirectWire:
    """As `Wire`, for a `switch` node. A network is a VLAN, and whether it is tagged."""

    def __init__(self, switches, beliefs):
        self._beliefs = beliefs
        self._switches = {link["port_id"]: switches.of(link) for link in beliefs.cables}
        self.excused = 0

    def network_of(self, vif):
        if vif["purpose"] != "tenant":
            return SERVICE_VLANS[vif["purpose"]], False
        asked = self._beliefs.fields[vif["id"]]
        return asked["vlan"], asked["tagged"]

    def differences(self, wanted):
        found = []
        for name, switch in self._switches.items():
            networks = {network for link, network in wanted if link["port_id"] == name}
            carried, uplink = self._carried(name), switch.ports[UPLINK]
            unlinked = sorted(vlan for vlan, _ in networks if not uplink.carries(vlan))
            if carried == networks and not unlinked:
                continue
            if carried <= networks and time.time() < switch.rebooted_at + REBOOT_NOTICE_SECONDS:
                self.excused += 1
            elif carried != networks:
                found.append(f"{name} carries {sorted(carried)}, not {sorted(networks)}")
            else:
                found.append(f"the uplink of {switch.name} lacks {unlinked}")
        return found + [
            f"the uplink of {switch.name} has lost a VLAN of others"
            for switch in set(self._switches.values())
            if not switch.ports[UPLINK].tagged >= UPLINK_VLANS
        ]

    def traces_of(self, vif):
        vlan = self._beliefs.fields[vif]["vlan"]
        return [
            f"{name} carries VLAN {vlan}"
            for name, switch in self._switches.items()
            if switch.ports[name].carries(vlan)
        ]

    def failed_since(self, moment):
        return any(max(s.refused_at, s.rebooted_at) >= moment for s in self._switches.values())

    def _carried(self, name):
        state = self._switches[name].ports[name]
        untagged = (
            [] if state.native in (None, IDLE_VLAN, FACTORY_VLAN) else [(state.native, False)]
        )
        return {*untagged, *((vlan, True) for vlan in state.tagged)}
