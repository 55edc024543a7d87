"""Threads for cheroot that start when they are needed and end when they are not."""

import queue
import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from oslo_log import log

LOG = log.getLogger(__name__)

IDLE_SECONDS = 30


class Workers:
    """Takes the place of cheroot's pool, which starts all of its threads up front."""

    def __init__(self, serve: Callable[[Any], None], most: int) -> None:
        self._serve = serve
        self._most = most
        self._changed = threading.Condition(threading.Lock())
        # The inbox of each idle thread. The latest is used first, so that the others can end.
        self._idle: list[queue.SimpleQueue[Any]] = []
        self._backlog: deque[Any] = deque()
        self.busy = 0

    def start(self) -> None:
        """Part of cheroot's interface; there is nothing to start yet."""

    def put(self, connection: Any) -> None:
        with self._changed:
            if self.busy >= self._most:
                self._backlog.append(connection)
                return
            self.busy += 1
            if self._idle:
                self._idle.pop().put(connection)
                return
        try:
            threading.Thread(target=self._work, args=[connection], name="http", daemon=True).start()
        except RuntimeError:
            LOG.warning("The system refused another thread; a request waits for a free one")
            with self._changed:
                self.busy -= 1
                self._backlog.append(connection)

    def _work(self, connection: Any) -> None:
        inbox: queue.SimpleQueue[Any] = queue.SimpleQueue()
        while True:
            try:
                self._serve(connection)
            except Exception:
                LOG.exception("Serving a connection failed")
            with self._changed:
                if self._backlog:
                    connection = self._backlog.popleft()
                    continue
                self.busy -= 1
                self._idle.append(inbox)
                if not self.busy:
                    self._changed.notify_all()
            try:
                connection = inbox.get(timeout=IDLE_SECONDS)
            except queue.Empty:
                with self._changed:
                    if inbox.empty():
                        self._idle.remove(inbox)
                        return
                connection = inbox.get()

    def stop(self, timeout: float) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: not self.busy, timeout):
                LOG.warning("Stopping with %d requests still in progress", self.busy)
