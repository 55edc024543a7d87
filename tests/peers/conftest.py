"""One Keystone, one Neutron and one Nova serve the whole run."""

import concurrent.futures
import contextlib

import pytest

from tests.support.lab import Lab
from tests.support.peers import environments
from tests.support.peers.keystone import Keystone
from tests.support.peers.neutron import Neutron
from tests.support.peers.nova import Nova
from tests.support.processes import merge_config
from tests.support.relay import Relay
from tests.support.service import Service


@pytest.fixture(scope="session")
def relay():
    with Relay() as running:
        yield running


@pytest.fixture(scope="session")
def cloud(relay):
    """Keystone and Neutron, whose slow set-ups run side by side."""
    keystone = Keystone()
    neutron = Neutron(relay.url, keystone)
    with contextlib.closing(keystone), contextlib.closing(neutron):
        with concurrent.futures.ThreadPoolExecutor() as pool:
            jobs = [pool.submit(keystone.start), pool.submit(neutron.prepare)]
        for job in jobs:
            job.result()
        # Neutron discovers the API once, as it starts, and with no token.
        with Service(keystone.middleware_config()) as first, relay.leading_to(first.url):
            neutron.start()
        keystone.register("network", neutron.url)
        yield keystone, neutron


@pytest.fixture(scope="session")
def keystone(cloud):
    return cloud[0]


@pytest.fixture(scope="session")
def neutron(cloud):
    return cloud[1]


@pytest.fixture(scope="session")
def nova():
    with Nova() as running:
        yield running


@pytest.fixture(scope="session")
def clients():
    """The bin directory of the stock clients, and of ours as their plug-in."""
    return environments.install("tempest", environments.THIS_PROJECT) / "bin"


@pytest.fixture(scope="session")
def deploy(keystone, neutron, relay):
    """A context manager: a service that Neutron talks to, with a ``lab``.

    With ``secure``, it checks tokens, and its ``api`` is a system admin's.
    """

    @contextlib.contextmanager
    def running(config=None, *, secure=False, **options):
        tokens = keystone.middleware_config() if secure else None
        config = merge_config(neutron.client_config(), tokens, config)
        with Service(config, **options) as service, relay.leading_to(service.url):
            if secure:
                service.api = keystone.client(service.url, keystone.admin, system=True)
            service.lab = Lab(service.api, neutron)
            keystone.register("baremetal", service.url)
            yield service

    return running


@pytest.fixture
def lab(service):
    """Each module defines its own ``service``."""
    return service.lab


@pytest.fixture
def api(service):
    return service.api
