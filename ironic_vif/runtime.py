"""Time, threads and chance, for the code that waits. The simulation passes its own.

A lock that is never held across a wait or an outside call need not come from here.
"""

import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any


def _start_thread(name: str, job: Callable[[], None]) -> threading.Thread:
    """A process that stops does not wait for it, as it would for a pool's thread."""
    thread = threading.Thread(target=job, name=name, daemon=True)
    thread.start()
    return thread


@dataclass(frozen=True)
class Runtime:
    monotonic: Callable[[], float] = time.monotonic
    sleep: Callable[[float], None] = time.sleep
    event: Callable[[], threading.Event] = threading.Event
    lock: Callable[[], threading.Lock] = threading.Lock
    future: Callable[[], Future[Any]] = Future
    start_thread: Callable[[str, Callable[[], None]], threading.Thread] = _start_thread
    thread_pool: Callable[[int, str], Executor] = ThreadPoolExecutor
    chance: random.Random = field(default_factory=random.Random)


REAL = Runtime()
