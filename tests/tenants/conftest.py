"""One service with HTTP Basic users of two projects, a fake Neutron and a fake switch."""

import pytest

from tests.tenants.site import Site


@pytest.fixture(scope="package")
def site():
    with Site() as running:
        yield running


@pytest.fixture
def service(site):
    return site.service


@pytest.fixture
def root(site):
    return site.lab("system-admin")


@pytest.fixture
def blue(site):
    return site.lab("blue-admin")


@pytest.fixture
def red(site):
    return site.lab("red-admin")
