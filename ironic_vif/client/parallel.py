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


def progress(verb: str, nodes: int) -> "tqdm[Any]":
    """A bar, on a terminal only."""
    return tqdm(
        desc=verb, total=nodes, unit=" nodes", disable=None, leave=False, delay=_BAR_AFTER_SECONDS
    )


def attempt_each(
    verb: str, work: Callable[[T], R], items: Sequence[T], at_once: int = AT_ONCE
) -> list[R | Failure]:
    """The outcomes, in order. One item's failure stops no other."""

    def attempt(place: int) -> tuple[int, R | Failure]:
        try:
            return place, work(items[place])
        except Failure as failure:
            return place, failure

    # Unlike an executor's, these threads do not keep Ctrl-C waiting for their requests.
    with ThreadPool(max(min(at_once, len(items)), 1)) as pool:
        ended = pool.imap_unordered(attempt, range(len(items)))
        outcomes = {}
        with progress(verb, len(items)) as bar:
            for place, outcome in ended:
                outcomes[place] = outcome
                bar.update()
    return [outcomes[place] for place in range(len(items))]


def each(verb: str, work: Callable[[T], R], items: Sequence[T]) -> list[R]:
    """The results, in order. The first failure is raised."""
    results = []
    for outcome in attempt_each(verb, work, items):
        if isinstance(outcome, Failure):
            raise outcome
        results.append(outcome)
    return results
