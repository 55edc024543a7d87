"""Send each history entry as an oslo.messaging notification, if a driver is configured."""

import dataclasses
import queue
import threading
import time

import oslo_messaging
from oslo_log import log

from ironic_vif.conf import CONF
from ironic_vif.model.records import HistoryEntry
from ironic_vif.rpc.transport import IN_PROCESS_URL, Transport

LOG = log.getLogger(__name__)

BACKLOG = 10_000
FLUSH_SECONDS = 2


class Notifications:
    """They go out from a queue, so that a slow broker never holds up a change."""

    def __init__(self, transport: Transport) -> None:
        options = CONF.oslo_messaging_notifications
        self._enabled = bool(set(options.driver) - {"noop"})
        self._queue: queue.Queue[HistoryEntry] = queue.Queue(BACKLOG)
        if self._enabled:
            url = options.transport_url or (IN_PROCESS_URL if transport.in_process else None)
            self._notifier = oslo_messaging.Notifier(
                oslo_messaging.get_notification_transport(CONF, url), f"ironic-vif.{CONF.host}"
            )
            threading.Thread(target=self._run, name="notifications", daemon=True).start()

    def send(self, entries: list[HistoryEntry]) -> None:
        for entry in entries if self._enabled else ():
            try:
                self._queue.put_nowait(entry)
            except queue.Full:
                LOG.warning("A notification was dropped; history has it as %s", entry.uuid)

    def flush(self) -> None:
        give_up = time.monotonic() + FLUSH_SECONDS
        while self._queue.unfinished_tasks and time.monotonic() < give_up:
            time.sleep(0.05)

    def _run(self) -> None:
        while True:
            entry = self._queue.get()
            payload = dataclasses.asdict(entry)
            del payload["id"], payload["sequence"]
            payload["created_at"] = entry.created_at.isoformat() + "+00:00"
            try:
                context = {"request_id": entry.request_id}
                self._notifier.info(context, f"baremetal.vif.{entry.action}", payload)
            except Exception:
                LOG.exception("A notification could not be sent")
            self._queue.task_done()
