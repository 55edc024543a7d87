"""Ask a conductor, and stay with the request until its true answer is known."""

import contextlib
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from oslo_log import log

from ironic_vif.api.outcomes import LATE_COMMIT_SECONDS, Outcomes
from ironic_vif.api.waiting import Seats, Waiting
from ironic_vif.conf import CONF
from ironic_vif.db.engine import Database
from ironic_vif.model import errors
from ironic_vif.model.records import Caller, Json
from ironic_vif.rpc import messages
from ironic_vif.rpc.announcements import Listener
from ironic_vif.rpc.transport import Transport

LOG = log.getLogger(__name__)

CALLS_IN_FLIGHT = 64
# Fewer, so that reads and events always find a free call.
CHANGES_IN_FLIGHT = 32
TURN_SECONDS = 120
LOOK_UP_SECONDS = 0.5
BUSY_RETRY_SECONDS = 1.0


class Conductors:
    def __init__(self, db: Database, transport: Transport, waiting: Waiting) -> None:
        self._db = db
        self._transport = transport
        self._waiting = waiting
        self._outcomes = Outcomes(db, waiting)
        self._seats = Seats("changes are in progress")
        self._turns = threading.Semaphore(CHANGES_IN_FLIGHT)
        self._listener = None
        if not transport.in_process:
            self._listener = Listener(transport, waiting.wake)
            self._listener.start()
            # oslo.messaging may block past its own timeout, so calls run where we can leave them.
            self._callers = ThreadPoolExecutor(CALLS_IN_FLIGHT, "rpc")

    def available(self) -> bool:
        return self._listener is None or self._listener.hears_a_conductor()

    def call(self, caller: Caller, method: str, *, writes: bool = False, **message: Any) -> Any:
        """Call a method whose reply is its whole answer."""
        reply = self._call(caller, method, message, self._deadline(), writes=writes)
        if error := messages.error_in(reply):
            raise error
        return reply["result"]

    def request(
        self,
        caller: Caller,
        method: str,
        node_ident: str,
        /,
        *,
        wait: bool = True,
        attaches: str | None = None,
        **arguments: Any,
    ) -> Any:
        """Run an operation, queueing behind earlier work and waiting for its own.

        `attaches` names a VIF that the operation may attach. If the reply is lost, the
        store then decides the answer, so that an error always means "not attached".
        """
        message = {"node": node_ident, "arguments": arguments}

        def ask() -> tuple[bool, Json]:
            try:
                with self._turn():
                    deadline = self._deadline()
                    reply = self._call(caller, method, message, deadline, writes=not attaches)
                error = messages.error_in(reply)
            except errors.OutcomeUnknown as unknown:
                reply, error = messages.failure(unknown), unknown
            if attaches and isinstance(error, errors.OutcomeUnknown):
                reply = self._outcomes.find_lost_attach(caller, attaches, deadline)
            return not isinstance(error, errors.NodeBusy), reply

        with self._seats.take():
            done, reply = ask()
            give_up = time.monotonic() + CONF.api.max_wait
            while not done and time.monotonic() < give_up:
                reply = self._waiting.until(reply["node"], ask, BUSY_RETRY_SECONDS, drains=False)
                done = not isinstance(messages.error_in(reply), errors.NodeBusy)
            if error := messages.error_in(reply):
                raise error
            for pending in reply["pending"] if wait else ():
                self._outcomes.wait(reply["node"], messages.Pending(*pending))
        return reply["result"]

    @contextlib.contextmanager
    def _turn(self) -> Iterator[None]:
        """A crowd queues here, before its deadlines begin. Let in at once, all would miss them."""
        give_up = time.monotonic() + TURN_SECONDS
        while not self._turns.acquire(timeout=LOOK_UP_SECONDS):
            if not self.available():
                raise errors.ConductorUnavailable("No conductor can be reached.")
            if time.monotonic() > give_up:
                raise errors.Overloaded("Too many changes are queued. Nothing was changed.")
        try:
            yield
        finally:
            self._turns.release()

    def _deadline(self) -> float:
        return float(self._db.now() + CONF.rpc_call_timeout)

    def _call(
        self, caller: Caller, method: str, arguments: Json, deadline: float, *, writes: bool
    ) -> Json:
        """Raises OutcomeUnknown if the message may have been sent but no reply came.

        With `writes`, it does so only once the request can no longer be stored.
        """
        context = messages.make_context(caller, deadline)
        if self._listener is None:
            return self._transport.call_conductor(context, method, arguments)
        if not self.available():
            raise errors.ConductorUnavailable("No conductor can be reached.")
        call = self._callers.submit(self._transport.call_conductor, context, method, arguments)
        while self.available() and self._db.now() < deadline:
            try:
                return call.result(LOOK_UP_SECONDS)
            except TimeoutError:
                continue
            except Exception as failure:
                LOG.warning("The call %s failed: %r", method, failure.__cause__ or failure)
                break
        if call.cancel():
            raise errors.ConductorUnavailable("No conductor could be reached in time.")
        if not writes:
            raise errors.OutcomeUnknown("No conductor answered.")
        while (left := deadline + LATE_COMMIT_SECONDS - self._db.now()) > 0:
            if call.done() and not call.exception():
                return call.result()
            time.sleep(min(left, LOOK_UP_SECONDS))
        raise errors.OutcomeUnknown(
            "No conductor answered. The request either took effect or never will."
        )
