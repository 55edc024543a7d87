import concurrent.futures
import contextlib

import pytest

from tests.contract.site import Site
from tests.support.fake_neutron import FakeNeutron
from tests.support.relay import Relay


class FakeSite(Site):
    """The peers have sites with the same methods."""

    def commands(self, link):
        actions = [action for action, _ in self.neutron.switch.commands(link)]
        return [action for action in actions if action in ("plug", "unplug")]

    def tags(self, link):
        return set(self.neutron.switch.carries(link).tagged)

    @contextlib.contextmanager
    def refusing(self):
        self.neutron.switch.refuse(None, None, times=None)
        try:
            yield
        finally:
            self.neutron.clear_faults()

    @contextlib.contextmanager
    def lagging(self, link, request, *arguments):
        """Send a request whose switch command lands only after the block."""
        held = self.neutron.switch.hold(link, None)
        with concurrent.futures.ThreadPoolExecutor() as pool:
            sent = pool.submit(request, *arguments)
            try:
                held.wait()
                yield
            finally:
                held.release()
        sent.result()

    @contextlib.contextmanager
    def gateway(self):
        self.neutron.configure(gateway=True)
        try:
            yield
        finally:
            self.neutron.configure(gateway=False)

    @contextlib.contextmanager
    def without_admin(self):
        self.neutron.configure(hide_provider=True)
        try:
            yield self.api
        finally:
            self.neutron.configure(hide_provider=False)


@pytest.fixture(scope="module")
def site():
    with FakeNeutron() as neutron, Relay() as relay:
        neutron.configure(notify=relay.url)
        yield FakeSite(neutron, relay, hosts=("host-a", "host-b"))
