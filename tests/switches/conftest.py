"""One service without Neutron serves these tests, with a fake switch that they share."""

import contextlib

import pytest

from tests.support.fake_switch import SWITCH_OPTIONS, FakeSwitch
from tests.support.processes import merge_config
from tests.support.service import deployed

QUICK = merge_config(
    SWITCH_OPTIONS, {"switch": {"check_interval": 0.2}, "conductor": {"poll_interval": 0.2}}
)


@pytest.fixture(scope="package")
def switch():
    with FakeSwitch() as fake:
        yield fake


@pytest.fixture(scope="package")
def switch_service(switch):
    config = {**QUICK, **switch.section(allowed_vlans="10,100-299,999")}
    with deployed(config, neutron=False, env=switch.env) as running:
        yield running


@pytest.fixture
def lab(switch_service):
    return switch_service.lab


@pytest.fixture
def own_switches(start_service):
    """Start a service with a fake switch for each dict of options. Returns it and the switches."""
    with contextlib.ExitStack() as stack:

        def start(*sections, config=None, **options):
            fakes = [stack.enter_context(FakeSwitch()) for _ in sections]
            config = merge_config(QUICK, config)
            for fake, section in zip(fakes, sections, strict=True):
                config |= fake.section(**section)
            return start_service(config, **{"neutron": False, **options}, env=fakes[0].env), *fakes

        yield start
