"""One service with a fake switch and a fake Neutron."""

import pytest

from tests.handover import racks
from tests.support.fake_switch import FakeSwitch
from tests.support.service import deployed


@pytest.fixture(scope="package")
def switch():
    with FakeSwitch() as fake:
        yield fake


@pytest.fixture(scope="package")
def service(switch):
    with deployed(racks.config(switch), env=switch.env) as running:
        yield running


@pytest.fixture
def lab(service):
    return service.lab


@pytest.fixture
def rack(lab, switch):
    yield racks.Rack(lab, switch)
    switch.deaf = switch.refused = ()
    switch.open.set()
