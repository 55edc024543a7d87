"""Fixed bounds on what a test or a benchmark may take of the machine.

The kernel bounds open files. The rest is watched, as its limits on processes do not bind root,
and those on memory count each thread's unused stack.
"""

import contextlib
import resource
import threading
from typing import NamedTuple

import psutil

OPEN_FILES = 8192
WATCH_SECONDS = 0.5


class Usage(NamedTuple):
    processes: int
    threads: int
    megabytes: int

    def __str__(self):
        return f"{self.processes} processes, {self.threads:,} threads and {self.megabytes:,} MB"


MOST = Usage(processes=256, threads=4096, megabytes=6000)


class Exceeded(Exception):
    pass


def limit_open_files():
    """For this process and all that it starts. It lowers the hard limit, so none can raise it."""
    most = min(OPEN_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)[1])
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))


class Watchdog:
    """In a ``with`` block, it kills the processes that ``family()`` lists if they take too much."""

    def __init__(self, family, most=MOST):
        self._family, self._most = family, most
        self._ended = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self.peak = Usage(0, 0, 0)

    def __enter__(self):
        self._thread.start()
        return self

    def __exit__(self, *_):
        self._ended.set()
        self._thread.join()
        if self._is_exceeded():
            raise Exceeded(f"Killed at {self.peak}. The bounds are {self._most}.")

    def _is_exceeded(self):
        return any(used > most for used, most in zip(self.peak, self._most, strict=True))

    def _watch(self):
        while not self._ended.wait(WATCH_SECONDS):
            family = self._family()
            self.peak = Usage(*map(max, self.peak, _usage(family)))
            for process in family if self._is_exceeded() else ():
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


def _usage(family):
    threads = memory = 0
    for process in family:
        with contextlib.suppress(psutil.NoSuchProcess):
            threads += process.num_threads()
            memory += process.memory_info().rss
    return Usage(len(family), threads, memory // 10**6)
