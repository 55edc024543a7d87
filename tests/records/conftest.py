import pytest

from tests.support.cli import Cli
from tests.support.fake_switch import SWITCH_OPTIONS, FakeSwitch


@pytest.fixture
def cli(service):
    return Cli(service.url)


@pytest.fixture
def switched(start_service):
    """A service without Neutron, with a fake switch as its ``switch``."""
    with FakeSwitch() as fake:
        service = start_service({**SWITCH_OPTIONS, **fake.section()}, neutron=False, env=fake.env)
        service.switch = fake
        yield service
