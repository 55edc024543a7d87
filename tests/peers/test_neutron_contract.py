"""The fake Neutron's contract, run on the real one."""

import contextlib
import uuid

import pytest

from tests.contract.site import Site
from tests.contract.test_neutron import *  # noqa: F403
from tests.support.lab import PHYSNET

pytestmark = pytest.mark.ci


class KeystoneSite(Site):
    def without_admin(self):
        keystone = self.neutron.keystone
        client = keystone.client(self.neutron.url, keystone.notifier_user, version=None)
        return contextlib.closing(client)


@pytest.fixture(scope="module")
def site(neutron, relay):
    hosts = [str(uuid.uuid4()) for _ in range(2)]
    relay.ports = [{"uuid": host, "node_uuid": host, "physical_network": PHYSNET} for host in hosts]
    neutron.wait_for_agent(*hosts)
    yield KeystoneSite(neutron, relay, hosts)
    relay.ports = []
