"""Fixtures for tests that drive the service over HTTP."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor

import hypothesis
import pytest

from tests.support import bounds, forking
from tests.support.fake_neutron import FakeNeutron
from tests.support.lab import Lab
from tests.support.service import DEPLOYMENT, Service, deployed, neutron_config

LOG_TAIL_BYTES = 8000

hypothesis.settings.register_profile(
    "repeatable",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[
        hypothesis.HealthCheck.too_slow,
        hypothesis.HealthCheck.function_scoped_fixture,
    ],
)
hypothesis.settings.load_profile("repeatable")
bounds.limit_open_files()
forking.enable()


@pytest.hookimpl(wrapper=True, optionalhook=True)
def pytest_xdist_auto_num_workers():
    """One more than the cores, as many tests wait for a timer of the service."""
    workers = yield
    return workers if "PYTEST_XDIST_AUTO_NUM_WORKERS" in os.environ else workers + 1


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Show the end of each service's log beside a failure."""
    report = yield
    if report.failed:
        fixtures = list(getattr(item, "funcargs", {}).values())
        for fixture in [*fixtures, *getattr(item, "started_services", ())]:
            if isinstance(fixture, Service):
                report.sections.extend(
                    (f"Log of {process.name}", process.log()[-LOG_TAIL_BYTES:])
                    for process in fixture.processes
                )
    return report


@pytest.fixture(scope="session")
def shared_neutron():
    with FakeNeutron() as fake:
        yield fake


@pytest.fixture(scope="session")
def service(shared_neutron):
    """The service that tests share. Never stop it or expect it empty."""
    with Service(neutron_config(shared_neutron.url), **DEPLOYMENT) as running:
        shared_neutron.configure(notify=running.url)
        yield running


@pytest.fixture
def neutron(shared_neutron, service):
    """The Neutron of ``service``, with no faults and no records."""
    shared_neutron.reset(notify=service.url)
    yield shared_neutron
    shared_neutron.reset(notify=service.url)


@pytest.fixture
def api(service):
    return service.api


@pytest.fixture
def lab(api, neutron):
    return Lab(api, neutron)


@pytest.fixture
def background():
    """Runs a request that is expected to block; gives its future."""
    with ThreadPoolExecutor(80) as pool:
        yield pool.submit


@pytest.fixture
def start_service(request):
    """Start a service for this test alone; it takes the arguments of ``deployed``."""
    request.node.started_services = []
    with contextlib.ExitStack() as stack:

        def start(config=None, **options):
            started = stack.enter_context(deployed(config, **options))
            request.node.started_services.append(started)
            return started

        yield start


@pytest.fixture
def bounded(request, start_service):
    """For a test with many clients: its own services are killed if they take too much."""
    services = request.node.started_services

    def family():
        return [each for s in services for process in s.processes for each in process.family()]

    with bounds.Watchdog(family):
        yield
