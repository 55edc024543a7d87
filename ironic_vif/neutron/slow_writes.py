"""Await the reply to a write that configures a switch, for longer than its sender can wait.

Neutron commits a change first and drives the switch afterwards, so only the reply says that the
switch is done. How each write ended is kept until its sender has stored that.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any, TypeVar

import cachetools
from oslo_context import context

from ironic_vif.neutron import session
from ironic_vif.neutron.failures import NeutronTimedOut
from ironic_vif.runtime import REAL, Runtime

T = TypeVar("T")

MOST_KEPT = 100_000


class SlowWrites:
    def __init__(self, runtime: Runtime = REAL) -> None:
        self._runtime = runtime
        self._replies = cachetools.TTLCache[str, Future[Any]](
            MOST_KEPT, session.late_write_timeout(), runtime.monotonic
        )
        self._lock = threading.Lock()

    def send(
        self, write_id: str, write: Callable[[], T], seconds: float, when_late: Callable[[], None]
    ) -> T:
        """After `seconds` this raises NeutronTimedOut, and `when_late` is called at the end."""
        reply: Future[T] = self._runtime.future()
        with self._lock:
            self._replies[write_id] = reply
        request = context.get_current()

        def run() -> None:
            if request:
                request.update_store()
            try:
                reply.set_result(write())
            except Exception as failure:
                reply.set_exception(failure)

        self._runtime.start_thread("switch-write", run)
        try:
            return reply.result(seconds)
        except TimeoutError:
            reply.add_done_callback(lambda _: when_late())
            raise NeutronTimedOut("Neutron did not answer in time.") from None

    def reply(self, write_id: str) -> Future[Any] | None:
        """None if this process did not send the write."""
        with self._lock:
            return self._replies.get(write_id)

    def forget(self, write_id: str) -> None:
        with self._lock:
            self._replies.pop(write_id, None)
