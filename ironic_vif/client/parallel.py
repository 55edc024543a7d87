"""Work on many nodes at once."""

from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import Any, TypeVar

from tqdm import tqdm

from ironic_vif.client.failure import Failure

T = TypeVar("T")
R = TypeVar("R")

AT_ONCE = 32
_BAR_AFTER_SECONDS = 0.5


def pieces(items: Sequence[T], size: int) -> list[Sequence[T]]:
    return [items[start : start + size] for start in range(0, len(items), size)]


def progress(verb: str, nodes: int) -> "tqdm[Any]":
    """A bar, on a terminal only."""
    return tqdm(
        desc=verb, total=nodes, unit=" nodes", disable=None, leave=False, delay=_BAR_AFTER_SECONDS
    )


def attempt_each(
    verb: str, work: Callable[[T], R], items: Sequence[T], at_once: int = AT_ONCE
) -> list[R | Failure]:
    """The outcomes, in order. One item's failure stops no other."""

    def attempt(item: T) -> R | Failure:
        try:
            return work(item)
        except Failure as failure:
            return failure
        finally:
            bar.update()

    # Unlike an executor's, these threads do not keep Ctrl-C waiting for their requests.
    with ThreadPool(max(min(at_once, len(items)), 1)) as pool, progress(verb, len(items)) as bar:
        return pool.map(attempt, items, chunksize=1)


def each(verb: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The results, in order. The first failure is raised."""
    results = []
    for outcome in attempt_each(verb, work, items):
        if isinstance(outcome, Failure):
            raise outcome
        results.append(outcome)
    return results
