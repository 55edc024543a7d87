"""The conductors, each the service's own Manager, and their crashes and pauses."""

import types

import greenlet

from ironic_vif.conductor.manager import Manager
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.rpc.messages import Reply
from tests.simulation.clock import Died, Process, current_process

# The longer ones outlast a lease.
PAUSES = [1, 3, 5, 6]
RESTARTS = [0.5, 2, 6, 12]
NO_DOCTOR = types.SimpleNamespace(start=lambda: None, run=list)


class Transport:
    """A call is made on the endpoint itself, which is None until its server has started."""

    endpoint = None

    def server(self, topic, endpoint):
        return types.SimpleNamespace(start=lambda: setattr(self, "endpoint", endpoint))


class Conductor(Process):
    def __init__(self, site, host):
        super().__init__()
        self.host, self.transport = host, Transport()
        site.clock.spawn(self, self._start, site)

    def _start(self, site):
        runtime, neutron = site.runtime, site.backend.neutron_client()
        CONF.set_override("host", f"host-{self.host}")
        manager = Manager(
            site.store, self.transport, site.waiters.wake, NO_DOCTOR, runtime, neutron
        )
        CONF.clear_override("host")
        manager.start()

    @property
    def serves(self):
        return self.transport.endpoint is not None and not self.dead


class Cluster:
    OPERATIONS = (("crash", 2), ("pause", 1))

    def __init__(self, site, size):
        self._site, self._clock = site, site.clock
        self._conductors = [Conductor(site, host) for host in range(size)]
        self._turn = 0
        # How many more steps may pass, and what then befalls the conductor that takes one.
        self._doom = None

    def call(self, method, context, *arguments):
        """Run an RPC method on the next conductor. None if that died before it replied."""
        self._turn += 1
        if not (alive := [each for each in self._conductors if each.serves]):
            return Reply(error=errors.ConductorUnavailable("No conductor can be reached."))
        fiber, conductor = greenlet.getcurrent(), alive[self._turn % len(alive)]
        fiber.process = conductor
        try:
            if conductor.paused_until > self._clock.now:
                self._clock.sleep(0)
            reply = getattr(conductor.transport.endpoint, method)(context.as_json(), *arguments)
            return Reply.from_json(reply)
        except Died:
            return None
        finally:
            fiber.process = self._clock.outside

    def crash(self, steps, length):
        self._doom = [steps, self._crash, RESTARTS[length % 4]]

    def pause(self, steps, length):
        self._doom = [steps, self._pause, PAUSES[length % 4]]

    def heal(self):
        self._doom = None

    def is_well(self):
        return all(
            each.serves and each.paused_until <= self._clock.now for each in self._conductors
        )

    def step(self):
        """A conductor is about to commit, has committed, or has sent a write."""
        if current_process().dead:
            raise Died
        if self._doom and self._doom[0]:
            self._doom[0] -= 1
        elif self._doom:
            (_, strike, seconds), self._doom = self._doom, None
            strike(current_process(), seconds)

    def _crash(self, conductor, seconds):
        self._site.backend.lose_replies(conductor)
        self._clock.kill(conductor)
        self._clock.later(seconds, self._restart, conductor.host)
        raise Died

    def _restart(self, host):
        self._conductors[host] = Conductor(self._site, host)

    def _pause(self, conductor, seconds):
        # Pauses in a row could hold one write back for longer than late_write_timeout.
        if self._clock.now > conductor.paused_until + CONF.neutron.late_write_timeout:
            self._site.backend.lose_replies(conductor)
            conductor.paused_until = self._clock.now + seconds
            self._clock.sleep(0)
