"""The conductors, each assembled from the service's own parts, and their crashes and pauses."""

import contextlib

import greenlet

from ironic_vif.conductor import membership, switch_writers
from ironic_vif.conductor.admission import Admission
from ironic_vif.conductor.dispatcher import Dispatcher
from ironic_vif.conductor.endpoint import Endpoint
from ironic_vif.conductor.queue import WorkQueue
from ironic_vif.conductor.sweep import Sweep
from ironic_vif.conf import CONF
from ironic_vif.model import errors
from ironic_vif.network.task import Services
from ironic_vif.rpc.messages import Reply
from tests.simulation.clock import Died, Process, current_process

BEAT_SECONDS = 1.5
# The longer ones outlast a lease.
PAUSES = [1, 3, 5, 6]
RESTARTS = [0.5, 2, 6, 12]


class Conductor(Process):
    """As conductor/manager.py assembles one, but for its transport."""

    def __init__(self, site, host):
        super().__init__()
        self.host, self._site = host, site
        self._membership = membership.Membership(site.store)
        self._membership.me.host = host
        self._membership.join()
        neutron = site.backend.neutron_client()
        services = Services(
            site.store,
            neutron,
            self._membership.me.uuid,
            self._committed,
            self._hint,
            self._hint_later,
            self._wake,
            site.runtime,
        )
        self._writers = switch_writers.SwitchWriters(services, self._membership)
        queue = WorkQueue(services, self._membership)
        self._dispatcher = Dispatcher(services, queue, self._membership)
        self._sweep = Sweep(services, self._dispatcher)
        admission = Admission(services, queue, self._membership)
        self.endpoint = Endpoint(services, admission, self._dispatcher, examine=list)
        self._repeat(self._membership.beat, BEAT_SECONDS)
        self._repeat(self._dispatcher.step, 0)
        if site.backend.switch_settings():
            services.db.switches.enrol(site.backend.switch_settings())
            site.clock.spawn(self, self._writers.start)
            self._repeat(self._writers.step, switch_writers.TICK_SECONDS)
        if neutron:
            self._repeat(self._sweep_if_oldest, CONF.conductor.sweep_interval)

    def _committed(self, node_uuid, entries, freed_slots):
        self._site.waiters.wake(node_uuid)
        if freed_slots:
            self._dispatcher.slots_freed()

    def _hint(self, hints):
        self._dispatcher.hint(hints)

    def _hint_later(self, hints):
        self._dispatcher.hint_later(hints)

    def _wake(self, switches):
        self._writers.wake(switches)

    def _sweep_if_oldest(self):
        if self._membership.is_oldest():
            with contextlib.suppress(errors.NeutronUnavailable):
                self._sweep.step()

    def _repeat(self, job, seconds):
        def loop():
            while True:
                if seconds:
                    self._site.clock.sleep(seconds)
                job()

        self._site.clock.spawn(self, loop)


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
        if not (alive := [each for each in self._conductors if not each.dead]):
            return Reply(error=errors.ConductorUnavailable("No conductor can be reached."))
        fiber, conductor = greenlet.getcurrent(), alive[self._turn % len(alive)]
        fiber.process = conductor
        try:
            if conductor.paused_until > self._clock.now:
                self._clock.sleep(0)
            reply = getattr(conductor.endpoint, method)(context.as_json(), *arguments)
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
        return not any(
            each.dead or each.paused_until > self._clock.now for each in self._conductors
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
