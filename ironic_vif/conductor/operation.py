"""Declare the functions that the API may run on a node, each as an RPC method of its name."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

F = TypeVar("F", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    function: Callable[..., Any]
    writes: bool


OPERATIONS: dict[str, Operation] = {}


def operation(function: F) -> F:
    """It changes a task, which is then stored and converged. It may be run more than once."""
    OPERATIONS[function.__name__] = Operation(function, writes=True)
    return function


def query(function: F) -> F:
    """It only reads its task, and so waits for nothing."""
    OPERATIONS[function.__name__] = Operation(function, writes=False)
    return function
