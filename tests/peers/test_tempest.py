"""Ironic's own API tests, unmodified, with Keystone in front of both services."""

import pathlib

import pytest

from tests.support.peers import tempest

NAMES = pathlib.Path(__file__).with_name("tempest-tests.txt").read_text().split()


@pytest.fixture(scope="module")
def service(deploy):
    with deploy(secure=True) as running:
        yield running


@pytest.fixture(scope="module")
def problems(request, service, keystone):
    """One run of Tempest serves all the tests that were selected."""
    selected = [item for item in request.session.items if item.module is request.module]
    return tempest.run(keystone, [item.callspec.params["name"] for item in selected])


@pytest.mark.parametrize(
    "name", [pytest.param(name, marks=pytest.mark.ci if "vif" in name else ()) for name in NAMES]
)
def test_tempest(problems, name):
    if problems[name] is not None:
        pytest.fail(problems[name], pytrace=False)
