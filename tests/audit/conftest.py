"""A service of the audit's own: it has no sweep and no events, so faults stay until repaired."""

import pytest

from tests.conftest import DEPLOYMENT
from tests.support.fake_neutron import FakeNeutron
from tests.support.lab import Lab
from tests.support.processes import merge_config
from tests.support.service import Service, neutron_config

OPTIONS = {"conductor": {"sweep_interval": 0, "poll_interval": 0.1}}


@pytest.fixture(scope="package")
def deaf_service():
    with FakeNeutron() as fake:
        config = merge_config(neutron_config(fake.url), OPTIONS)
        with Service(config, **DEPLOYMENT) as running:
            running.neutron = fake
            yield running


@pytest.fixture
def lab(deaf_service):
    deaf_service.neutron.reset()
    yield Lab(deaf_service.api, deaf_service.neutron)
    deaf_service.neutron.reset()
