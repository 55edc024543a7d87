"""Writes that queue for a single writer share its next transaction, and its sync to disk."""

import threading
from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Generic, TypeVar

from ironic_vif.model import errors

T = TypeVar("T")


class GroupCommit(Generic[T]):
    def __init__(self, store: Callable[[Sequence[T]], None]) -> None:
        """`store` writes all of its items, or raises and writes none, or raises OutcomeUnknown."""
        self._store = store
        self._queued: deque[tuple[T, Future[None]]] = deque()
        # Those whose item is stored pass through it too, one by one. Woken at once, they would
        # fight the next writer for the interpreter, which costs all that the grouping gains.
        self._turn = threading.Lock()

    def write(self, item: T) -> None:
        """Return once the item is stored, or raise what storing it alone would."""
        outcome: Future[None] = Future()
        self._queued.append((item, outcome))
        with self._turn:
            if not outcome.done():
                self._write([self._queued.popleft() for _ in range(len(self._queued))])
        outcome.result(timeout=0)

    def _write(self, group: list[tuple[T, Future[None]]]) -> None:
        try:
            self._store([item for item, _ in group])
        except Exception as failure:
            for item, outcome in group:
                if len(group) == 1 or isinstance(failure, errors.Unavailable):
                    outcome.set_exception(failure)
                else:
                    # One write's fault must not become the others'.
                    self._write([(item, outcome)])
        else:
            for _, outcome in group:
                outcome.set_result(None)
