"""The fake Neutron's contract, run on Neutron with OVN."""

import pytest

from tests.contract.test_ovn import TestOvn  # noqa: F401
from tests.peers.test_generic_switch_contract import GenericSwitchSite
from tests.support.peers.ovn import OvnNeutron
from tests.support.relay import Relay


class OvnSite(GenericSwitchSite):
    def gateway(self):
        return self.neutron.gateway()


@pytest.fixture(scope="module")
def site():
    with Relay() as relay, OvnNeutron(relay.url) as neutron:
        yield OvnSite(neutron, relay, hosts=("host-a", "host-b"))
