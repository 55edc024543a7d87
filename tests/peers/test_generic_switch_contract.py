"""The fake Neutron's contract, run on Neutron with networking-generic-switch."""

import concurrent.futures
import contextlib
import re

import pytest

from tests.contract import test_generic_switch
from tests.contract.site import Site
from tests.contract.test_generic_switch import *  # noqa: F403
from tests.support.http import eventually
from tests.support.peers.generic_switch import GenericSwitchNeutron
from tests.support.relay import Relay

# Long enough for a test's other requests to overtake the command.
LAG_SECONDS = 8
ACTIONS = {"plug": "plug", "set": "plug", "delete": "unplug"}
OVERLAYS = {
    "ml2": {
        "mechanism_drivers": "baremetal-l2vni,genericswitch",
        "type_drivers": "flat,vlan,vxlan,geneve",
    },
    "ml2_type_vxlan": {"vni_ranges": "5000:5999"},
    "ml2_type_geneve": {"vni_ranges": "6000:6999"},
    "baremetal_l2vni": {"create_localnet_ports": False},
}


class GenericSwitchSite(Site):
    def commands(self, link):
        verbs = [line.split()[0] for line in self.neutron.commands(link["port_id"])]
        return [ACTIONS[verb] for verb in verbs if verb in ACTIONS]

    def tags(self, link):
        tags = set()
        for line in self.neutron.commands(link["port_id"]):
            if found := re.match(r"(add|remove) network (\d+)", line):
                (tags.add if found[1] == "add" else tags.discard)(int(found[2]))
        return tags

    @contextlib.contextmanager
    def refusing(self):
        with self.neutron.switch_that(refuses=True):
            yield
        # A command that still lags would be refused too, until another has read the steering.
        self.bound_vif()

    @contextlib.contextmanager
    def lagging(self, link, request, *arguments):
        def begun():
            return len(re.findall(rf"(switch port|Unplugging port) {link['port_id']}", log()))

        log = self.neutron.log
        before = begun()
        with concurrent.futures.ThreadPoolExecutor() as pool:
            with self.neutron.switch_that(takes=LAG_SECONDS):
                sent = pool.submit(request, *arguments)
                eventually(lambda: begun() > before)
                # The driver logs just before it looks up its delay.
                concurrent.futures.wait([sent], 0.5)
            yield
        sent.result()


@pytest.fixture(scope="module")
def site():
    config = {"DEFAULT": {"default_log_levels": "networking_generic_switch=DEBUG"}}
    with Relay() as relay, GenericSwitchNeutron(relay.url, config=config) as neutron:
        yield GenericSwitchSite(neutron, relay, hosts=("host-a", "host-b"))


class TestOverlays(test_generic_switch.TestOverlays):
    @pytest.fixture(scope="class")
    @classmethod
    def site(cls):
        """A Neutron of its own: with the driver that allocates VLANs, other contracts fail."""
        with Relay() as relay, GenericSwitchNeutron(relay.url, config=OVERLAYS) as neutron:
            yield GenericSwitchSite(neutron, relay, hosts=("host-a", "host-b"))
