import pytest

from tests.support.cli import Cli


@pytest.fixture
def cli(service, shared_neutron):
    return Cli(service.url, OS_NETWORK_ENDPOINT_OVERRIDE=shared_neutron.url)
