"""A service of the audit's own: it has no sweep and no events, so faults stay until repaired."""

import pytest

from tests.support.lab import Lab
from tests.support.service import deployed

OPTIONS = {"conductor": {"sweep_interval": 0, "poll_interval": 0.1}}


@pytest.fixture(scope="package")
def deaf_service():
    with deployed(OPTIONS, events=False) as running:
        yield running


@pytest.fixture
def lab(deaf_service):
    deaf_service.neutron.reset()
    yield Lab(deaf_service.api, deaf_service.neutron)
    deaf_service.neutron.reset()
