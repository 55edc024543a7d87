"""A bound on how many requests of one kind may be in progress."""

import contextlib
import threading
from collections.abc import Iterator

from ironic_vif.model import errors


class Limiter:
    def __init__(self, most: int, what: str) -> None:
        self._refusal = f"{most} {what} already. Try again soon."
        self._free = threading.Semaphore(most)

    @contextlib.contextmanager
    def admit(self) -> Iterator[None]:
        if not self._free.acquire(blocking=False):
            raise errors.Overloaded(self._refusal)
        try:
            yield
        finally:
            self._free.release()
