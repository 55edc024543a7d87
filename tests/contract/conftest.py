import pytest

from tests.contract.site import Site
from tests.support.fake_neutron import FakeNeutron
from tests.support.relay import Relay


@pytest.fixture(scope="module")
def site():
    with FakeNeutron() as neutron, Relay() as relay:
        neutron.configure(notify=relay.url)
        yield Site(neutron, relay, hosts=("host-a", "host-b"))
