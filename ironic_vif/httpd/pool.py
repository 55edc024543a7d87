"""Threads for cheroot, whose own pool starts all of its threads up front."""

import threading
from collections.abc import Callable
from concurrent import futures

import futurist
from oslo_log import log

from ironic_vif.httpd.connection import Connection

LOG = log.getLogger(__name__)

FEWEST_THREADS = 16
SHRINK_SECONDS = 30


class ThreadPool:
    """futurist's growing and shrinking pool, behind the three methods that cheroot calls."""

    def __init__(self, serve: Callable[[Connection], None], most: int) -> None:
        self._serve = serve
        # Shrink only while no thread is busy: futurist 3.5 loses count of the busy ones.
        self._executor = futurist.DynamicThreadPoolExecutor(
            most, min_workers=FEWEST_THREADS, shrink_threshold=0
        )
        self._in_progress: set[futures.Future[None]] = set()
        self._stopping = threading.Event()

    @property
    def busy(self) -> int:
        return len(self._in_progress)

    def start(self) -> None:
        threading.Thread(target=self._shrink, name="http-pool", daemon=True).start()

    def put(self, connection: Connection) -> None:
        try:
            request = self._executor.submit(self._serve, connection)
        except RuntimeError as refusal:
            LOG.warning("Closing a connection for which there is no thread: %s", refusal)
            connection.close()
            return
        self._in_progress.add(request)
        request.add_done_callback(self._ended)

    def stop(self, timeout: float) -> None:
        self._stopping.set()
        if left := futures.wait(self._in_progress.copy(), timeout).not_done:
            LOG.warning("Stopping with %d requests still in progress", len(left))
        self._executor.shutdown(wait=False)

    def _ended(self, request: futures.Future[None]) -> None:
        self._in_progress.discard(request)
        if failure := request.exception():
            LOG.error("Serving a connection failed", exc_info=failure)

    def _shrink(self) -> None:
        while not self._stopping.wait(SHRINK_SECONDS):
            self._executor.maintain()
