"""One service with two projects, a third that is only a name, and a fake switch."""

import pytest

from tests.tenants.site import Site

CONFIG = {"conductor": {"networks_per_project": -1}}


@pytest.fixture(scope="package")
def site():
    with Site(CONFIG) as running:
        yield running


@pytest.fixture
def service(site):
    return site.service


@pytest.fixture
def root(site):
    return site.lab("system-admin")


@pytest.fixture
def blue(site):
    return site.lab("blue-manager")


@pytest.fixture
def red(site):
    return site.lab("red-manager")
