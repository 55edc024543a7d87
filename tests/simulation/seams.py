"""Where the service's code is cut off from SQL, threads, real time and chance."""

import contextlib
import itertools
import logging
import random
import types
from unittest import mock

from ironic_vif.conductor import (
    callers,
    dispatcher,
    endpoint,
    events,
    queue,
    switch_writer,
    switch_writers,
)
from ironic_vif.conf import CONF
from ironic_vif.db import (
    attachments,
    cluster,
    history,
    holds,
    inventory,
    snapshot,
    switch_settings,
    watermark,
    wired_ports,
)
from ironic_vif.db import switches as switch_tables
from ironic_vif.model import placement, records
from ironic_vif.network import progress, switches
from ironic_vif.runtime import Runtime as Given
from ironic_vif.switch import base, device, registry
from tests.simulation import clock as virtual
from tests.simulation.store import Store
from tests.simulation.switch_tables import SwitchTables
from tests.simulation.switches import CHECK_INTERVAL, SERVICE_VLANS

LATE_WRITE_TIMEOUT = 20
BIND_TIMEOUT = 45
OPTIONS = {
    "neutron": {
        "timeout": 2,
        "switch_timeout": 4,
        "late_write_timeout": LATE_WRITE_TIMEOUT,
        "provisioning_network": "provisioning",
        "cleaning_network": "cleaning",
    },
    "switch": {
        "check_interval": CHECK_INTERVAL,
        **{f"{target}_vlan": vlan for target, vlan in SERVICE_VLANS.items()},
    },
    "conductor": {
        "bind_timeout": BIND_TIMEOUT,
        "change_timeout": 10,
        "unbind_wait": 15,
        "lease_timeout": 4,
        "sweep_interval": 5,
        "max_binds_per_switch": 2,
    },
}
# The functions of each module that the store's methods of the same name stand in for.
QUESTIONS = {
    snapshot: ["load", "load_many", "save"],
    attachments: ["by_vif", "progress", "holders", "parents", "settled", "slots", "queued"],
    cluster: ["join", "beat", "conductors", "due_nodes"],
    history: ["append", "of_vif"],
    inventory: ["refuse_duplicate"],
}


class Runtime(logging.Handler):
    """Stands in for the modules time and threading, on the clock of the run under way."""

    def __init__(self):
        super().__init__(logging.ERROR)
        self.chance = random.Random()

    def begin(self, clock, on_error):
        self._clock, self._on_error, self._ids = clock, on_error, itertools.count()
        self.monotonic, self.sleep = clock.monotonic, clock.sleep
        self.chance.seed(0)
        switches._picked_at.clear()
        return Given(
            clock.monotonic,
            clock.sleep,
            self.Event,
            self.Lock,
            self,
            lambda name, job: self.submit(job),
            lambda size, name: self,
            self.chance,
        )

    def configure_switches(self, backend):
        self._backend, self._switches = backend, placement.Switches(backend.switch_settings())

    def configured(self):
        return self._switches

    def new_driver(self, name):
        return self._backend.switch_driver(name)

    def emit(self, record):
        self._on_error(self.format(record))

    def new_id(self):
        return f"00000000-0000-4000-8000-{next(self._ids):012}"

    def Event(self):
        return virtual.Event(self._clock)

    def Lock(self):
        return virtual.Lock(self._clock)

    def Thread(self, target, args=(), **_):
        thread = types.SimpleNamespace(run=lambda: target(*args))
        thread.start = lambda: self.start(thread)
        return thread

    def start(self, thread):
        def run():
            thread.run()
            thread.is_alive = lambda: False

        thread.is_alive = lambda: True
        self.submit(run)

    def submit(self, function, *arguments):
        self._clock.spawn(virtual.current_process(), function, *arguments)

    def __call__(self):
        """As Future() is, and Future[T]()."""
        return virtual.Future(self._clock)

    def __getitem__(self, _):
        return self


def _wait(futures, timeout):
    return types.SimpleNamespace(not_done=[each for each in futures if not each.wait(timeout)])


def _of_switch_tables(name):
    return lambda db, *arguments: getattr(db.switches, name)(*arguments)


def _replacements(runtime):
    for module, names in QUESTIONS.items():
        for name in names:
            yield module, name, getattr(Store, name)
    for name in SwitchTables.QUESTIONS:
        yield switch_tables, name, _of_switch_tables(name)
    # No backup is restored here, no section changes, and no port waits on the idle VLAN.
    for name in ("strays", "strays_of"):
        yield switch_tables, name, lambda db, *_: set()
    yield watermark, "write", lambda stored_at: None
    yield switch_settings, "claim_device", _of_switch_tables("claim_device")
    yield wired_ports, "nodes_on", Store.nodes_on
    yield snapshot, "_load_list", lambda kind, loaded: loaded[0].db.load_list(kind, loaded)
    yield holds, "on", Store.holds_on
    yield inventory, "holders", Store.inventory_holders
    for module in (base, switch_writer, switch_writers):
        yield module, "time", runtime
    for module in (device, switch_writers):
        yield module, "threading", runtime
    yield device, "Future", runtime
    yield switches, "time", runtime
    for module in (progress, switches):
        yield module, "random", runtime.chance
    yield device, "wait", _wait
    yield switch_writers._Writer, "start", lambda writer: runtime.start(writer)
    yield registry, "configured", runtime.configured
    yield registry, "new_driver", runtime.new_driver
    yield records, "uuid4", runtime.new_id
    yield callers, "generate_request_id", runtime.new_id
    # The rest only saves time.
    for module in (endpoint, queue):
        yield module, "log_as", lambda caller: None
    router = events.EventRouter()
    yield endpoint, "EventRouter", lambda: router
    yield dispatcher, "TICK_SECONDS", 1.0
    yield dispatcher, "RETRY_SECONDS", 0.5
    yield switch_writers, "TICK_SECONDS", 0.5
    yield switch_writers, "TICKS_PER_ELECTION", 2


@contextlib.contextmanager
def cut():
    runtime, logger = Runtime(), logging.getLogger("ironic_vif")
    with contextlib.ExitStack() as stack:
        for module, name, value in _replacements(runtime):
            stack.enter_context(mock.patch.object(module, name, value))
        for section, options in OPTIONS.items():
            for name, value in options.items():
                CONF.set_override(name, value, section)
                stack.callback(CONF.clear_override, name, section)
        stack.enter_context(mock.patch.multiple(logger, handlers=[runtime], propagate=False))
        stack.callback(logger.setLevel, logger.level)
        logger.setLevel(logging.ERROR)
        yield runtime
