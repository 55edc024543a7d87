"""Run a process's checks at its start, at intervals and on request, and publish the results."""

import threading
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent import futures

from oslo_log import log
from prometheus_client.core import GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from ironic_vif.conf import CONF
from ironic_vif.db.engine import Database
from ironic_vif.doctor import cluster, events, keystone, neutron
from ironic_vif.model import errors
from ironic_vif.model.checks import Check, Status, failed
from ironic_vif.rpc.transport import Transport

LOG = log.getLogger(__name__)

# Less than a caller waits for a conductor's checks.
MOST_SECONDS = 20
START_SECONDS = 2
# These read only the database, so every process gets the same results.
SHARED = ("conductor", "events", "switch")


class Monitor(Collector):
    def __init__(self, db: Database, transport: Transport, *, serves_api: bool) -> None:
        # A group is known by the check that fails if the group hangs.
        self._groups: dict[str, Callable[[], Iterable[Check]]] = {
            "database": lambda: cluster.database(db),
            "broker": lambda: cluster.broker(transport),
            "conductor": lambda: cluster.conductors(db),
            "keystone": keystone.checks if serves_api else tuple,
            "neutron_address": neutron.checks,
            "events": lambda: events.checks(db),
            "switch": lambda: cluster.switches(db),
        }
        self._running: dict[str, futures.Future[list[Check]]] = {}
        self._latest: list[Check] = []
        self._lock = threading.Lock()

    def start(self) -> None:
        """Gives the first run a moment, so that its findings stand at the head of the log."""
        ran = threading.Event()

        def repeat() -> None:
            self.run()
            ran.set()
            while CONF.doctor_interval:
                time.sleep(CONF.doctor_interval)
                self.run()

        threading.Thread(target=repeat, name="doctor", daemon=True).start()
        ran.wait(START_SECONDS)

    def run(self) -> list[Check]:
        with self._lock:
            running = {name: self._begin(name) for name in self._groups}
        futures.wait(running.values(), MOST_SECONDS)
        found = [check for name, group in running.items() for check in _results(name, group)]
        with self._lock:
            _log_changes(self._latest, found)
            self._latest = found
        return found

    def _begin(self, name: str) -> futures.Future[list[Check]]:
        """A group that still hangs gets no second thread."""
        if name not in self._running or self._running[name].done():
            future = self._running[name] = futures.Future()
            # A pool's threads would be joined at the exit.
            threading.Thread(target=self._run_group, args=(name, future), daemon=True).start()
        return self._running[name]

    def _run_group(self, name: str, future: futures.Future[list[Check]]) -> None:
        try:
            found = list(self._groups[name]())
        except errors.DatabaseUnavailable:
            # The database's own check says why.
            found = []
        except Exception:
            LOG.exception("The check %s broke", name)
            found = [failed(name, "The check itself broke.", "Read the service's log.")]
        future.set_result(found)

    def collect(self) -> Iterator[Metric]:
        family = GaugeMetricFamily(
            "ironic_vif_check_failed",
            "Whether a check of the doctor failed at its last run",
            labels=["check", "subject"],
        )
        failures = {(each.check, each.subject) for each in self._latest if _is_failure(each)}
        for key in dict.fromkeys((each.check, each.subject) for each in self._latest):
            family.add_metric([key[0], key[1] or ""], key in failures)
        yield family


def _is_failure(check: Check) -> bool:
    return check.status == Status.FAILED


def _results(name: str, group: futures.Future[list[Check]]) -> list[Check]:
    if group.done():
        return group.result()
    if name in SHARED:
        return []
    detail = f"It did not answer within {MOST_SECONDS} seconds."
    return [failed(name, detail, "Check that it runs, and that this machine reaches it.")]


def _log_changes(before: list[Check], now: list[Check]) -> None:
    failing = {(each.check, each.subject) for each in before if _is_failure(each)}
    for each in now:
        name = " ".join(filter(None, (each.check, each.subject)))
        if _is_failure(each) and each not in before:
            LOG.error("The check %s failed: %s %s", name, each.detail, each.remedy)
        elif each.status == Status.OK and (each.check, each.subject) in failing:
            LOG.info("The check %s passes again.", name)
