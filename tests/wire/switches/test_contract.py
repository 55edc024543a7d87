"""The tests that the fake switch passes, on Open vSwitch through each driver."""

from tests.switches.test_contract import *  # noqa: F403
