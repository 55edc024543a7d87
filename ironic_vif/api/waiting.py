"""Park a request until a node changes. It holds a thread, and nothing else."""

import contextlib
import random
import threading
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import TypeVar

from ironic_vif.conf import CONF
from ironic_vif.model import errors

T = TypeVar("T")

ANY_NODE = "*"
# A waiter that misses its wake-up looks by itself this often.
POLL_SECONDS = 5.0
# A waiter on every node would otherwise query once for each commit in the fleet.
ANY_NODE_REST_SECONDS = 0.05


class Seats:
    """A bound on how many requests of one kind may be in progress."""

    def __init__(self, what: str) -> None:
        self._what = what
        self._free = threading.Semaphore(CONF.api.max_waiters)

    @contextlib.contextmanager
    def take(self) -> Iterator[None]:
        if not self._free.acquire(blocking=False):
            raise errors.Overloaded(f"{CONF.api.max_waiters} {self._what} already. Try again soon.")
        try:
            yield
        finally:
            self._free.release()


class Waiting:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._bells: dict[str, set[threading.Event]] = defaultdict(set)
        self._draining = False
        self.seat = Seats("requests are waiting").take

    def wake(self, node_uuid: str) -> None:
        with self._lock:
            for key in (node_uuid, ANY_NODE):
                for bell in self._bells.get(key, ()):
                    bell.set()

    def drain(self) -> None:
        """The process is stopping: answer each waiting GET with the present state."""
        with self._lock:
            self._draining = True
            for bells in self._bells.values():
                for bell in bells:
                    bell.set()

    def until(
        self,
        key: str,
        check: Callable[[], tuple[bool, T]],
        timeout: float,
        *,
        drains: bool = True,
    ) -> T:
        """Call check now and at each change, until it says done or time is up."""
        give_up = time.monotonic() + timeout
        with self.listening(key) as pause:
            while True:
                done, value = check()
                left = give_up - time.monotonic()
                if done or left <= 0 or (drains and self._draining):
                    return value
                if key == ANY_NODE:
                    time.sleep(min(left, ANY_NODE_REST_SECONDS))
                pause(left)

    @contextlib.contextmanager
    def listening(self, key: str) -> Iterator[Callable[[float], None]]:
        """Gives a pause that a change cuts short. Look inside the block, and none is missed."""
        bell = threading.Event()

        def pause(seconds: float) -> None:
            bell.wait(min(seconds, POLL_SECONDS * random.uniform(0.6, 1)))
            bell.clear()

        with self._lock:
            self._bells[key].add(bell)
        try:
            yield pause
        finally:
            with self._lock:
                self._bells[key].discard(bell)
                if not self._bells[key]:
                    del self._bells[key]
