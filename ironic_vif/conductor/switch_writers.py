"""Take on the switches that have no live writer, and give each a thread of its own."""

import contextlib
import threading
import time
from collections.abc import Iterable

from oslo_log import log

from ironic_vif.conductor.membership import Membership
from ironic_vif.conductor.switch_writer import Replaced, Round
from ironic_vif.conf import CONF
from ironic_vif.db import switch_settings, switches
from ironic_vif.db.engine import ConstraintBroken
from ironic_vif.model import errors
from ironic_vif.model.switches import Settings
from ironic_vif.network.task import Services
from ironic_vif.switch import registry
from ironic_vif.switch.device import Device

LOG = log.getLogger(__name__)

# How soon work is found that another process has queued.
TICK_SECONDS = 0.1
TICKS_PER_ELECTION = 10
FIRST_RETRY_SECONDS = 0.05


class SwitchWriters:
    def __init__(self, services: Services, membership: Membership) -> None:
        self._services = services
        self._membership = membership
        self._configured = registry.configured().by_name
        self._threads: dict[str, _Writer] = {}
        self._waiting: set[tuple[str, int]] = set()
        self._ticks = 0
        self._stopping = False

    def start(self) -> None:
        """Call it once the conductor has joined, or another would take its switches at once."""
        if self._configured:
            self._elect()

    def step(self) -> None:
        self._ticks += 1
        if self._ticks % TICKS_PER_ELECTION == 0:
            self._elect()
        if self._threads:
            earlier, self._waiting = self._waiting, switches.waiting(self._services.db)
            self.wake(name for name, _ in self._waiting - earlier)

    def wake(self, names: Iterable[str]) -> None:
        for name in names:
            if writer := self._threads.get(name):
                writer.woken.set()

    def stop(self, seconds: float) -> None:
        """Let the rounds that are under way end, so that the next writer need not wait."""
        self._stopping, until = True, time.monotonic() + seconds
        writers = list(self._threads.values())
        for writer in writers:
            writer.stopping = True
            writer.woken.set()
        for writer in writers:
            writer.join(max(until - time.monotonic(), 0))

    def _elect(self) -> None:
        db, me = self._services.db, self._services.conductor_uuid
        self._threads = {name: each for name, each in self._threads.items() if each.is_alive()}
        if self._stopping or self._threads.keys() == self._configured.keys():
            return
        writers, others = switches.writers(db), self._membership.live_others()
        if lacking := [each for each in self._configured.values() if each.name not in writers]:
            # A conductor without these sections has started since.
            with contextlib.suppress(ConstraintBroken):
                new = [switch_settings.Change(each.name, each, is_new=True) for each in lacking]
                switch_settings.store(db, new)
        for name in writers.keys() & self._configured.keys() - self._threads.keys():
            if writers[name] not in others and switches.take_over(db, name, writers[name], me):
                self._threads[name] = _Writer(self._services, self._configured[name])
                self._threads[name].start()


class _Writer(threading.Thread):
    def __init__(self, services: Services, settings: Settings) -> None:
        super().__init__(name=f"switch {settings.name}", daemon=True)
        self._services, self._settings = services, settings
        self.woken = threading.Event()
        self.stopping = False

    def run(self) -> None:
        device, next_check, pause = Device(self._settings), 0.0, FIRST_RETRY_SECONDS
        with contextlib.closing(device), contextlib.suppress(Replaced):
            while not self.stopping:
                self.woken.clear()
                if check := time.monotonic() >= next_check:
                    interval = CONF.switch.check_interval or threading.TIMEOUT_MAX
                    next_check = time.monotonic() + interval
                if self._round(device, check):
                    pause = FIRST_RETRY_SECONDS
                    self.woken.wait(max(next_check - time.monotonic(), 0))
                else:
                    self.woken.wait(pause)
                    pause = min(2 * pause, CONF.conductor.poll_interval)

    def _round(self, device: Device, check: bool) -> bool:
        try:
            return Round(self._services, device, self._settings.name, check=check).run()
        except Replaced:
            raise
        except errors.Error as error:
            LOG.debug("Switch %s must wait: %s", self._settings.name, error)
        except Exception:
            LOG.exception("The writer of switch %s failed", self._settings.name)
        return False
