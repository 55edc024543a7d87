"""One wire lab and one service serve the whole run."""

import contextlib
import os

import pytest

from tests.support.lab import Lab
from tests.support.processes import merge_config
from tests.support.relay import Relay
from tests.support.service import Service
from tests.support.wire.machine import Machine
from tests.support.wire.neutron import WireNeutron

SERVERS = int(os.environ.get("IRONIC_VIF_WIRE_SERVERS", "2"))


@pytest.fixture(scope="session")
def relay():
    with Relay() as running:
        yield running


@pytest.fixture(scope="session")
def neutron(relay):
    with WireNeutron(relay.url, SERVERS) as running:
        yield running


@pytest.fixture(scope="session")
def service(neutron):
    with Service(neutron.client_config()) as running:
        yield running


@pytest.fixture
def lab(service, neutron, relay):
    with relay.leading_to(service.url):
        yield Lab(service.api, neutron)


@pytest.fixture
def lab_with(neutron, relay, request):
    """Start a service with other options for this test, and return its lab."""

    def start(config):
        service = Service(merge_config(neutron.client_config(), config))
        request.node.started_services = [stack.enter_context(service)]
        stack.enter_context(relay.leading_to(service.url))
        return Lab(service.api, neutron)

    with contextlib.ExitStack() as stack:
        yield start


@pytest.fixture
def machine(lab, neutron):
    enrolled = Machine(lab, neutron.servers[0], neutron.served)
    yield enrolled
    enrolled.remove()
